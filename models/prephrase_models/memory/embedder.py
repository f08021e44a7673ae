"""LaBSE's sentence vectors."""

from collections.abc import Sequence

import numpy as np

from prephrase_models.runtime import Floats, Int8Encoder

_WINDOW = 256  # Subwords, as in LaBSE's training. The beginning is enough to find a likeness.


def embed(encoder: Int8Encoder, texts: Sequence[str]) -> Floats:
    whole = (encoding.ids for encoding in encoder.tokenizer.encode_batch(list(texts)))
    vectors = np.stack(encoder.pool([[*ids[:-1][: _WINDOW - 1], ids[-1]] for ids in whole]))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
