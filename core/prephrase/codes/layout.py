"""Cut a segment into the pieces that are translated and the frame that stays as it is."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prephrase.codes.flat import PAIRED_CODE, FlatText, Part
from prephrase.codes.icu import find_blocks
from prephrase.codes.marks import MAY_HOLD_MARKUP, Mark, Role, between, find_marks
from prephrase.codes.masking import mask, partners_of
from prephrase.codes.piece import Piece
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase.text import has_words, trimmed

# Aligning costs the square of a piece's length, so longer text with codes is cut.
MAX_PIECE_CHARACTERS = 2_000

_TAGS = (Role.OPEN, Role.CLOSE, Role.STANDALONE)
_CUTS = (re.compile(r"(?s).*(?:[.!?]\s|[。！？])"), re.compile(r"(?s).*\s"))

Frame = list[Part | int]  # A number is the index of a piece.


class Layout(NamedTuple):
    pieces: Sequence[Piece]
    frame: Frame
    blocks: dict[str, Frame]  # ICU blocks, by the id of the code that stands for each.

    def assemble(self, finished: Sequence[Segment]) -> Segment:
        """Join one finished segment for each piece with all that was held back."""
        if self.frame == [0] and not self.blocks:
            return finished[0]
        return Segment.from_parts(self._fill(self.frame, finished))

    def _fill(self, frame: Frame, finished: Sequence[Segment]) -> Iterator[Part]:
        for item in frame:
            for part in finished[item].parts() if isinstance(item, int) else [item]:
                if isinstance(part, Code) and part.id in self.blocks:
                    yield from self._fill(self.blocks[part.id], finished)
                else:
                    yield part


def take_apart(segment: Segment) -> Layout:
    text = segment.text
    if not segment.codes and not MAY_HOLD_MARKUP.search(text):
        if not has_words(text):
            return Layout((), [text], {})
        inside = text.strip()
        if len(inside) == len(text):
            return Layout((Piece(text),), [0], {})
        start = text.index(inside)
        return Layout((Piece(inside),), [text[:start], 0, text[start + len(inside) :]], {})

    outer, blocks = _lift_blocks(FlatText.of(segment))
    pieces: list[Piece] = []
    frame = _frame(outer, pieces)
    return Layout(pieces, frame, {name: _frame(block, pieces) for name, block in blocks.items()})


def _lift_blocks(flat: FlatText) -> tuple[FlatText, dict[str, FlatText]]:
    """Turn each ICU block into a placeholder, so that the sentence around it stays whole."""
    parts: list[Part] = []
    blocks: dict[str, FlatText] = {}
    position = 0
    for block in find_blocks(flat.text):
        inside = Segment.from_parts(flat.parts(*block.span))
        opened = {code.id for code in inside.codes if code.kind == CodeKind.OPEN}
        if opened == {code.id for code in inside.codes if code.kind == CodeKind.CLOSE}:
            name = f"{PAIRED_CODE}{len(blocks)}"
            blocks[name] = FlatText.of(inside)
            parts += [*flat.parts(position, block.span.start), Code(CodeKind.PLACEHOLDER, name)]
            position = block.span.end
    if not blocks:
        return flat, blocks
    return FlatText.of(Segment.from_parts(parts + flat.parts(position, len(flat.text)))), blocks


def _frame(flat: FlatText, pieces: list[Piece]) -> Frame:
    """Add the pieces of a text to `pieces`, and return what lies around them."""
    frame: Frame = []
    position = 0
    for run, marks in _runs(flat.text, find_marks(flat)):
        span, marks = _without_edges(flat.text, run, marks)
        if any(map(has_words, between(flat.text, span, marks))):
            frame += [*flat.parts(position, span.start), len(pieces)]
            position = span.end
            source, masks = mask(flat, span, marks)
            pieces.append(Piece(source.text, source.codes, masks))
    return [*frame, *flat.parts(position, len(flat.text))]


def _runs(text: str, marks: list[Mark]) -> Iterator[tuple[Span, list[Mark]]]:
    """Split at breaks, and wherever a run with marks grows too long."""
    start = 0
    inside: list[Mark] = []
    for mark in [*marks, Mark(Role.BREAK, len(text), len(text))]:
        while mark.start - start > MAX_PIECE_CHARACTERS and (inside or mark.role != Role.BREAK):
            cut = _cut(text, start, inside)
            yield Span(start, cut), [earlier for earlier in inside if earlier.start < cut]
            start, inside = cut, [earlier for earlier in inside if earlier.start >= cut]
        if mark.role == Role.BREAK:
            yield Span(start, mark.start), inside
            start, inside = mark.end, []
        else:
            inside.append(mark)


def _cut(text: str, start: int, marks: list[Mark]) -> int:
    """Choose the last sentence end within the limit, else the last space, outside any mark."""
    limit = start + MAX_PIECE_CHARACTERS
    matches = (pattern.match(text, start + MAX_PIECE_CHARACTERS // 4, limit) for pattern in _CUTS)
    cut = next((match.end() for match in matches if match), limit)
    return next((mark.end for mark in marks if mark.start < cut < mark.end), cut)


def _without_edges(text: str, run: Span, marks: list[Mark]) -> tuple[Span, list[Mark]]:
    """Drop whitespace and tags from both ends, except halves of pairs around only some words."""
    first, position = 0, run.start
    while first < len(marks) and _is_edge(marks[first], text[position : marks[first].start]):
        position = marks[first].end
        first += 1
    last, position = len(marks), run.end
    while last > first and _is_tail(marks[last - 1], text, position):
        last -= 1
        position = marks[last].start

    partners = partners_of(marks)
    inner = [index for index, partner in partners.items() if first <= partner < last]
    first, last = min([first, *inner]), max([last, *(index + 1 for index in inner)])
    start = marks[first - 1].end if first else run.start
    end = marks[last].start if last < len(marks) else run.end
    return trimmed(text, Span(start, end)), marks[first:last]


def _is_tail(mark: Mark, text: str, end: int) -> bool:
    """The value in "Cannot open it: %s" is no part of the sentence, and would be moved into it."""
    outside = text[mark.end : end]
    is_value = mark.role == Role.PLACEHOLDER and text.endswith(": ", 0, mark.start)
    return _is_edge(mark, outside) or (is_value and not outside.strip())


def _is_edge(mark: Mark, outside: str) -> bool:
    return mark.role in _TAGS and not outside.strip()
