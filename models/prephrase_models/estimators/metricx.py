"""MetricX-24 hybrid, without a reference. Scores run from -25 to 0: its errors, negated."""

from pathlib import Path

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from transformers import MT5Model

from prephrase_models.devices import CPU, Device
from prephrase_models.estimators.judge import Judge, Pair, Verdict

_WORST = 25


class MetricX(Judge):
    window = 1536

    def __init__(self, folder: Path, device: Device = CPU) -> None:
        self._pieces = SentencePieceProcessor(model_proto=(folder / "spiece.model").read_bytes())
        self._score_row = torch.from_numpy(np.load(folder / "score.npy"))
        # Most processors only emulate bfloat16, slowly.
        precision = torch.float32 if device == CPU else torch.bfloat16
        super().__init__(MT5Model.from_pretrained(str(folder), dtype=precision), device)

    def _ids(self, pair: Pair) -> list[int]:
        """Without an end token, as the model was trained."""
        return list(self._pieces.encode(f"source: {pair[0]} candidate: {pair[1]}"))

    def _count(self, pairs: list[Pair]) -> list[int]:
        return [len(self._ids(pair)) + 1 for pair in pairs]

    def _forward(self, pairs: list[Pair]) -> list[Verdict]:
        rows = [torch.tensor(self._ids(pair)) for pair in pairs]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(str(self._device))
        output = self._model(
            input_ids=ids,
            attention_mask=(ids != 0).long(),
            decoder_input_ids=torch.zeros_like(ids[:, :1]),
            use_cache=False,
        )
        errors = output.last_hidden_state[:, 0].float().cpu() @ self._score_row
        return [Verdict(-error) for error in errors.clamp(0, _WORST).tolist()]
