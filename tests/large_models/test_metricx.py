import json

import pytest
from large_models import tiny
from models import contracts
from running import EN_DE, prephrase, write_rows

from prephrase.options import Options
from prephrase.roles import CandidateSet
from prephrase_models.catalogue import model_for
from prephrase_models.store import fingerprint

SOURCE = "The old man sold his boat because the harbour was closed."
TEXTS = ("Der alte Mann verkaufte sein Boot, weil der Hafen zu war.", "Der Mann.", "Ein Boot!")


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metricx") / "model"
    return folder, tiny.metricx(folder)


@pytest.fixture(scope="module")
def judge(checkpoint):
    from prephrase_models.estimators.metricx import MetricX

    return MetricX(tiny.prepared(checkpoint[0], "metricx"))


def test_a_batch_scores_as_transformers_does_one_at_a_time(checkpoint, judge):
    import torch
    from transformers import AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained("google-t5/t5-small"), checkpoint[1]

    def error(text):
        ids = tokenizer(f"source: {SOURCE} candidate: {text}", return_tensors="pt").input_ids
        logits = model(ids[:, :-1], decoder_input_ids=torch.tensor([[0]]), use_cache=False).logits
        return logits[0, 0, 250089].item()

    errors = list(map(error, TEXTS))
    assert all(0 < value < 25 for value in errors) and max(errors) - min(errors) > 0.1
    [scores] = judge.score([CandidateSet(SOURCE, TEXTS, EN_DE)])
    assert scores == pytest.approx([-value for value in errors], abs=1e-4)
    contracts.check_estimator(judge.with_margin(0.5))


def test_both_ends_of_an_overlong_pair_count(judge):
    source, text = "We sell tea. " * 400, "Wir verkaufen Tee. " * 400
    pairs = [(source, text), (source + "Or not.", text), (source, text + "Oder nicht.")]
    scores = judge.score([CandidateSet(a, (b,), EN_DE) for a, b in pairs])
    assert len({score for (score,) in scores}) == 3


def test_train_selector_calibrates_its_margin(checkpoint, tmp_path, own_store, monkeypatch):
    monkeypatch.setenv("PREPHRASE_MODELS_ESTIMATOR", str(checkpoint[0]))
    rows = [
        {"source": f"{SOURCE} {number}", "translation": text, "score": (number * rank) % 7}
        for number in range(80)
        for rank, text in enumerate(TEXTS[number % 2 :: 1][::-1])
    ]
    corpus = write_rows(tmp_path / "judged.jsonl", rows)
    run = prephrase("train", "selector", "--corpus", corpus, "-o", tmp_path / "tuned")
    assert run.returncode == 0, run.stderr
    margin = json.loads((tmp_path / "tuned" / "margin.json").read_bytes())["margin"]
    usual, tuned = (
        Options(models={"estimator": str(f)}) for f in (checkpoint[0], tmp_path / "tuned")
    )
    assert model_for("estimator", tuned).margin == margin != model_for("estimator", usual).margin
    assert model_for("estimator", tuned).hub == str(checkpoint[0])
    assert fingerprint(tuned) != fingerprint(usual)
