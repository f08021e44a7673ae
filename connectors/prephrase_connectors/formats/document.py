"""What every file format offers to a job."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from prephrase.languages import LanguagePair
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


class Document(Protocol):
    @property
    def units(self) -> Sequence[Unit]:
        """The segments to fill, in file order."""

    @property
    def kept(self) -> int:
        """How many other segments stay as they are: locked, confirmed or translated."""

    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        """The file with one translation a unit, marked as unreviewed MT. None skips a unit."""
