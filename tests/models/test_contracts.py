import shutil

import pytest
from core.drifts import DRIFTS, HARMLESS
from models import contracts
from running import EN_DE, UPPER

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import Bitext, CandidateSet, EditRequest, EditStyle, TokenPair
from prephrase.segment import Segment
from prephrase_models.editors.checked import CheckedEditor
from prephrase_models.engines import choose_engine
from prephrase_models.registry import Models

LITE = Options()
needs_apertium = pytest.mark.skipif(not shutil.which("apertium"), reason="apertium is absent")


@pytest.fixture(scope="module")
def models():
    return Models()


def engine_of(models, name, languages=EN_DE):
    return models.engine(choose_engine(Options(engine=name), languages))


def rule_edits(models, text):
    return models.editor(EditStyle.RULES, LITE).rewrite([EditRequest(text, text, "en")])[0]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("t5-small", "de"),
        ("flan-t5-base", "fr"),
        pytest.param(UPPER, "de", id="command"),
        pytest.param("apertium", "es", marks=needs_apertium),
    ],
)
def test_engines(models, name, target):
    languages = LanguagePair("en", target)
    contracts.check_engine(engine_of(models, name, languages), languages)


def test_the_lite_estimator_detector_and_aligner(models):
    contracts.check_estimator(models.estimator(LITE))
    contracts.check_detector(models.detector(LITE))
    contracts.check_aligner(models.aligner(LITE))


@pytest.mark.parametrize("style", [EditStyle.PARAPHRASE, EditStyle.SUBSTITUTE, EditStyle.RULES])
def test_editors(models, style):
    assert any(contracts.check_editor(models.editor(style, LITE)))


def test_t5_loses_no_sentence_and_no_letter(models):
    numbered = " ".join(f"The box weighs {number} kg." for number in range(100, 220))
    endless = ", ".join(f"then we visit room {number}" for number in range(100, 220))
    texts = [numbered, endless, "Señor Núñez sent 😀 and {x}.", "Save changes"]
    outputs = engine_of(models, "t5-small").translate(list(map(Segment, texts)), EN_DE)
    assert all(str(number) in outputs[0].text for number in range(100, 220))
    assert sum(str(number) in outputs[1].text for number in range(100, 220)) > 100
    assert all(word in outputs[2].text for word in ("Núñez", "😀", "{x}"))
    assert outputs[3].text == "Änderungen speichern"


def test_the_estimator_prefers_the_whole_and_translated_sentence(models):
    source = "The old man sold his boat because the harbour was closed."
    texts = (
        "Der alte Mann verkaufte sein Boot, weil der Hafen geschlossen war.",
        "Der alte Mann verkaufte sein Boot.",
        "Der alte Mann sold his boat, weil der harbour closed war.",
    )
    [[good, *bad]] = models.estimator(LITE).score([CandidateSet(source, texts, EN_DE)])
    assert good > max(bad)


def test_the_detector_finds_a_word_from_nowhere(models):
    text = "Der alte Mann verkaufte sein Känguru im Hafen."
    item = Bitext("The old man sold his boat in the harbour.", text, EN_DE)
    [errors] = models.detector(LITE).detect([item])
    assert "Känguru" in max(errors, key=lambda error: error.confidence).span.of(text)


def test_the_aligner_follows_reordering_also_in_a_long_text(models):
    reordered = TokenPair(("the", "red", "house"), ("la", "maison", "rouge"))
    numbers = tuple(map(str, range(1000, 1700)))
    short, long = models.aligner(LITE).align([reordered, TokenPair(numbers, numbers)])
    assert short.links == [(0, 0), (1, 2), (2, 1)]
    assert len({(i, i) for i in range(700)}.intersection(long.links)) > 680


def test_no_drift_gets_past_the_guards_and_harmless_edits_do(models):
    pairs = [*DRIFTS, *HARMLESS]

    class Proposer:
        def rewrite(self, batch):
            return [[edited] for _, edited in pairs]

    editor = CheckedEditor(Proposer(), models.editor(EditStyle.SUBSTITUTE, LITE)._entailment)
    passed = editor.rewrite([EditRequest(original, original, "en") for original, _ in pairs])
    assert [edit for edits in passed for edit in edits] == [edited for _, edited in HARMLESS]


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("pls reply asap, i dont know", "please reply as soon as possible, i do not know"),
        ("It is a huge box.", "It is an enormous box."),
        ("DO NOT REMOVE THE USB CABLE", "Do not remove the USB cable"),
        ("We saw the box, but it has not left yet.", "We saw the box. But it has not left yet."),
        ("It's late and we won't wait.", "It is late and we will not wait."),
    ],
)
def test_rules_rewrite(models, text, edit):
    assert edit in rule_edits(models, text)


@pytest.mark.parametrize(
    "text",
    ["If the light is red, and it is not blinking at all", "We saw the Huge Theatre.", "It's gone"],
)
def test_rules_leave_names_conditions_and_doubtful_forms_alone(models, text):
    assert rule_edits(models, text) == []
