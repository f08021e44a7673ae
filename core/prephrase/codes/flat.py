"""A segment as one string, so that patterns can match across its codes."""

from bisect import bisect_left
from typing import NamedTuple

from prephrase.segment import Code, CodeKind, Segment

Part = str | Code

LONE_CODE = "\ufffc"
PAIRED_CODE = "\ufffb"


class FlatText(NamedTuple):
    """Each code takes up one character. Its position, not the character, identifies it."""

    text: str
    positions: list[int]
    codes: tuple[Code, ...]

    @staticmethod
    def of(segment: Segment) -> "FlatText":
        text = "".join(
            part
            if isinstance(part, str)
            else (PAIRED_CODE if part.kind in (CodeKind.OPEN, CodeKind.CLOSE) else LONE_CODE)
            for part in segment.parts()
        )
        positions = [code.offset + index for index, code in enumerate(segment.codes)]
        return FlatText(text, positions, segment.codes)

    def parts(self, start: int, end: int) -> list[Part]:
        """Give a range back as the text and codes that it came from."""
        parts: list[Part] = []
        for index in range(bisect_left(self.positions, start), bisect_left(self.positions, end)):
            parts += [self.text[start : self.positions[index]], self.codes[index]]
            start = self.positions[index] + 1
        return [part for part in (*parts, self.text[start:end]) if part]
