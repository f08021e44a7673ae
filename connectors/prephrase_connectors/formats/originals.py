"""The note in which a pre-edited unit carries its original source.

It has the text for people to read, then a record of the exact markup. The record is Base64, which
tools that wrap, trim or unescape notes leave whole.
"""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from prephrase.errors import InputError

Item = TypeVar("Item")

VERSION = 1
LABEL = "Original source:"
_MARKER = "[prephrase-original"
_NUMBER = re.compile(r"\d+")
_RECORD = re.compile(r"v(\d{1,9}):([A-Za-z0-9+/=]*):([0-9a-f]+)\]")


class Record(NamedTuple):
    number: int  # Among the file's notes, so that a lost one is noticed.
    total: int
    originals: dict[str, str]  # The markup of each edited part of the unit.
    fingerprints: dict[str, str]  # Of each of the unit's source parts, after the edit.
    prefix: str = ""  # Of the format's XML namespace in that markup.


def fingerprint(text: str) -> str:
    """Whitespace does not count, because tools indent and wrap."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]


def write_note(readable: str, record: Record) -> str:
    payload = base64.b64encode(json.dumps(record, ensure_ascii=False).encode()).decode()
    line = " ".join(readable.split())
    return f"{LABEL} {line} {_MARKER} v{VERSION}:{payload}:{fingerprint(payload)}]"


def is_note(text: str) -> bool:
    return _MARKER in text


def read_note(text: str) -> Record:
    found = _RECORD.match("".join(text.rpartition(_MARKER)[2].split()))
    if found and int(found[1]) != VERSION:
        raise InputError("another version of Prephrase pre-edited this file; restore it with that")
    try:
        if found and fingerprint(found[2]) == found[3]:
            record = Record(*json.loads(base64.b64decode(found[2])))
            texts = [*record.originals.values(), *record.fingerprints.values(), record.prefix]
            if (
                all(isinstance(text, str) for text in texts)
                and record.originals.keys() <= record.fingerprints.keys()
                and 0 < record.number <= record.total
            ):
                return record
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError("the note with the original source is damaged")


def check_complete(records: Sequence[Record]) -> None:
    if not records:
        raise InputError(
            "holds no original sources: either none was edited, or a tool dropped the notes "
            "(then name the client's file with --original)"
        )
    lost = max(record.total for record in records) - len({record.number for record in records})
    if lost:
        raise InputError(
            f"{lost} of the notes with original sources are gone; "
            "name the client's file with --original"
        )


def already_preedited() -> InputError:
    return InputError("the file is pre-edited already; restore it first")


def without_note(text: str) -> str:
    """What else a note holds, before Prephrase's part and after it."""
    head, _, record = text.rpartition(_MARKER)
    return f"{head.partition(LABEL)[0].strip()} {record.partition(']')[2].strip()}".strip()


def side_by_side(units: Iterable[Item], old_units: Iterable[Item]) -> Iterator[tuple[Item, Item]]:
    for unit, old in zip_longest(units, old_units):
        if unit is None or old is None:
            raise InputError("the original file has a different number of units")
        yield unit, old


class Likeness:
    """Checks that one file's sources can be edits of another's."""

    def __init__(self) -> None:
        self._words = self._shared = 0

    def add(self, original: str, edited: str) -> None:
        from prephrase.text import tokens  # Slow to load, and only `restore` needs it.

        if sorted(_NUMBER.findall(original)) != sorted(_NUMBER.findall(edited)):
            raise mismatch()  # An edit never changes a number.
        words = Counter(tokens(original.lower()))
        self._words += words.total()
        self._shared += (words & Counter(tokens(edited.lower()))).total()

    def check(self) -> None:
        if self._shared < self._words / 2:
            raise InputError("its sources are too unlike those of the original file")


def mismatch() -> InputError:
    return InputError("this unit does not match the one in the original file")


def check_unchanged(record: Record, fingerprints: dict[str, str]) -> None:
    if not record.fingerprints.items() <= fingerprints.items():
        raise InputError("the source was changed, split or joined after pre-editing")


@contextmanager
def at_line(line: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {line()}: {error}") from None
