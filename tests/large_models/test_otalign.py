"""InfoXLM has XLM-R's architecture and tokenizer."""

import numpy as np
from large_models import tiny
from models import contracts

from prephrase.roles import TokenPair
from prephrase_models.otalign import OtAligner
from prephrase_models.runtime import Int8Encoder
from prephrase_models.word_vectors import WordVectors


def test_it_aligns_on_the_vectors_that_transformers_gives(tmp_path):
    import torch
    from transformers import AutoConfig, AutoModelForMaskedLM

    torch.manual_seed(0)
    folder = tiny.xlm_r(tmp_path / "model", **tiny.SMALL_ENCODER)
    model = AutoModelForMaskedLM.from_config(AutoConfig.from_pretrained(folder)).eval()
    model.save_pretrained(folder)
    vectors = WordVectors(Int8Encoder(tiny.prepared(folder, "otalign", layers=2)))

    words = ("The", "harbourmaster", "sold", "boats")
    [encoded] = vectors([words])
    with torch.no_grad():
        ids = torch.tensor([[0, *encoded.ids, 2]])
        states = model.roberta(ids, output_hidden_states=True).hidden_states[2][0, 1:-1]
    expected = torch.nn.functional.normalize(states).numpy()
    assert (np.sum(expected * encoded.vectors, axis=1) > 0.99).all()

    contracts.check_aligner(OtAligner(vectors))
    [alignment] = OtAligner(vectors).align([TokenPair(words, words)])
    assert alignment.links == [(0, 0), (1, 1), (2, 2), (3, 3)]
