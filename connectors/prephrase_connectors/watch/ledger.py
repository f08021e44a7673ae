"""Which version of each file has been processed. It outlasts the watcher, and holds no text."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from prephrase.errors import SetupError, UsageError
from prephrase_proto.home import home

_FORMAT = 1
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS done (
        name BLOB PRIMARY KEY, version BLOB NOT NULL, output BLOB NOT NULL, output_version BLOB
    );
    CREATE INDEX IF NOT EXISTS by_version ON done (version);
    PRAGMA user_version = {_FORMAT};
"""


def version_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def has(self, name: Path, version: bytes) -> bool:
        query = "SELECT 1 FROM done WHERE name = ? AND version = ?"
        return bool(self._database.execute(query, (os.fsencode(name), version)).fetchone())

    def result_for(self, name: Path, version: bytes) -> bytes | None:
        """Find an untouched result for the same content, as after a rename."""
        query = "SELECT output, output_version FROM done WHERE version = ?"
        for output, output_version in self._database.execute(query, (version,)).fetchall():
            path = Path(os.fsdecode(output))
            if path.suffix == name.suffix and path.is_file():
                content = path.read_bytes()
                if hashlib.sha256(content).digest() == output_version:
                    return content
        return None

    def add(self, name: Path, version: bytes, output: Path, complete: bytes | None) -> None:
        """`complete` is the output's content, or None if some of its segments failed."""
        output_version = None if complete is None else hashlib.sha256(complete).digest()
        try:
            with self._database:
                self._database.execute(
                    "REPLACE INTO done VALUES (?, ?, ?, ?)",
                    (os.fsencode(name), version, os.fsencode(output), output_version),
                )
        except sqlite3.OperationalError as error:
            raise SetupError(f"cannot record it in {home()}: {error}") from None


@contextmanager
def open_ledger(*identity: object) -> Iterator[Ledger]:
    """Open the ledger of one watch, which only one process may hold."""
    folder = home() / "watched"
    folder.mkdir(exist_ok=True)
    path = folder / f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}.sqlite"
    try:
        lock = FileLock(path.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise UsageError("these folders are already being watched") from None
    with lock, closing(sqlite3.connect(path)) as database:
        try:
            if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                raise SetupError(f"{path}: written by a newer Prephrase; upgrade, or delete it")
            database.executescript(_SCHEMA)
        except sqlite3.OperationalError as error:  # The disk is full; the file is sound.
            raise SetupError(f"{path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise SetupError(f"{path}: {error}; delete it to process all files afresh") from None
        yield Ledger(database)
