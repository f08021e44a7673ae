"""A translation memory's index, which finds examples for a language model."""

import json
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol

from prephrase.errors import SetupError
from prephrase_models.runtime import Floats

Embed = Callable[[Sequence[str]], Floats]

FORMAT = 1
_EXAMPLES = 3
_CONSIDERED = 10


class Example(NamedTuple):
    source: str
    target: str


class Index(Protocol):
    def search(self, texts: Sequence[str], count: int) -> list[list[int]]:
        """For each text, the numbers of the most similar sources, best first."""


def example_characters(length: int) -> int:
    """The most that examples add to a text of this length. A paid engine is charged for it."""
    return min(6 * length + 200, 1_200)


def build(folder: Path, pairs: Sequence[Example], embed: Embed | None = None) -> None:
    """Index by `embed`'s vectors, or without it by BM25."""
    # Of two translations of one source, the later is the translator's last word.
    targets = dict(pairs)
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "pairs.db")) as database, database:
        database.execute("CREATE TABLE pairs (source, target)")
        database.executemany("INSERT INTO pairs VALUES (?, ?)", targets.items())
    if embed:
        from prephrase_models.memory import vectors

        vectors.build(folder, list(targets), embed)
    else:
        from prephrase_models.memory import bm25

        bm25.build(folder, targets)
    (folder / "memory.json").write_text(json.dumps({"format": FORMAT, "vectors": bool(embed)}))


class Memory:
    def __init__(self, folder: Path, load_embedder: Callable[[], Embed]) -> None:
        self.index: Index
        try:
            description = json.loads((folder / "memory.json").read_bytes())
        except (OSError, ValueError):
            description = {}
        if description.get("format") != FORMAT:
            raise SetupError("the memory's index is gone or damaged; run the job again")
        if description["vectors"]:
            from prephrase_models.memory.vectors import VectorIndex

            self.index = VectorIndex(folder, load_embedder())
        else:
            from prephrase_models.memory.bm25 import Bm25Index

            self.index = Bm25Index(folder)
        # Kept open, so that a running job outlives a rebuild.
        address = f"{(folder / 'pairs.db').as_uri()}?immutable=1"
        self._pairs = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._lock = threading.Lock()

    def examples(self, texts: Sequence[str]) -> list[list[Example]]:
        """A few for each text, the most similar last, where a model heeds it most."""
        query = "SELECT source, target FROM pairs WHERE rowid = ? + 1"
        found = []
        for text, numbers in zip(texts, self.index.search(texts, _CONSIDERED), strict=True):
            with self._lock:
                rows = [self._pairs.execute(query, (number,)).fetchone() for number in numbers]
            room, chosen = example_characters(len(text)), list[Example]()
            for source, target in rows:
                if len(chosen) < _EXAMPLES and len(source + target) <= room:
                    room -= len(source + target)
                    chosen.insert(0, Example(source, target))
            found.append(chosen)
        return found
