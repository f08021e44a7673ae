"""Tiny models of the real architectures stand in for the pretrained ones."""

import pytest
from training.toy import SEEN

from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase_models.engines.trained import TrainedEngine
from prephrase_models.preorderer import Preorderer

_WORDS = {word for row in SEEN for word in (*row["source_tokens"], *row["target_tokens"], "&&")}
_PIECES = [(f"▁{word}", -1.0) for word in sorted(_WORDS)]


def mt5():
    import transformers

    specials = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>")]
    tokenizer = transformers.T5Tokenizer(vocab=specials + _PIECES, extra_ids=0)
    sizes = {"d_model": 32, "d_ff": 64, "d_kv": 8, "num_heads": 4, "num_layers": 1}
    config = transformers.MT5Config(vocab_size=len(tokenizer), dropout_rate=0.0, **sizes)
    return transformers.MT5ForConditionalGeneration(config), tokenizer


def mbart():
    import transformers

    specials = [(token, 0.0) for token in ("<unk>", "<s>", "</s>")]
    tokenizer = transformers.MBart50Tokenizer(vocab=specials + _PIECES)
    sizes = {"layers": 1, "attention_heads": 4, "ffn_dim": 64}
    config = transformers.MBartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        dropout=0.0,
        init_std=0.1,
        normalize_before=True,
        decoder_start_token_id=2,
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
    )
    return transformers.MBartForConditionalGeneration(config), tokenizer


@pytest.fixture(params=[mt5, mbart])
def base(request, tmp_path, monkeypatch):
    import torch

    # Their weights are random, so the rate for pretrained ones would take minutes.
    monkeypatch.setattr("prephrase_models.training.optimiser._FINE_TUNING_RATE", 2e-2)
    torch.manual_seed(0)
    for part in request.param():
        part.save_pretrained(tmp_path / "base")
    return tmp_path / "base"


def test_a_base_model_learns_to_translate_and_to_preorder(base, train, corpus, tmp_path):
    rows, flags = SEEN[:20], ["--base", base, "--steps", 150]
    assert train("translator", corpus, tmp_path / "mt", *flags) == 0
    sources = [Segment(row["source"]) for row in rows]
    found = TrainedEngine(tmp_path / "mt").translate(sources, LanguagePair("ja", "en"))
    assert sum(each.text == row["reference"] for each, row in zip(found, rows, strict=True)) >= 15
    assert train("preorder", corpus, tmp_path / "order", *flags) == 0
    orders = Preorderer(tmp_path / "order")([row["source_tokens"] for row in rows])
    assert orders.count([0, 5, 2, 3, 6]) >= 15


def test_a_base_that_cannot_spell_the_language_is_refused(train, corpus, tmp_path, capsys):
    assert train("translator", corpus, tmp_path, "--base", "google-t5/t5-small") == 1
    assert "cannot spell 'ja'" in capsys.readouterr().err
