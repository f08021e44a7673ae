import pytest
from core.drifts import HARMLESS
from hypothesis import given
from hypothesis import strategies as st
from running import EN_DE

from prephrase.frames import FRAMES, without_frame
from prephrase.guards.edits import edit_fault
from prephrase.guards.translation import harms, runs_away
from prephrase.languages import LanguagePair
from prephrase.segment import Code, CodeKind, Segment
from prephrase.text import sentence_spans, token_spans


@pytest.mark.parametrize(
    ("edited", "fault"),
    [
        (" ", "empty"),
        ("Does  X1 weigh 5 kg today?", "unchanged"),
        ("Yes, X1 weighs 5 kg today.", "answer"),
        ("Paraphrase: Does X1 weigh 5 kg today?", "leaked instruction"),
        ("Does X1 [[weigh]] 5 kg today?", "symbol"),
        ("Does X2 weigh 5 kg today?", "protected text"),
        ("Does X1 weigh 6 kg today?", "number"),
        ("Does X1 weigh 5 lb today?", "unit"),
        ("Does X1 not weigh 5 kg today?", "negation"),
        ("Does X1 weigh 5 kg tomorrow?", "date"),
    ],
)
def test_an_edit_fault_is_named(edited, fault):
    assert edit_fault("Does X1 weigh 5 kg today?", edited, ("X1",)) == fault


@pytest.mark.parametrize(("original", "edited"), HARMLESS)
def test_harmless_edits_pass(original, edited):
    assert edit_fault(original, edited) is None


SOURCE = "We will not send Anna the 1,500 kg by Friday."
PLAIN = "Wir schicken Anna die 1.500 kg nicht bis Freitag."


@pytest.mark.parametrize(
    ("old", "new", "is_harm"),
    [
        ("schicken", "senden", False),
        ("1.500", "1500", False),
        ("1.500", "500", True),
        ("Freitag", "Freitag 13", True),
        ("kg", "g", True),
        ("Anna", "Anne", True),
        (" nicht", "", True),
        ("bis Freitag", "bis Freitag " * 9, True),
        ("Wir schicken Anna die 1.500 kg nicht bis Freitag", "Anna 1.500 kg nicht", True),
    ],
)
def test_a_translation_may_not_lose_what_the_plain_one_had(old, new, is_harm):
    assert harms(SOURCE, PLAIN, PLAIN.replace(old, new), EN_DE) is is_harm


def test_a_translation_may_mend_a_lost_negation_but_not_invent_one():
    en_fr = LanguagePair("en", "fr")
    assert not harms("It is not safe.", "C'est sûr.", "Ce n'est pas sûr.", en_fr)
    assert harms("It is safe.", "C'est sûr.", "Ce n'est pas sûr.", en_fr)


@pytest.mark.parametrize("candidate", ["Tippe auf dein Bild.", "Tap on your Bild Sie."])
def test_a_translation_may_not_turn_familiar_or_stay_english(candidate):
    assert harms("Tap on your picture.", "Tippen Sie auf Ihr Bild.", candidate, EN_DE)


def test_repetition_in_the_source_is_no_loop():
    assert runs_away("Very good.", "sehr gut " * 6)
    assert not runs_away("No, no, no, no, no!", "Nein, nein, nein, nein, nein!")


@pytest.mark.parametrize(
    ("framed", "plain", "bare"),
    [
        ("• wir gehen heim;", "Wir gehen.", "Wir gehen heim."),
        ("¡Vamos a casa!", "Vamos.", "Vamos a casa."),
        ("– Allons-y :", "Allons", "Allons-y"),
        ("・帰ります！", "帰る。", "帰ります。"),
        ("Wir • gehen", "Wir gehen.", None),
        ("•", "Wir gehen.", None),
    ],
)
def test_a_frame_leaves_no_trace(framed, plain, bare):
    assert without_frame(Segment(framed), plain) == (bare and Segment(bare))


def test_codes_stay_with_their_words_when_a_frame_goes():
    codes = (Code(CodeKind.OPEN, "1", 6), Code(CodeKind.CLOSE, "1", 11))
    bare = without_frame(Segment("• Wir gehen;", codes), "Wir laufen.")
    assert bare.text[bare.codes[0].offset : bare.codes[1].offset] == "gehen"


@given(st.text("ab Z1.,!?:-(\"'•", min_size=1).map(str.strip).filter(bool), st.sampled_from(FRAMES))
def test_an_echoed_frame_never_changes_a_text(text, frame):
    assert without_frame(Segment(frame.around(text)), text) in (None, Segment(text))


@given(st.text())
def test_words_and_sentences_cover_all_that_is_not_space(text):
    for spans in (token_spans(text), sentence_spans(text, "en")):
        assert "".join("".join(span.of(text) for span in spans).split()) == "".join(text.split())
