"""The paper's aligner: uniform mass, cosine cost and Sinkhorn, on whole words (OTAlign)."""

from collections.abc import Sequence

import numpy as np

from prephrase.roles import Alignment, TokenPair
from prephrase_models.runtime import Floats
from prephrase_models.transport import sinkhorn
from prephrase_models.word_vectors import Encoded, WordVectors

_REGULARISATION = 0.1
_THRESHOLD = 0.5  # Of the scaled plan. The paper does not give its own.


def _words(text: Encoded) -> Floats:
    sums = np.add.reduceat(text.vectors, text.starts)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)


def _align(source: Encoded, target: Encoded) -> Alignment:
    shape = len(source.starts), len(target.starts)
    if not all(shape):
        return Alignment([], np.zeros(shape, dtype=np.float32))
    cost = 1 - _words(source) @ _words(target).T
    plan = sinkhorn(cost, _REGULARISATION, tolerance=1e-6)
    spread = np.ptp(plan)
    weights = (plan - plan.min()) / spread if spread > 1e-9 else np.ones(shape)
    links = [(row, column) for row, column in np.argwhere(weights > _THRESHOLD).tolist()]
    return Alignment(links, weights.astype(np.float32))


class OtAligner:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors

    def align(self, batch: Sequence[TokenPair]) -> list[Alignment]:
        encoded = self._vectors([side for pair in batch for side in pair])
        return list(map(_align, encoded[::2], encoded[1::2]))
