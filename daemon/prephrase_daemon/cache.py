"""Results and engines' replies on disk. No fault in the cache ever stops a translation."""

import hashlib
import json
import logging
import time
import zlib
from collections.abc import Callable, Sequence
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple, TypeVar

from prephrase.options import DEFAULT_CACHE_MEGABYTES
from prephrase_daemon.database import STORAGE_ERRORS, Database
from prephrase_proto.home import home

T = TypeVar("T")

FORMAT_VERSION = 1
_SCHEMA = """
create table if not exists entries (
    key blob primary key, kind integer, hour integer, checksum integer, value blob
);
create index if not exists by_use on entries (hour);
create table if not exists settings (name text primary key, value integer)
"""
_EVICTED_AT_ONCE = 200

_log = logging.getLogger(__name__)


class Kind(IntEnum):
    REPLY = 1
    RESULT = 2


class Entry(NamedTuple):
    key: bytes
    kind: Kind
    value: bytes


class Contents(NamedTuple):
    replies: int
    results: int
    size: int  # In bytes.


def digest(*parts: object) -> bytes:
    """Of strings, numbers and sequences. JSON, unlike repr, stays the same across upgrades."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:20]


def _hour() -> int:
    return int(time.time() // 3600)


def _size(connection: Connection) -> int:
    query = """
        select (page_count - freelist_count) * page_size
        from pragma_page_count, pragma_freelist_count, pragma_page_size
    """
    return int(connection.execute(query).fetchone()[0])


class Cache:
    """Every method blocks, so none may be called on the event loop."""

    def __init__(self) -> None:
        self.database = Database(home() / "cache.sqlite", FORMAT_VERSION, _SCHEMA)
        self._megabytes: int | None = None
        self._is_failing = False

    def _try(self, work: Callable[[Connection], T]) -> T | None:
        try:
            return self.database.run(work)
        except STORAGE_ERRORS as error:
            if not self._is_failing:
                _log.warning("going on without the cache: %s", type(error).__name__)
            self._is_failing = True
            return None

    def read(self, keys: Sequence[bytes]) -> list[bytes | None]:
        def select(connection: Connection) -> list[tuple[bytes, int, int, bytes]]:
            query = "select key, hour, checksum, cast(value as blob) from entries where key = ?"
            return [row for key in keys for row in connection.execute(query, (key,))]

        rows = self._try(select) or []
        now = _hour()
        if touched := [(now, key) for key, hour, *_ in rows if hour != now]:
            self._try(lambda c: c.executemany("update entries set hour = ? where key = ?", touched))
        # SQLite notices damage to its own structure, but not to the values.
        found = {
            key: value for key, _, crc, value in rows if zlib.crc32(key + (value or b"")) == crc
        }
        return [found.get(key) for key in keys]

    def write(self, entries: Sequence[Entry]) -> list[None]:
        rows = [
            (key, kind, _hour(), zlib.crc32(key + value), value) for key, kind, value in entries
        ]

        def insert(connection: Connection) -> None:
            connection.executemany("insert or replace into entries values (?, ?, ?, ?, ?)", rows)
            self._evict(connection)

        if rows:
            self._try(insert)
        return [None] * len(entries)

    def limit_to(self, megabytes: int) -> None:
        def store(connection: Connection) -> None:
            connection.execute("insert or replace into settings values ('limit', ?)", (megabytes,))
            self._evict(connection)

        if megabytes != self._megabytes:
            self._megabytes = megabytes
            self._try(store)

    def _evict(self, connection: Connection) -> None:
        """Drop what was used longest ago."""
        stored = connection.execute("select value from settings where name = 'limit'").fetchone()
        limit = (self._megabytes or (stored[0] if stored else DEFAULT_CACHE_MEGABYTES)) * 1_000_000
        oldest = f"select rowid from entries order by hour, rowid limit {_EVICTED_AT_ONCE}"
        while _size(connection) > limit:
            if not connection.execute(f"delete from entries where rowid in ({oldest})").rowcount:
                break

    def contents(self) -> Contents:
        def count(connection: Connection) -> Contents:
            kinds = dict(connection.execute("select kind, count(*) from entries group by kind"))
            return Contents(kinds.get(Kind.REPLY, 0), kinds.get(Kind.RESULT, 0), _size(connection))

        return self.database.run(count)

    def clear(self) -> None:
        """Leave none of the text on disk, not even in the journal or a damaged copy."""
        self.database.run(lambda connection: connection.execute("delete from entries"))
        self.database.run(lambda c: c.execute("pragma wal_checkpoint(truncate)").fetchall())
        self.database.aside.unlink(missing_ok=True)
