"""A memory's build time, query time, size and recall.

Sources are the Kyoto and Tanaka corpora's Japanese sentences, and beyond their 40,000, joined
halves of two. Queries are their test sets. Vectors are simulated, unless --labse is given: they
are drawn with the mean and covariance of 500 real ones, since a CPU embeds 100,000 in half an hour.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from data import DATA, read

from prephrase_models import memory
from prephrase_models.registry import Models
from prephrase_models.runtime import megabytes_in

QUERIES = 200
SAMPLE = 500


def sentences(suffix):
    files = (DATA / "parallel" / f"{name}.ja-en.{suffix}" for name in ("kyoto", "tanaka"))
    rows = [memory.Example(row["source"], row["reference"]) for file in files for row in read(file)]
    random.Random(0).shuffle(rows)
    return rows


def corpus(count):
    real, chance = sentences("train.jsonl.gz"), random.Random(0)
    pairs = dict(real[:count])
    while len(pairs) < count:
        (one, target), (other, _) = chance.sample(real, 2)
        pairs[one[: len(one) // 2] + other[len(other) // 2 :]] = target
    return list(pairs.items())


def vectors_for(texts, real):
    embed, start = Models().embedder(), time.perf_counter()
    sample = embed(texts if real else texts[:SAMPLE])
    print(f"LaBSE: {1000 * (time.perf_counter() - start) / len(sample):.1f} ms a sentence")
    if real:
        return sample
    mixes = np.random.default_rng(0).standard_normal((len(texts), SAMPLE), np.float32)
    drawn = sample.mean(0) + mixes @ (sample - sample.mean(0)) / SAMPLE**0.5
    return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)


def query(folder, texts, vectors):
    """Runs in a fresh process, so that its memory is the index's alone."""
    import bm25s  # noqa: F401
    import faiss  # noqa: F401

    before = psutil.Process().memory_info().rss
    opened = memory.Memory(folder, lambda: lambda some: vectors[[texts.index(t) for t in some]])
    start = time.perf_counter()
    for text in texts:
        opened.examples([text])
    milliseconds = 1000 * (time.perf_counter() - start) / len(texts)
    megabytes = (psutil.Process().memory_info().rss - before) / 1e6
    return milliseconds, megabytes, opened.index.search(texts, 3)


def measure(pairs, queries, vectors=None):
    rows = {} if vectors is None else {source: row for row, (source, _) in enumerate(pairs)}
    embed = None if vectors is None else lambda texts: vectors[[rows[text] for text in texts]]
    asked = None if vectors is None else vectors[-QUERIES:]
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn")) as child,
    ):
        folder, start = Path(scratch), time.perf_counter()
        memory.build(folder, pairs, embed)
        seconds, disk = time.perf_counter() - start, megabytes_in(folder)
        milliseconds, megabytes, found = child.submit(query, folder, queries, asked).result()
    recall = "exact"
    if embed:
        exact = np.argsort(-asked @ vectors[: len(pairs)].T)[:, :3]
        recall = f"{np.mean([len({*a} & {*b}) / 3 for a, b in zip(found, exact, strict=True)]):.3f}"
    figures = f"{seconds:.1f} s | {milliseconds:.1f} ms | {megabytes:.0f} MB | {disk} MB | {recall}"
    print(f"| {'vectors' if embed else 'BM25'} | {len(pairs):,} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("retrieval", choices=("bm25", "vectors"))
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--labse", action="store_true", help="embed every sentence")
    flags = parser.parse_args()
    pairs = corpus(max(flags.sizes))
    queries = list(dict(sentences("test.jsonl")))[:QUERIES]
    vectors = None
    if flags.retrieval == "vectors":
        vectors = vectors_for([*(source for source, _ in pairs), *queries], flags.labse)
    print("| Retrieval | Pairs | Build | Query | Memory | Disk | Recall of the best 3 |")
    for size in flags.sizes:
        measure(pairs[:size], queries, vectors)


if __name__ == "__main__":
    main()
