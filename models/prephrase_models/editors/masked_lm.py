"""One-word substitutions from a masked language model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import splice, token_spans
from prephrase_models.runtime import Encoder, Floats

_CONTEXT_CHARACTERS = 60
_MAX_WORDS = 12
_SUBSTITUTES_A_WORD = 3
_SIMILARITY_WEIGHT = 20.0
_MIN_LETTERS = 4
_SLOTS_AT_ONCE = 64  # Each holds a score for every word of the vocabulary.


class MaskedLmEditor:
    """Ranks substitutes by their fit to the context and their likeness to the replaced word."""

    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self._encoder = encoder
        self._head = dict(np.load(folder / "head.npz"))
        self._words: list[str] = self._head["labels"].tolist()
        self._rows = {word: row for row, word in enumerate(self._words)}
        self._lengths = np.linalg.norm(self._head["out_weight"], axis=1)
        self._mask = encoder.tokenizer.get_vocab()["<mask>"]

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        slots = [
            (index, span) for index, request in enumerate(batch) for span in self._slots(request)
        ]
        ranked: list[list[tuple[float, str]]] = [[] for _ in batch]
        for start in range(0, len(slots), _SLOTS_AT_ONCE):
            chunk = slots[start : start + _SLOTS_AT_ONCE]
            scores = self._scores([(batch[index].text, span) for index, span in chunk])
            best = np.argpartition(-scores, _SUBSTITUTES_A_WORD)[:, :_SUBSTITUTES_A_WORD]
            for (index, span), rows, row_scores in zip(chunk, best, scores, strict=True):
                ranked[index] += [
                    (-row_scores[row], splice(batch[index].text, [(span, self._words[row])]))
                    for row in rows
                ]
        return [[text for _, text in sorted(rewrites)] for rewrites in ranked]

    def _slots(self, request: EditRequest) -> list[Span]:
        slots = [
            span
            for span in token_spans(request.text)
            if span.end - span.start >= _MIN_LETTERS
            and span.of(request.text) in self._rows
            and (request.span is None or span.overlaps(request.span))
        ]
        # The vocabulary is in order of frequency, and rare words are the likelier trouble.
        return sorted(slots, key=lambda span: -self._rows[span.of(request.text)])[:_MAX_WORDS]

    def _scores(self, slots: list[tuple[str, Span]]) -> Floats:
        inputs, positions = [], []
        for text, span in slots:
            left = text[max(0, span.start - _CONTEXT_CHARACTERS) : span.start].rstrip()
            right = text[span.end : span.end + _CONTEXT_CHARACTERS]
            before, after = (self._encoder.tokenizer.encode(side).ids for side in (left, right))
            inputs.append([*before[:-1], self._mask, *after[1:]])
            positions.append(len(before) - 1)
        states = self._encoder.encode(inputs)
        head = self._head
        hidden = np.stack([vectors[at] for vectors, at in zip(states, positions, strict=True)])
        hidden = hidden @ head["dense_weight"].T + head["dense_bias"]
        hidden *= (1 + np.tanh(0.7978846 * (hidden + 0.044715 * hidden**3))) / 2  # GELU
        hidden = (hidden - hidden.mean(1, keepdims=True)) / hidden.std(1, keepdims=True)
        hidden = hidden * head["norm_weight"] + head["norm_bias"]
        fit = hidden @ head["out_weight"].T + head["out_bias"]
        fit -= fit.max(axis=1, keepdims=True)
        rows = [self._rows[span.of(text)] for text, span in slots]
        similarity = head["out_weight"][rows] @ head["out_weight"].T
        similarity /= np.outer(self._lengths[rows], self._lengths)
        scores: Floats = fit + _SIMILARITY_WEIGHT * similarity
        scores[np.arange(len(rows)), rows] = -np.inf
        return scores
