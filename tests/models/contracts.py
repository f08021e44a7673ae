"""What every implementation of a role must do. The checks assume nothing about quality."""

import math

import pytest
from running import EN_DE

from prephrase.guards.edits import literal_fault
from prephrase.roles import Bitext, CandidateSet, EditRequest, Severity, TokenPair
from prephrase.segment import Segment, Span

TEXTS = [
    ("The red house is gorgeous, isn't it?", "Das rote Haus ist herrlich, nicht wahr?"),
    ("Hello", "Hallo 😀 </s> <unk>"),
    ("We sell additional beverages. " * 60, "Wir verkaufen weitere Getränke. " * 60),
]


def check_engine(engine, languages=EN_DE):
    engine.check(languages)
    batch = [Segment("The house is red."), Segment("Good morning.\nThe cat sleeps.")]
    short, two_lines = engine.translate(batch, languages)
    assert short.text.strip() and "\n" not in short.text
    assert all(two_lines.text.split("\n")) and two_lines.text.count("\n") == 1
    assert engine.translate(batch[::-1], languages) == [two_lines, short]


def check_estimator(estimator):
    sets = [CandidateSet(source, (text, source, text, ""), EN_DE) for source, text in TEXTS]
    scores = estimator.score(sets)
    assert [len(row) for row in scores] == [4] * len(sets)
    assert all(math.isfinite(score) for row in scores for score in row)
    assert all(row[0] == pytest.approx(row[2], abs=1e-3) for row in scores)
    assert estimator.score(sets[:1])[0] == pytest.approx(scores[0], abs=0.05)
    assert estimator.margin >= 0


def check_detector(detector):
    batch = [Bitext(source, text, EN_DE) for source, text in [*TEXTS, ("Hello", ""), ("", "Hi")]]
    for item, errors in zip(batch, detector.detect(batch), strict=True):
        for span, severity, confidence in errors:
            assert 0 <= span.start < span.end <= len(item.translation)
            assert span.of(item.translation) == span.of(item.translation).strip()
            assert severity in Severity and 0 <= confidence <= 1


def check_aligner(aligner):
    texts = [*TEXTS, ("", "leer"), ("\u200b a", "b")]
    batch = [TokenPair(tuple(source.split()), tuple(text.split())) for source, text in texts]
    for pair, (links, weights) in zip(batch, aligner.align(batch), strict=True):
        assert weights.shape == (len(pair.source), len(pair.target))
        assert ((weights >= 0) & (weights <= 1)).all()
        assert all(0 <= i < len(pair.source) and 0 <= j < len(pair.target) for i, j in links)
        assert bool(links) == bool(pair.source)


def check_editor(editor):
    text = "Our customers don't pay an additional fee for 2 beverages."
    span = Span(text.index("additional"), text.index(" fee"))
    batch = [EditRequest(text, text, "en", span, 3), EditRequest(text, text, "en", None, 3)]
    answers = editor.rewrite([*batch, EditRequest("?", "?", "en")])
    assert len(answers) == 3
    assert not any(literal_fault(text, edit) for edits in answers[:2] for edit in edits)
    return answers[:2]
