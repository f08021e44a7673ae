"""One-word substitutions in Japanese, from a multilingual masked language model."""

from collections.abc import Sequence
from pathlib import Path

from prephrase.guards.japanese import is_replaceable
from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.words import closed_up, morphemes
from prephrase_models.editors.masked_lm import MaskedLmEditor
from prephrase_models.runtime import Encoder

_MAX_WORDS = 8


def _is_one_word(text: str) -> bool:
    first, *others = morphemes(text)
    return not others and is_replaceable(first)


class JapaneseSubstituter(MaskedLmEditor):
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        super().__init__(encoder, folder)
        # The vocabulary also holds Chinese words, and pieces of words.
        rows = [row for row, word in enumerate(self._words) if _is_one_word(word)]
        for name in ("out_weight", "out_bias"):
            self._head[name] = self._head[name][rows]
        self._words, self._lengths = [self._words[row] for row in rows], self._lengths[rows]
        self._rows = {word: row for row, word in enumerate(self._words)}

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        return [[closed_up(text, "ja") for text in rewrites] for rewrites in super().rewrite(batch)]

    def _slots(self, request: EditRequest) -> list[Span]:
        slots = [
            word
            for word in morphemes(request.text)
            if word.text in self._rows
            and is_replaceable(word)
            and (request.span is None or word.span.overlaps(request.span))
        ]
        slots.sort(key=lambda word: -self._rows[word.text])
        return [word.span for word in slots[:_MAX_WORDS]]
