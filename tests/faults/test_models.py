"""A real model raises whenever one segment is in its batch."""

import pytest
from injecting import daemon_with
from running import EN_DE, line_engine

from prephrase.options import Options
from prephrase.result import Failure
from prephrase.roles import CandidateSet, TokenPair
from prephrase.segment import Segment
from prephrase_proto.launch import connect

SPOILT = """
    from prephrase_models.aligner import TransportAligner
    from prephrase_models.engines.t5 import T5Engine
    from prephrase_models.estimator import Selector

    def spoil(kind, name, word):
        work = getattr(kind, name)
        def spoilt(self, batch, *rest):
            if word in repr(batch):
                raise RuntimeError(repr(batch))
            return work(self, batch, *rest)
        setattr(kind, name, spoilt)

    spoil(T5Engine, "translate", "hemlock")
    spoil(Selector, "score", "arsenic")
    spoil(Selector, "detect", "cyanide")
    spoil(TransportAligner, "align", "arsenic")
"""
WORDS = ["milk", "hemlock", "water", "arsenic", "tea", "cyanide"]
TEXTS = [f"Drink the {word}." for word in WORDS]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    home = tmp_path_factory.mktemp("spoilt")
    with pytest.MonkeyPatch.context() as patch, (home / "log").open("w") as output:
        patch.setenv("PREPHRASE_HOME", str(home))
        with daemon_with(SPOILT, stderr=output):
            yield home / "log"


def failed(outcomes):
    pairs = zip(WORDS, outcomes, strict=True)
    failures = {word: each.message for word, each in pairs if isinstance(each, Failure)}
    assert set(failures.values()) <= {"internal error (RuntimeError); see daemon.log"}
    return list(failures)


def translated(options):
    with connect() as client:
        outcomes = sorted(client.translate_all([*map(Segment, TEXTS)], EN_DE, options))
    return [outcome for _, outcome in outcomes]


def test_an_engine_fails_only_that_segment_and_the_log_holds_no_text(log):
    assert failed(translated(Options("t5-small", "none"))) == ["hemlock"]
    assert "RuntimeError" in log.read_text() and "Drink" not in log.read_text()


def test_a_search_keeps_that_segments_plain_translation_and_does_not_cache_it(log):
    options = Options(line_engine("'Trink das.'"), "targeted", iterations=0)
    assert not failed(translated(options))
    again = dict(zip(WORDS, translated(options), strict=True))
    assert [word for word, result in again.items() if not result.cached] == ["cyanide"]
    assert again["cyanide"].translation.text == "Trink das."
    assert "Not improved" in again["cyanide"].notes[0]


def test_score_and_align_fail_only_that_row(log):
    with connect() as client:
        sets = [CandidateSet(text, ("Trink das.",), EN_DE) for text in TEXTS]
        assert failed(client.score(sets)) == ["arsenic", "cyanide"]
        pairs = [TokenPair(tuple(text.split()), ("Trink", "das.")) for text in TEXTS]
        assert failed(client.align(pairs)) == ["arsenic"]
