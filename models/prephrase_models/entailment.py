"""Whether two English texts say the same thing, by entailment in both directions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from prephrase_models.runtime import Encoder

_CONTEXT_WORDS = 5
_WINDOW = 500  # Subwords.


def _shared_start(one: list[str], other: list[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _changed_parts(original: str, edited: str) -> tuple[str, str]:
    """Cut away most of what is the same. In a long sentence the model overlooks one word."""
    before, after = original.split(), edited.split()
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    start, cut = max(0, head - _CONTEXT_WORDS), max(0, tail - _CONTEXT_WORDS)
    return " ".join(before[start : len(before) - cut]), " ".join(after[start : len(after) - cut])


class Entailment:
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self._encoder = encoder
        self._head = dict(np.load(folder / "head.npz"))
        self._entails = self._head["labels"].tolist().index("entailment")

    def equivalence(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The lower of the two directions' probabilities."""
        if not pairs:
            return []
        parts = [_changed_parts(*pair) for pair in pairs]
        encode = self._encoder.tokenizer.encode
        inputs = [encode(*ordered).ids for a, b in parts for ordered in ((a, b), (b, a))]
        states = self._encoder.encode([ids[:_WINDOW] for ids in inputs])
        head = self._head
        first = np.stack([vectors[0] for vectors in states])
        hidden = np.tanh(first @ head["dense_weight"].T + head["dense_bias"])
        odds = np.exp(hidden @ head["out_weight"].T + head["out_bias"])
        entails = odds[:, self._entails] / odds.sum(axis=1)
        entails[[len(ids) > _WINDOW for ids in inputs]] = 0  # What was not read is not vouched for.
        return [float(both) for both in entails.reshape(-1, 2).min(axis=1)]
