"""The words that an engine sees in place of placeholders."""

import re
from itertools import count
from typing import NamedTuple

from prephrase.codes.flat import Part
from prephrase.segment import Span


class StandIn(NamedTuple):
    word: str
    parts: list[Part]  # The placeholder itself.
    is_ordered: bool
    glued_before: str  # A word that touches the placeholder; the engine sees a space between.
    glued_after: str

    def find(self, text: str) -> list[Span]:
        """Find the word, also where an engine changed its case or script or spaced it out."""
        digits = " ?".join(f"[{d}{chr(ord(d) + 0xFEE0)}]" for d in self.word if d.isdigit())
        pattern = rf"(?i)[XХΧＸ] ?{digits} ?[XХΧＸ]"
        return [Span(*match.span()) for match in re.finditer(pattern, text)]


class StandInWords:
    """Hands out words that the text does not already hold."""

    def __init__(self, text: str) -> None:
        self._names = (
            word
            for number in count(1)
            if not StandIn(word := f"X{number}X", [], False, "", "").find(text)
        )

    def take(self, is_number: bool, following: str) -> str:
        return next(self._names)
