"""One-word substitutions in Japanese, from a multilingual masked language model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from prephrase.guards.japanese import is_replaceable
from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.words import Morpheme, closed_up, morphemes, words
from prephrase_models.editors.masked_lm import MaskedLmEditor
from prephrase_models.runtime import Encoder
from prephrase_models.word_vectors import WordVectors

_MAX_WORDS = 8
# Of LaBSE's vectors. Most words that fit a gap mean something else, and fall below this.
_MIN_LIKENESS = 0.9


def _swap(text: str, edited: str) -> tuple[str, ...]:
    """The old word and the new. Empty if the new one runs together with its neighbours."""
    before, after = words(text, "ja"), words(edited, "ja")
    changed = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
    return changed[0] if len(changed) == 1 and len(before) == len(after) else ()


def _is_uninflected(word: Morpheme) -> bool:
    return is_replaceable(word) and word.text == word.lemma


def _is_one_word(text: str) -> bool:
    first, *others = morphemes(text)
    return not others and _is_uninflected(first)


class JapaneseSubstituter(MaskedLmEditor):
    def __init__(self, encoder: Encoder, folder: Path, vectors: WordVectors) -> None:
        super().__init__(encoder, folder)
        self._vectors = vectors
        # The vocabulary also holds Chinese words, and pieces of words.
        rows = [row for row, word in enumerate(self._words) if _is_one_word(word)]
        for name in ("out_weight", "out_bias"):
            self._head[name] = self._head[name][rows]
        self._words, self._lengths = [self._words[row] for row in rows], self._lengths[rows]
        self._rows = {word: row for row, word in enumerate(self._words)}

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        swaps = [
            [(text, _swap(request.text, text)) for text in rewrites]
            for request, rewrites in zip(batch, super().rewrite(batch), strict=True)
        ]
        needed = list({word for each in swaps for _, swap in each for word in swap})
        means = [each.vectors.mean(0) for each in self._vectors([(word,) for word in needed])]
        meaning = {w: mean / np.linalg.norm(mean) for w, mean in zip(needed, means, strict=True)}
        return [
            [
                closed_up(text, "ja")
                for text, swap in each
                if swap and meaning[swap[0]] @ meaning[swap[1]] >= _MIN_LIKENESS
            ]
            for each in swaps
        ]

    def _slots(self, request: EditRequest) -> list[Span]:
        slots = [
            word
            for word in morphemes(request.text)
            if word.text in self._rows
            and _is_uninflected(word)
            and (request.span is None or word.span.overlaps(request.span))
        ]
        slots.sort(key=lambda word: -self._rows[word.text])
        return [word.span for word in slots[:_MAX_WORDS]]
