"""What the selector's heads look at: a few numbers for each translation, and for each word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prephrase.text import tokens
from prephrase_models.memo import BatchMemo
from prephrase_models.runtime import Floats
from prephrase_models.word_vectors import Encoded, WordVectors

# Each with the sign that its weight may take. Unbounded, the fit learns to like invented words.
TRANSLATION_FEATURES = {
    "recall": 1,
    "precision": 1,
    "uncovered source": -1,
    "unsupported target": -1,
    "length": 1,
    "copied": -1,
    "copied lower case": -1,
    "consensus recall": 1,
    "consensus F-score": 1,
}
WORD_FEATURES = (
    "support",
    "weakest support",
    "mutual match",
    "neighbours' support",
    "mean support",
    "subwords",
    "letters",
    "is a word",
    "copied",
    "copied lower case",
    "repeated",
    "uncovered nearby",
)

_WEAK_MATCH = 0.6
_REMEMBERED_PAIRS = 4096
# House style decides between these, so they are no evidence of quality.
_PLAIN_QUOTES = str.maketrans("‘’‚“”„«»", '\'\'\'"""""')


def without_style(text: str) -> str:
    return text.translate(_PLAIN_QUOTES)


class Described(NamedTuple):
    whole: Floats  # The features that need no other candidate.
    words: Floats  # A row for each token of the translation.


def _describe(source: Sequence[str], target: Sequence[str], *encoded: Encoded) -> Described:
    if not source or not target:
        whole = np.zeros(len(TRANSLATION_FEATURES) - 2, dtype=np.float32)
        whole[2:4] = _WEAK_MATCH * (source != target)
        return Described(whole, np.zeros((len(target), len(WORD_FEATURES)), dtype=np.float32))
    similarity = encoded[0].vectors @ encoded[1].vectors.T
    covered, supported = similarity.max(1), similarity.max(0)
    starts, sizes = encoded[1].starts, encoded[1].word_sizes()
    folded = [word.lower() for word in target]
    first_places = {word: place for place, word in reversed(list(enumerate(folded)))}
    in_source = {word.lower() for word in source}
    lower_in_source = {word for word in source if word.islower() and len(word) > 3}
    is_word = np.array([word.isalpha() for word in target])
    copied = is_word & [word in in_source for word in folded]
    copied_lower = is_word & [word in lower_in_source for word in folded]
    repeated = is_word & [first_places[word] < place for place, word in enumerate(folded)]
    word_count = max(is_word.sum(), 1)
    uncovered = (_WEAK_MATCH - covered).clip(0)
    overall = [
        covered.mean(),
        supported.mean(),
        uncovered.mean(),
        (_WEAK_MATCH - supported).clip(0).mean(),
        np.log(sum(map(len, target)) / sum(map(len, source))),
        copied.sum() / word_count,
        copied_lower.sum() / word_count,
    ]
    support = np.add.reduceat(supported, starts) / sizes
    padded = np.pad(support, 1, mode="edge")
    partner = similarity.argmax(0)
    mutual = similarity.argmax(1)[partner] == np.arange(len(partner))
    uncovered_nearby = np.convolve(uncovered, np.ones(3))[1:-1][partner]
    by_word = [
        support,
        np.minimum.reduceat(supported, starts),
        np.maximum.reduceat(mutual, starts),
        (padded[:-2] + padded[2:]) / 2,
        np.full(len(target), supported.mean()),
        np.log(sizes),
        np.log([len(word) for word in target]),
        is_word,
        copied,
        copied_lower,
        repeated,
        np.maximum.reduceat(uncovered_nearby, starts),
    ]
    return Described(np.array(overall, dtype=np.float32), np.array(by_word, dtype=np.float32).T)


def _character_runs(text: str) -> set[str]:
    text = "".join(without_style(text).split())
    return {text[at : at + size] for size in (2, 4, 6) for at in range(len(text) - size + 1)}


def _consensus(translations: Sequence[str]) -> Floats:
    """How much each translation shares with the others. Errors seldom agree."""
    places = {text: place for place, text in enumerate(dict.fromkeys(translations))}
    runs = [_character_runs(text) for text in places]
    shared = np.array([[len(one & other) for other in runs] for one in runs], dtype=np.float32)
    rows = [places[text] for text in translations]
    votes = np.bincount(rows) / len(rows)
    sizes = shared.diagonal() + 1
    columns = [(shared / sizes) @ votes, (2 * shared / np.add.outer(sizes, sizes)) @ votes]
    return np.array(columns, dtype=np.float32).T[rows]


class Features:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.describe = BatchMemo(self._describe_all, _REMEMBERED_PAIRS)

    def _describe_all(self, pairs: list[tuple[str, str]]) -> list[Described]:
        texts = [tuple(tokens(without_style(text))) for pair in pairs for text in pair]
        encoded = self._vectors(texts)
        return [
            _describe(texts[at], texts[at + 1], *encoded[at : at + 2])
            for at in range(0, len(texts), 2)
        ]

    def of_sets(self, sets: Sequence[tuple[str, Sequence[str]]]) -> list[Floats]:
        """For each source and its translations, a row of TRANSLATION_FEATURES a translation."""
        described = iter(self.describe([(source, t) for source, texts in sets for t in texts]))
        return [
            np.hstack([[next(described).whole for _ in texts], _consensus(texts)])
            for _, texts in sets
        ]
