"""Word alignment by optimal transport between contextual subword vectors."""

from collections.abc import Sequence

import numpy as np

from prephrase.roles import Alignment, TokenPair
from prephrase_models.lexicon import Lexicon
from prephrase_models.runtime import Floats
from prephrase_models.transport import sinkhorn
from prephrase_models.word_vectors import Encoded, WordVectors

_REGULARISATION = 0.15
_DISTANCE_COST = 0.05  # Between the two ends of a text; it tells repeated words apart.
_NEIGHBOUR_BONUS = 0.03
_ONE_SIDED_SHARE = 0.25  # A link that is the best for only one of its ends needs this much.
_BLOCK_WORDS = 600  # Longer texts are aligned in blocks along the diagonal.
_BLOCK_OVERLAP = 150


def _transport(cost: Floats) -> Floats:
    """For each two subwords, the geometric mean of the shares of their mass that they exchange."""
    plan = sinkhorn(cost, _REGULARISATION, tolerance=1e-3)
    return np.asarray(plan * np.sqrt(cost.size), dtype=np.float32)


def _shares(source: Encoded, target: Encoded, lexicon: Lexicon | None) -> Floats:
    places = [np.linspace(0, 1, len(text.ids), dtype=np.float32) for text in (source, target)]
    cost = 1 - source.vectors @ target.vectors.T
    cost += _DISTANCE_COST * np.abs(np.subtract.outer(*places))
    if lexicon:
        cost -= lexicon.bonus(source.ids, target.ids)
    # Words move in phrases, so a second pass favours links beside strong ones.
    first = np.pad(_transport(cost), 1)
    sideways = first[:, :-2] + first[:, 2:]
    beside = first[:-2, 1:-1] + first[2:, 1:-1] + sideways[1:-1] + sideways[:-2] + sideways[2:]
    return _transport(cost - _NEIGHBOUR_BONUS * beside)


def subword_links(source: Encoded, target: Encoded, lexicon: Lexicon | None) -> Floats:
    """The shares, negated where two subwords are not linked."""
    shares = _shares(source, target, lexicon)
    forth = shares == shares.max(1, keepdims=True)
    back = shares == shares.max(0, keepdims=True)
    linked = (forth & back) | ((forth | back) & (shares > _ONE_SIDED_SHARE))
    return np.where(linked, shares, -shares)


def _by_word(values: Floats, source: Encoded, target: Encoded) -> Floats:
    return np.maximum.reduceat(np.maximum.reduceat(values, source.starts), target.starts, 1)


def _blocks(rows: int, columns: int) -> list[tuple[slice, slice]]:
    count = max(rows, columns) // _BLOCK_WORDS + 1

    def part(index: int, length: int) -> slice:
        start = index * length // count - _BLOCK_OVERLAP
        return slice(max(start, 0), (index + 1) * length // count + _BLOCK_OVERLAP)

    return [(part(i, rows), part(i, columns)) for i in range(count)] if rows and columns else []


class TransportAligner:
    def __init__(self, vectors: WordVectors, lexicon: Lexicon | None = None) -> None:
        self._vectors, self._lexicon = vectors, lexicon

    def align(self, batch: Sequence[TokenPair]) -> list[Alignment]:
        blocks = [_blocks(len(pair.source), len(pair.target)) for pair in batch]
        texts = [
            words
            for pair, parts in zip(batch, blocks, strict=True)
            for rows, columns in parts
            for words in (pair.source[rows], pair.target[columns])
        ]
        encoded = iter(self._vectors(texts))
        alignments = []
        for pair, parts in zip(batch, blocks, strict=True):
            weights = np.zeros((len(pair.source), len(pair.target)), dtype=np.float32)
            links: set[tuple[int, int]] = set()
            for rows, columns in parts:
                source, target = next(encoded), next(encoded)
                signed = subword_links(source, target, self._lexicon)
                shares = _by_word(np.abs(signed), source, target).clip(max=1)
                weights[rows, columns] = np.maximum(weights[rows, columns], shares)
                found = np.argwhere(_by_word(signed, source, target) > 0).tolist()
                links.update((rows.start + row, columns.start + column) for row, column in found)
            alignments.append(Alignment(sorted(links), weights))
        return alignments
