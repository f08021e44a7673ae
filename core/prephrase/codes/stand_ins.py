"""The words that an engine sees in place of placeholders.

A count travels as a number, since "X1 files" comes back as a compound and "25 files" as a plural.
Anything else travels as X1, X2 and so on, which engines copy as they would a product name.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from prephrase.codes.flat import Part
from prephrase.segment import Span

_EXACT = re.compile(r"X?[0-9]+")
# With another case, script or width, or spaced out.
_MANGLED = re.compile(r"((?<![A-Za-z])[XxХхΧχＸｘ][ _-]?)?(\d+)")
# These take the same plural form in most languages, and are too short for a separator.
_NUMBERS = [str(number) for number in range(25, 1000, 11) if number % 10 > 4 and number % 100 > 20]


class StandIn(NamedTuple):
    word: str
    parts: list[Part]  # The placeholder itself.
    is_ordered: bool
    glued_before: str  # A word that touches the placeholder; the engine sees a space between.
    glued_after: str


class StandInWords:
    """Hands out words that could not be taken for anything in the text."""

    def __init__(self, text: str) -> None:
        taken = {word for word, _ in (*_exact(text), *_mangled(text))}
        self._names = (word for number in count(1) if (word := f"X{number}") not in taken)
        self._numbers = (word for word in _NUMBERS if word not in taken)

    def take(self, is_number: bool) -> str:
        return (next(self._numbers, "") if is_number else "") or next(self._names)


def locate(stand_ins: Sequence[StandIn], text: str) -> dict[str, list[Span]]:
    """Find every occurrence of each word. Mangled forms count only if the exact one is absent."""
    found: dict[str, list[Span]] = {stand_in.word: [] for stand_in in stand_ins}
    for word, span in _exact(text) if found else ():
        if word in found:
            found[word].append(span)
    if absent := {word for word, spans in found.items() if not spans}:
        used = {at for spans in found.values() for span in spans for at in range(*span)}
        for word, span in _mangled(text):
            if word in absent and used.isdisjoint(range(*span)):
                found[word].append(span)
    return found


def look_alikes(source: str, translation: str) -> Iterator[tuple[str, Span]]:
    """Find words shaped like stand-ins that the engine made up, such as X7 for X1."""
    known = {word for word, _ in _exact(source)}
    return ((word, span) for word, span in _exact(translation) if word not in known)


def _exact(text: str) -> Iterator[tuple[str, Span]]:
    return ((match[0], Span(*match.span())) for match in _EXACT.finditer(text))


def _mangled(text: str) -> Iterator[tuple[str, Span]]:
    for match in _MANGLED.finditer(text):
        digits = "".join(str(int(digit)) for digit in match[2])
        yield ("X" if match[1] else "") + digits, Span(*match.span())
