"""What XLIFF 1, XLIFF 2 and TMX each tell the shared XML layer about a unit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Protocol

from prephrase.languages import LanguagePair
from prephrase_connectors.formats.document import Reading
from prephrase_connectors.formats.inline import TRANSLATE, Annotations, Content
from prephrase_connectors.formats.xml_node import (
    Edits,
    Node,
    Place,
    attributes_of,
    prefix_of,
    with_attributes,
)
from prephrase_connectors.formats.xml_text import XmlText

# Stands for the engine's name, which is not known until the file is filled. XML never holds it.
ENGINE = b"\0"


class Status(IntEnum):
    """What a file says of a segment. Of several markers, the highest counts."""

    UNMARKED = 0
    UNTRANSLATED = 1
    MACHINE = 2
    CONFIRMED = 3
    LOCKED = 4


@dataclass(slots=True)
class Entry:
    """One segment of a unit."""

    id: str
    source: Node
    target: Node | None
    status: Status
    max_length: int | None = None
    annotations: Annotations = TRANSLATE


class Slot(NamedTuple):
    """Where a translation goes, between which tags, and what else changes with it."""

    place: Place
    before: bytes
    after: bytes
    content: Content
    also: tuple[Edits, ...] = ()  # The segments of a unit or file may share these.


class XmlUnit(Protocol):
    node: Node

    @property
    def entries(self) -> list[Entry]: ...

    def languages(self) -> LanguagePair: ...

    def slots(self, chosen: Sequence[tuple[Entry, Content]]) -> list[Slot]:
        """A slot for each of the entries that need a translation."""

    def sources(self) -> dict[str, Node]:
        """The elements that hold source text, under names that outlast saving in another tool."""

    def with_sources(self, edits: Edits) -> Edits:
        """Complete the edits of the entries' sources."""

    def with_note(self, text: bytes) -> Edits: ...


UnitReader = Callable[[XmlText, Reading], Iterator[XmlUnit]]


def after(node: Node, rank: int = 0) -> Place:
    end = node.end()
    return end, end, rank


def before(node: Node) -> Place:
    """The place before an element's indent."""
    start = node.start - len(node.indent())
    return start, start, 0


def target_tags(
    source: Node, target: Node | None, attributes: dict[bytes, bytes | None]
) -> tuple[bytes, bytes]:
    """A target's tags. A new one follows its source, and treats whitespace as that does."""
    if target:
        return target.emptied(source.declarations() | attributes)
    return _new_tags(source.indent(), source.start_tag(), tuple(attributes.items()))


@lru_cache(maxsize=256)
def _new_tags(
    indent: bytes, source_tag: bytes, attributes: tuple[tuple[bytes, bytes | None], ...]
) -> tuple[bytes, bytes]:
    name = prefix_of(source_tag) + b"target"
    copied = attributes_of(source_tag, b"xmlns", b"xml:space")
    return indent + with_attributes(b"<%b>" % name, copied | dict(attributes)), b"</%b>" % name


def positive_number(value: str | None) -> int | None:
    return int(value) or None if value and value.isdecimal() and len(value) < 10 else None


def shares(limit: int | None, sources: Sequence[Node]) -> list[int | None]:
    """Divide a unit's length limit among its segments, in proportion to their lengths."""
    if limit is None or len(sources) == 1:
        return [limit] * len(sources)
    lengths = [len(source.text()) for source in sources]
    total = max(sum(lengths), 1)
    return [max(limit * length // total, 1) for length in lengths]
