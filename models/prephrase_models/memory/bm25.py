"""Finding sources that share rare words."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import bm25s
import numpy as np
import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?V1)[\w--[{_UNSPACED}]]+|\p{{Han}}")
_BIGRAM = regex.compile(rf"[{_UNSPACED}]{{2}}")


def terms(text: str) -> list[str]:
    """Words; in scripts without spaces, each two neighbouring characters, and each Han one."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return [
        *_WORD.findall(text),
        *(() if text.isascii() else _BIGRAM.findall(text, overlapped=True)),
    ]


def build(folder: Path, sources: Iterable[str]) -> None:
    numbers = {"": 0}
    texts = [[numbers.setdefault(t, len(numbers)) for t in terms(text)] or [0] for text in sources]
    index = bm25s.BM25()
    index.index((texts, numbers), show_progress=False)
    index.save(folder, show_progress=False)


class Bm25Index:
    def __init__(self, folder: Path) -> None:
        self._index = bm25s.BM25.load(folder, mmap=True, show_progress=False)

    def _search(self, text: str, count: int) -> list[int]:
        known = self._index.get_tokens_ids(terms(text))
        if not known:
            return []
        scores = self._index.get_scores_from_ids(known)
        found = np.flatnonzero(scores)
        if len(found) > count:
            found = found[np.argpartition(-scores[found], count)[:count]]
        return sorted(found.tolist(), key=lambda number: (-scores[number], number))

    def search(self, texts: Sequence[str], count: int) -> list[list[int]]:
        return [self._search(text, count) for text in texts]
