"""Multilingual word vectors. One encoder pass serves the aligner, estimator and detector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prephrase_models.memo import BatchMemo
from prephrase_models.runtime import Encoder, Floats

Words = tuple[str, ...]

_WINDOW = 256  # Subwords. Longer text is encoded in equal parts.
_REMEMBERED_SUBWORDS = 24_000


class Encoded(NamedTuple):
    vectors: Floats  # One of unit length for each subword.
    starts: NDArray[np.intp]  # Each word's first subword.
    ids: NDArray[np.intp]

    def word_sizes(self) -> NDArray[np.intp]:
        return np.diff(self.starts, append=len(self.vectors))


class WordVectors:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._first, *_, self._filler, self._last = encoder.tokenizer.encode(".").ids
        self._memo = BatchMemo(self._encode, _REMEMBERED_SUBWORDS, lambda text: len(text.ids) + 1)

    def __call__(self, texts: Sequence[Words]) -> list[Encoded]:
        return self._memo(texts)

    def _subwords(self, words: Words) -> list[list[int]]:
        encoding = self._encoder.tokenizer.encode(
            list(words), is_pretokenized=True, add_special_tokens=False
        )
        pieces: list[list[int]] = [[] for _ in words]
        for word, subword in zip(encoding.word_ids, encoding.ids, strict=True):
            pieces[word or 0].append(subword)
        # The tokenizer drops invisible words, but each word must keep its index.
        return [subwords or [self._filler] for subwords in pieces]

    def _encode(self, texts: list[Words]) -> list[Encoded]:
        pieces = [self._subwords(words) for words in texts]
        ids = [np.array([i for word in text for i in word], dtype=np.intp) for text in pieces]
        windows = [np.array_split(text, len(text) // _WINDOW + 1) for text in ids]
        inputs = [[self._first, *part.tolist(), self._last] for text in windows for part in text]
        states = iter(self._encoder.encode(inputs))
        encoded = []
        for words, text_ids, parts in zip(pieces, ids, windows, strict=True):
            vectors = np.concatenate([next(states)[1:-1] for _ in parts])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            starts = np.cumsum([0, *map(len, words)], dtype=np.intp)[:-1]
            encoded.append(Encoded(vectors, starts, text_ids))
        return encoded
