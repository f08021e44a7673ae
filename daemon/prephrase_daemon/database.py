"""A private SQLite file that several threads and daemons may use, and that mends itself."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

STORAGE_ERRORS = (sqlite3.Error, OSError)

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_PRAGMAS = ("auto_vacuum = full", "journal_mode = wal", "synchronous = normal", "secure_delete = 1")
_SECONDS_FOR_A_LOCK = 2

_log = logging.getLogger(__name__)


class _OtherFormatError(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_NOTADB


class Database:
    def __init__(self, path: Path, version: int, schema: str) -> None:
        self.path, self._version, self._schema = path, version, schema
        self.aside = path.with_suffix(".damaged")
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` and commit. If the file is damaged, set it aside and run on a new one."""
        with self._lock:
            try:
                return self._attempt(work)
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
                    raise
            _log.warning("%s is damaged or of another format; it is now %s", self.path, self.aside)
            self.close()
            self.path.replace(self.aside)
            for suffix in ("-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            return self._attempt(work)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self.path.exists():
            self.close()  # Someone deleted it, and expects what it held to be forgotten.
            self.path.touch(mode=0o600)  # SQLite gives its side files the same mode.
        with self._connection or self._connect() as connection:
            return work(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, _SECONDS_FOR_A_LOCK, check_same_thread=False)
        try:
            (version,) = connection.execute("pragma user_version").fetchone()
            if version not in (0, self._version):
                raise _OtherFormatError
            for pragma in _PRAGMAS:
                connection.execute(f"pragma {pragma}")
            if not version:
                connection.executescript(f"{self._schema}; pragma user_version = {self._version}")
        except sqlite3.Error:
            connection.close()
            raise
        self._connection = connection
        return connection
