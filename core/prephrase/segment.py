"""The one segment type. Every format, dialect and engine converts to and from it at its edge."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

MAX_SEGMENT_CHARACTERS = 50_000
MAX_SEGMENT_CODES = 5_000


class CodeKind(IntEnum):
    OPEN = 1
    CLOSE = 2
    STANDALONE = 3  # Stands for no words: a line break, a bookmark, half a pair.
    PLACEHOLDER = 4  # Stands for words or a number that are filled in later.


class Code(NamedTuple):
    """An inline code, just before `text[offset]`. Only the two halves of a pair share an id."""

    kind: CodeKind
    id: str
    offset: int = 0


class Span(NamedTuple):
    """A range of code points, end excluded."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Segment(NamedTuple):
    """A source or a translation: plain text, and its inline codes in reading order."""

    text: str
    codes: tuple[Code, ...] = ()
    before: str = ""  # The neighbouring source segments, as context.
    after: str = ""
    max_length: int | None = None  # Of the translation, in characters.

    @staticmethod
    def from_parts(parts: Iterable[str | Code]) -> "Segment":
        """Join runs of text and codes, giving each code its offset."""
        texts: list[str] = []
        codes: list[Code] = []
        length = 0
        for part in parts:
            if isinstance(part, str):
                texts.append(part)
                length += len(part)
            else:
                codes.append(Code(part.kind, part.id, length))
        return Segment("".join(texts), tuple(codes))

    def parts(self) -> Iterator[str | Code]:
        """Yield the non-empty runs of text and the codes, in reading order."""
        position = 0
        for code in self.codes:
            if code.offset > position:
                yield self.text[position : code.offset]
                position = code.offset
            yield code
        if position < len(self.text):
            yield self.text[position:]
