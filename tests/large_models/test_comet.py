"""Needs the comet extra; .ci/comet runs it in an environment of its own."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
from large_models import tiny
from models import contracts
from running import EN_DE, prephrase, write_rows

from prephrase.errors import SetupError
from prephrase.roles import Bitext, CandidateSet, Severity

pytestmark = pytest.mark.skipif(not find_spec("comet"), reason="the comet extra is absent")

SOURCE = "The old man sold his boat because the harbour was closed."
TEXTS = ("Der alte Mann verkaufte sein Boot, weil der Hafen zu war.", "Der Mann 😀.", "Ein Boot")


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    families = ("xcomet_metric", "unified_metric")
    return {family: tiny.comet(tmp_path_factory.mktemp(family), family) for family in families}


@pytest.fixture(scope="module")
def judges(checkpoints):
    from prephrase_models.estimators.comet import Comet

    return {name: Comet(tiny.prepared(folder, "comet")) for name, folder in checkpoints.items()}


@pytest.mark.parametrize("family", ["xcomet_metric", "unified_metric"])
def test_scores_equal_the_librarys_own(checkpoints, judges, family):
    from comet import load_from_checkpoint

    model = load_from_checkpoint(checkpoints[family] / "checkpoints" / "model.ckpt")
    samples = [{"src": SOURCE, "mt": text} for text in TEXTS]
    expected = model.predict(samples, batch_size=1, gpus=0, progress_bar=False).scores
    assert max(expected) - min(expected) > 1e-3
    [scores] = judges[family].score([CandidateSet(SOURCE, TEXTS, EN_DE)])
    assert scores == pytest.approx(expected, abs=1e-5)
    contracts.check_estimator(judges[family].with_margin(0.02))


def test_only_xcomet_detects(judges):
    contracts.check_detector(judges["xcomet_metric"])
    assert any(judges["xcomet_metric"].detect([Bitext(SOURCE, text, EN_DE) for text in TEXTS]))
    with pytest.raises(SetupError, match="no error spans"):
        judges["unified_metric"].detect([Bitext(SOURCE, TEXTS[0], EN_DE)])


def test_the_source_of_a_long_translation_still_counts(judges):
    text = "Wir verkaufen Tee. " * 150
    sets = [CandidateSet("We sell tea. " * 150 + end, (text,), EN_DE) for end in ("Yes.", "No.")]
    one, other = judges["unified_metric"].score(sets)
    assert one != other
    [errors] = judges["xcomet_metric"].detect([Bitext(sets[0].source, text, EN_DE)])
    assert errors[-1].span.end > 0.9 * len(text)


def test_spans_are_whole_words_at_their_worst_severity_up_to_the_end():
    from prephrase_models.estimators.comet import error_spans

    text = "Ein Bootshaus 😀 ist rot"
    offsets = [(0, 0), (0, 3), (3, 8), (8, 9), (9, 13), (13, 15), (15, 19), (19, 23), (0, 0)]
    labels = [3, 0, 1, 0, 1, 0, 1, 3, 3]
    chances = np.eye(4, dtype=np.float32)[labels] * 0.6 + 0.1
    found = [
        (e.span.of(text), e.severity, e.confidence) for e in error_spans(text, offsets, chances)
    ]
    wrong = pytest.approx(0.9)
    assert found == [("Bootshaus", Severity.MINOR, wrong), ("ist rot", Severity.CRITICAL, wrong)]


def test_a_checkpoint_with_missing_weights_is_refused(tmp_path):
    import torch

    from prephrase_models.estimators.comet import Comet

    file = tiny.comet(tmp_path / "model", "unified_metric") / "checkpoints" / "model.ckpt"
    checkpoint = torch.load(file)
    del checkpoint["state_dict"]["estimator.ff.0.weight"]
    torch.save(checkpoint, file)
    with pytest.raises(SetupError, match="lacks weights"):
        Comet(tiny.prepared(tmp_path / "model", "comet"))


def test_the_daemon_scores_with_it_offline(
    checkpoints, judges, tmp_path, own_home, own_store, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for role in ("ESTIMATOR", "DETECTOR"):
        monkeypatch.setenv(f"PREPHRASE_MODELS_{role}", str(checkpoints["xcomet_metric"]))
    rows = [{"source": SOURCE, "translation": text, "lp": "en-de"} for text in TEXTS]
    run = prephrase("score", write_rows(tmp_path / "rows.jsonl", rows), "--profile", "paper")
    assert run.returncode == 0, run.stderr
    scored = [json.loads(line) for line in run.stdout.splitlines()]
    [expected] = judges["xcomet_metric"].score([CandidateSet(SOURCE, TEXTS, EN_DE)])
    assert [row["estimate"] for row in scored] == pytest.approx(expected, abs=1e-3)
    assert any(row["errors"] for row in scored)
