"""Finding sources of similar meaning, by sentence vectors in Faiss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from tqdm import tqdm

from prephrase_models.memory import Embed

QUANTISED_FROM = 20_000  # Sources. Fewer are searched exactly.
_SUBQUANTISERS = 96  # Of 8 bits each, as in the paper.
_TRAINING_VECTORS = 10_000
_SHORTLIST = 200
_AT_ONCE = 1_000


def build(folder: Path, sources: Sequence[str], embed: Embed) -> None:
    shape = len(sources), embed(sources[:1]).shape[1]
    vectors = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, shape)
    starts = range(0, len(sources), _AT_ONCE)
    for start in tqdm(starts, "indexing", unit="k", leave=False, delay=2, mininterval=2):
        vectors[start : start + _AT_ONCE] = embed(sources[start : start + _AT_ONCE])
    vectors.flush()
    index: Any
    if len(sources) < QUANTISED_FROM:
        index = faiss.IndexFlatIP(shape[1])
    else:
        index = faiss.IndexPQ(shape[1], _SUBQUANTISERS, 8, faiss.METRIC_INNER_PRODUCT)
        index.pq.cp.niter = 10
        index.train(vectors[:: max(1, len(sources) // _TRAINING_VECTORS)].astype(np.float32))
    for start in starts:
        index.add(vectors[start : start + _AT_ONCE].astype(np.float32))
    # Faiss's own file functions fail on Windows paths that are not ASCII.
    faiss.serialize_index(index).tofile(folder / "index.faiss")


class VectorIndex:
    def __init__(self, folder: Path, embed: Embed) -> None:
        self._embed = embed
        self._index = faiss.deserialize_index(np.fromfile(folder / "index.faiss", np.uint8))
        self._vectors = np.load(folder / "vectors.npy", mmap_mode="r")

    def search(self, texts: Sequence[str], count: int) -> list[list[int]]:
        if not texts:
            return []
        queries = self._embed(texts)
        faiss.omp_set_num_threads(1)  # Beside a busy model, more threads only wait for each other.
        _, shortlists = self._index.search(queries, min(_SHORTLIST, len(self._vectors)))
        # The whole vectors, read from disk, mend the order that quantising blurs.
        return [
            numbers[np.argsort(-(self._vectors[numbers] @ query), kind="stable")[:count]].tolist()
            for query, numbers in zip(queries, shortlists, strict=True)
        ]
