"""What every file format offers to a job."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from prephrase.errors import UsageError
from prephrase.languages import LanguagePair, language_of, standard_tag
from prephrase.segment import Segment


class Reading(NamedTuple):
    """How to read a file. The languages are used where the file states none."""

    source_language: str | None = None
    target_language: str | None = None
    retranslate: bool = False


class Unit(NamedTuple):
    """A segment that needs a translation. The job adds its neighbours."""

    id: str  # For people to find it by; need not be unique.
    source: Segment
    languages: LanguagePair


class Pair(NamedTuple):
    """A segment that is translated already. Matching codes have the same id on both sides."""

    source: Segment
    reference: Segment
    languages: LanguagePair


class Document(Protocol):
    @property
    def units(self) -> Sequence[Unit]:
        """The segments to fill, in file order."""

    @property
    def kept(self) -> int:
        """How many other segments stay as they are: locked, confirmed or translated."""

    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        """The file with one translation a unit, marked as unreviewed MT. None skips a unit."""

    def preedited(self, sources: Sequence[Segment | None]) -> bytes:
        """The file with one edited source a unit, and the originals in notes. None skips a unit."""


@lru_cache(maxsize=64)
def languages_of(source: str | None, target: str | None, reading: Reading) -> LanguagePair:
    """Take the languages that a file states, else those of the flags."""
    source = language_of(tag_of(source), reading.source_language, "source")
    target = tag_of(target)
    if target == source:
        target = None  # Templates, such as Xcode's, repeat the source language here.
    return LanguagePair(source, language_of(target, reading.target_language, "target"))


def tag_of(code: str | None) -> str | None:
    """The standard form of a file's language code. None for a filler such as `LANGUAGE`."""
    try:
        tag = standard_tag(code) if code else None
    except UsageError:
        return None
    return None if tag == "und" or (tag or "").startswith("x-") else tag
