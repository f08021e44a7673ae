"""LaBSE's sentence vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from prephrase_models.runtime import WORKERS, Floats, Int8Encoder

_WINDOW = 256  # Subwords, as in LaBSE's training. The beginning is enough to find a likeness.


def embed(encoder: Int8Encoder, texts: Sequence[str]) -> Floats:
    whole = (encoding.ids for encoding in encoder.tokenizer.encode_batch(list(texts)))
    inputs = [[*ids[:-1][: _WINDOW - 1], ids[-1]] for ids in whole]
    with ThreadPoolExecutor(WORKERS) as workers:  # One call keeps only one of them busy.
        shares = list(workers.map(encoder.pool, (inputs[n::WORKERS] for n in range(WORKERS))))
    vectors = np.stack([shares[n % WORKERS][n // WORKERS] for n in range(len(inputs))])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
