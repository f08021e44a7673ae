"""What an edit of Japanese must keep. There are no spaces, so a dictionary finds the words."""

import unicodedata
from functools import lru_cache

import regex

from prephrase.words import Morpheme, closed_up, morphemes

_NATIVE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_QUOTED = regex.compile(r"[「『][^「」『』]*[」』]")
_NUMERAL = regex.compile(r"[\d〇一二三四五六七八九十百千万億兆半]")
_NEGATIONS = frozenset("ない 無い ぬ ん まい なし 無し".split())
_NEGATIVE_PREFIX = regex.compile(r"[不未]|非(?!常に)|無(?![いくかけし])")
# Negative in form, but they say "must", "maybe", "sorry" or "not only".
_ONLY_IN_FORM = regex.compile(
    r"(?:なければ|なくては|ないと|なくちゃ|なきゃ|ねば)(?:なら|なり|いけ)(?:ない|なかっ|ません|ぬ)"
    r"|なくちゃ|なきゃ|かも[し知]れ(?:ない|ません)|に(?:違|ちが)い(?:ない|ありません)"
    r"|す[みい]ません|申し訳(?:ない|ありません|ございません)|(?:だけ|ばかり)で(?:は)?なく"
)
_CONTENT = ("名詞,一般", "名詞,サ変接続", "名詞,形容動詞語幹", "動詞,自立", "形容詞,自立")
_LIGHT = frozenset("ます です だ ある お ご".split())
_PLAIN = frozenset({"", "基本形", "連用形", "連用タ接続", "未然形"})
_MOODS = ("命令", "仮定")
# A model takes these for near synonyms of their opposites or neighbours, so none may change.
_CONTRASTS = regex.compile(
    r"[上下左右前後内外東西南北男女父母兄弟姉妹夫妻朝昼夕夜晩春夏秋冬年月週日今昨翌"
    r"大小高低安長短多少新古若老早遅速強弱重軽暑寒熱冷暖涼深浅広狭遠近明暗良悪正誤好嫌難易"
    r"赤青黒白黄緑増減開閉始終止続入出売買貸借勝負敗送受押引加除削許禁可否賛反生死有乗降行来帰]"
    r"|^(?:オン|オフ|いい|よい|する|ある|いる|なる|できる|あげる|くれる|もらう|やめる|息子|娘)$"
)


def _normal(text: str) -> str:
    return closed_up(unicodedata.normalize("NFKC", text), "ja")


def foreign_parts(text: str) -> str:
    """Digits, Latin words and signs, set apart as they would be in a language with spaces."""
    return _NATIVE.sub(" ", _normal(text))


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[Morpheme, ...]:
    return tuple(word for word in morphemes(_normal(text)) if word.text != "、")


def _negates(word: Morpheme) -> bool:
    if word.is_a("助詞,終助詞"):
        return word.text == "な"
    return word.lemma in _NEGATIONS and (word.lemma != "ん" or word.is_a("助動詞"))


def negations(text: str) -> int:
    """How many negations a translation can be expected to show."""
    return sum(map(_negates, _read(_ONLY_IN_FORM.sub("だ", _normal(text)))))


def _facts(text: str) -> dict[str, object]:
    words = _read(text)
    counted = {at + 1 for at, word in enumerate(words) if word.is_a("名詞,数")}
    return {
        "negation": (sum(map(_negates, words)), _NEGATIVE_PREFIX.findall(text)),
        "number": [
            word.text
            for at, word in enumerate(words)
            if _NUMERAL.search(word.text) or (at in counted and word.is_a("名詞"))
        ],
        "name": (
            [w.text for w in words if w.is_a("名詞,固有名詞") or (w.is_a("名詞") and not w.lemma)],
            _QUOTED.findall(_normal(text)),
        ),
    }


def fact_fault(original: str, edited: str) -> str | None:
    """Name what an edit changes of negations, numbers with their units, names and quotations."""
    before, after = _facts(original), _facts(edited)
    return next((kind for kind in before if before[kind] != after[kind]), None)


def is_replaceable(word: Morpheme) -> bool:
    return word.is_a(*_CONTENT) and bool(word.lemma) and not _CONTRASTS.search(word.lemma)


def _meanings(text: str) -> list[Morpheme]:
    """The words without those of politeness and the copula, and with one form of negation."""
    kept: list[Morpheme] = []
    for word in _read(text):
        if _negates(word):
            kept.append(word._replace(kind="negation", lemma="ない"))
        elif word.conjugation == "特殊・タ":
            kept.append(word._replace(lemma="た"))  # The past, which is also spelt だ.
        elif not (word.lemma in _LIGHT and word.is_a("助動詞", "接頭詞") and word.form in _PLAIN):
            kept.append(word._replace(lemma=word.lemma or word.text))
    return kept


def wording_fault(original: str, edited: str) -> str | None:
    """A model may only swap a content word for another of its kind: particles carry the roles."""
    before, after = _meanings(original), _meanings(edited)
    if len(before) != len(after):
        return "dropped content" if len(before) > len(after) else "added content"
    pairs = list(zip(before, after, strict=True))
    if any(old.form.startswith(_MOODS) != new.form.startswith(_MOODS) for old, new in pairs):
        return "grammar"
    swaps = [(old, new) for old, new in pairs if old.lemma != new.lemma]
    for old, new in swaps:
        if not old.is_a(*_CONTENT) or old.kind != new.kind:
            return "grammar"
        if not (is_replaceable(old) and is_replaceable(new)):
            return "opposite"
    moved = {old.lemma for old, _ in swaps} & {new.lemma for _, new in swaps}
    return "word order" if moved else None
