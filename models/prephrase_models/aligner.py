"""Word alignment by optimal transport between contextual subword vectors."""

import os
from collections.abc import Sequence

import numpy as np

from prephrase.roles import Alignment, TokenPair
from prephrase_models.runtime import Floats
from prephrase_models.word_vectors import Encoded, WordVectors

# POT would import torch just to offer it as a backend: seconds, and hundreds of megabytes.
for _backend in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY"):
    os.environ.setdefault(f"POT_BACKEND_DISABLE_{_backend}", "1")

import ot  # noqa: E402

_REGULARISATION = 0.1
_BLOCK_WORDS = 600  # Longer texts are aligned in blocks along the diagonal.
_BLOCK_OVERLAP = 150


def _weights(source: Encoded, target: Encoded) -> Floats:
    """Word by word: the geometric mean of the shares of each one's mass that reach the other."""
    cost = 1 - source.vectors @ target.vectors.T
    rows, columns = cost.shape
    plan = ot.sinkhorn(
        ot.unif(rows), ot.unif(columns), cost, _REGULARISATION, stopThr=1e-3, warn=False
    )
    shares = (plan * np.sqrt(rows * columns)).astype(np.float32)
    by_word = np.maximum.reduceat(np.maximum.reduceat(shares, source.starts), target.starts, 1)
    return np.asarray(by_word, dtype=np.float32)


def _links(weights: Floats) -> list[tuple[int, int]]:
    best_target, best_source = weights.argmax(1), weights.argmax(0)
    return [(row, int(to)) for row, to in enumerate(best_target) if best_source[to] == row]


def _blocks(rows: int, columns: int) -> list[tuple[slice, slice]]:
    count = max(rows, columns) // _BLOCK_WORDS + 1

    def part(index: int, length: int) -> slice:
        start = index * length // count - _BLOCK_OVERLAP
        return slice(max(start, 0), (index + 1) * length // count + _BLOCK_OVERLAP)

    return [(part(i, rows), part(i, columns)) for i in range(count)] if rows and columns else []


class TransportAligner:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors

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
            for part in parts:
                weights[part] = np.maximum(weights[part], _weights(next(encoded), next(encoded)))
            alignments.append(Alignment(_links(weights) if parts else [], weights))
        return alignments
