import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase.frames import framings
from prephrase.guards.edits import edit_fault, fault_in, literal_fault
from prephrase.guards.translation import harms
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import EditRequest, EditStyle
from prephrase_models.editors.japanese_rules import JapaneseRuleEditor
from prephrase_models.registry import Models


def by_rule(text):
    return JapaneseRuleEditor().rewrite([EditRequest(text, text, "ja")])[0]


@pytest.mark.parametrize(
    ("original", "edited", "fault"),
    [
        ("電源を切らないでください。", "電源を切ってください。", "negation"),
        ("保存できません。", "保存できます。", "negation"),
        ("確認せず送信した。", "確認して送信した。", "negation"),
        ("この設定は不要です。", "この設定は必要です。", "negation"),
        ("この機能は無効です。", "この機能は有効です。", "negation"),
        ("ここに入るな。", "ここに入る。", "negation"),
        ("薬を3錠飲む。", "薬を5錠飲む。", "number"),
        ("薬を３錠飲む。", "薬を３回飲む。", "number"),
        ("三日後に届く。", "五日後に届く。", "number"),
        ("10分待つ。", "10秒待つ。", "number"),
        ("東京で会議がある。", "大阪で会議がある。", "name"),
        ("田中さんに渡す。", "鈴木さんに渡す。", "name"),
        ("Excelで開く。", "Wordで開く。", "name"),
        ("「保存」を選ぶ。", "「保管」を選ぶ。", "name"),
        ("犬が猫を追う。", "猫が犬を追う。", "word order"),
        ("犬が猫を追う。", "犬を猫が追う。", "grammar"),
        ("彼は本を読んだ。", "彼女は本を読んだ。", "grammar"),
        ("彼は本を読んだ。", "彼は本を読む。", "dropped content"),
        ("本を読む。", "本を読め。", "grammar"),
        ("赤い大きな箱を運ぶ。", "大きな箱を運ぶ。", "dropped content"),
        ("温度を上げる。", "温度を下げる。", "opposite"),
        ("右のボタンを押す。", "左のボタンを押す。", "opposite"),
        ("これは本ですか？", "これは本ですか", "answer"),
        ("資料を3部用意した。", "書類を3部用意しました。", None),
        ("彼 は 医者 に 会っ た 。", "彼は医師に会った。", None),
    ],
)
def test_guards(original, edited, fault):
    assert edit_fault(original, edited, (), "ja") == fault


@pytest.mark.parametrize(
    ("text", "rewrite"),
    [
        (
            "兄は毎朝走っているが、弟は一日中寝ている。",
            "兄は毎朝走っている。しかし、弟は一日中寝ている。",
        ),
        (
            "京都は古い都の一つであり、多くの寺が残っている。",
            "京都は古い都の一つである。多くの寺が残っている。",
        ),
        ("彼は学校に行った。", "彼は学校に行きました。"),
        ("お金がありませんでした。", "お金がなかった。"),
        ("雨が降ってた。", "雨が降っていた。"),
        ("僕 は 泳げ ない 。", "私は泳げない。"),
        ("保存が出来ません。", "保存ができません。"),
        ("ﾌｧｲﾙを３つ開く。", "ファイルを3つ開く。"),
    ],
)
def test_rules(text, rewrite):
    assert rewrite in by_rule(text)
    assert literal_fault(text, rewrite, (), "ja") is None


@pytest.mark.parametrize(
    "text",
    [
        "兄は毎朝走っているが、弟は一日中寝ていると聞いた。",
        "もし兄は毎朝走っているが、弟は寝ているなら困る。",
        "お忙しいところ恐れ入りますが、こちらにご記入ください。",
    ],
)
def test_a_report_a_condition_or_a_preface_is_not_split(text):
    assert all(rewrite.count("。") == 1 for rewrite in by_rule(text))


@given(st.text("彼は本を読んだますせない。、が行っ来る ３Aﾌ\n「」", max_size=25))
def test_rules_and_guards_take_any_text(text):
    for rewrite in by_rule(text):
        assert rewrite != text
        assert literal_fault(text, rewrite, (), "ja") != "address"


def test_a_translation_may_not_lose_the_sources_negation():
    pair = LanguagePair("ja", "en")
    assert harms("彼は泳げない。", "he cannot swim .", "he can swim well .", pair)
    assert not harms("彼は泳げない。", "he can swim well .", "he cannot swim .", pair)
    assert harms("行かなければならない。", "i have to go .", "i do not have to go .", pair)


def test_frames_touch_only_the_full_stop():
    assert framings("雨が降る。", "ja") == ["雨が降る", "雨が降る、"]
    assert framings("設定の保存", "ja") == ["設定の保存。", "設定の保存、"]
    assert set(framings("雨が降る？", "ja")) == {"雨が降る？"}


def test_a_reordering_may_only_move_words():
    request = EditRequest("", "彼は3冊を読まない。", "ja")
    assert fault_in(EditStyle.REORDER, request, "彼はない読ま3冊を。") is None
    assert fault_in(EditStyle.REORDER, request, "彼は読ま3冊を。") == "dropped content"


def test_the_masked_model_swaps_one_word():
    text = "友達に3回電話しました。"
    request = EditRequest(text, text, "ja", wanted=3)
    editor = Models().editor_for(EditStyle.SUBSTITUTE, "ja", Options())
    rewrites, nothing = editor.rewrite([request, EditRequest("？", "？", "ja")])
    passed = [each for each in rewrites if not fault_in(EditStyle.SUBSTITUTE, request, each)]
    assert "友人に3回電話しました。" in passed and not nothing
    assert all(each.endswith("に3回電話しました。") for each in passed)
