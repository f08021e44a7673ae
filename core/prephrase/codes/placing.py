"""Carry a source's codes over to another text, given how well their tokens match."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from prephrase.codes.matching import Matching, Weights
from prephrase.codes.scoring import Scorer, Scores
from prephrase.codes.structure import Node, is_sound
from prephrase.segment import Code, CodeKind, Segment, Span

_CERTAIN = 1e6


class _NoRoomError(Exception):
    """The pairs cannot all have words of their own."""


def place(matching: Matching, weights: Weights, halves: Collection[str]) -> Segment:
    source, text = matching.source, matching.text
    try:
        everything = Span(0, len(matching.target_spans))
        codes = _Placer(matching, weights).children(matching.tree, everything)
        placed = Segment(text, tuple(_never_backwards(list(codes))))
        if is_sound(source, placed, halves):
            return placed
    except _NoRoomError:
        pass
    return _place_in_order(matching)


class _Placer:
    def __init__(self, matching: Matching, weights: Weights) -> None:
        self._matching = matching
        self._scorer = Scorer(matching, weights)
        self._spans = matching.target_spans

    def children(self, parent: Node, room: Span) -> Iterator[Code]:
        """Place the codes directly inside `parent`, within a range of target tokens."""
        matching = self._matching
        pairs = self._choose_spans([n for n in parent.children if matching.has_tokens(n)], room)
        is_free = np.ones(len(self._spans) + 1, dtype=bool)
        for span in pairs.values():
            is_free[span.start + 1 : span.end] = False

        placed: list[tuple[int, bool, int, list[Code]]] = []
        earliest, previous = room.start, None
        for order, node in enumerate(parent.children):
            if node.id in pairs:
                span = pairs[node.id]
                start, end = self._spans[span.start].start, self._spans[span.end - 1].end
                inside = self.children(node, span)
                codes = [
                    Code(CodeKind.OPEN, node.id, start),
                    *(code._replace(offset=min(max(code.offset, start), end)) for code in inside),
                    Code(CodeKind.CLOSE, node.id, end),
                ]
                placed.append((span.start, True, order, codes))
                continue
            at = matching.tokens_of(node).start
            earliest += previous is not None and at > previous
            gaps = [gap for gap in range(min(earliest, room.end), room.end + 1) if is_free[gap]]
            around = matching.tokens_of(parent)
            if at in around:
                earliest = gaps[0] if at == around.start else gaps[-1]
            else:
                scores = self._gap_scores(node)
                earliest = gaps[int(scores[gaps].argmax())]
            previous = at
            offset = matching.offset_of_gap(earliest, node.span.start)
            placed.append((earliest, False, order, list(_empty(node, offset))))
        for *_, codes in sorted(placed, key=lambda item: item[:3]):
            yield from codes

    def _choose_spans(self, pairs: Sequence[Node], room: Span) -> dict[str, Span]:
        """Give each pair its own tokens, the surest pair first."""
        is_free = np.zeros(len(self._spans), dtype=bool)
        is_free[room.start : room.end] = True
        scores = {node.id: self._span_scores(node) for node in pairs}
        best = {node.id: _best_span(*scores[node.id], is_free, self._width(node)) for node in pairs}
        chosen = {}
        for node in sorted(pairs, key=lambda node: -best[node.id][0]):
            span = best[node.id][1]
            if not is_free[span.start : span.end].all():
                span = _best_span(*scores[node.id], is_free, self._width(node))[1]
            is_free[span.start : span.end] = False
            chosen[node.id] = span
        return chosen

    def _width(self, node: Node) -> int:
        inner = [child for child in node.children if self._matching.has_tokens(child)]
        return max(1, sum(map(self._width, inner)))

    def _span_scores(self, node: Node) -> tuple[Scores, Scores]:
        starts, ends = self._scorer.span_scores(self._matching.tokens_of(node))
        if known := self._matching.known.get(node.id):
            starts[known.start] += _CERTAIN
            ends[known.end - 1] += _CERTAIN
        return starts, ends

    def _gap_scores(self, node: Node) -> Scores:
        scores = self._scorer.gap_scores(self._matching.tokens_of(node).start)
        if known := self._matching.known.get(node.id):
            scores[known.start] += _CERTAIN
        return scores


def _best_span(
    starts: Scores, ends: Scores, is_free: NDArray[np.bool_], width: int
) -> tuple[float, Span]:
    """Find the best run of at least `width` free tokens."""
    best = None
    edges = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).tolist()
    for low, high in zip(edges[::2], edges[1::2], strict=True):
        if high - low >= width:
            openings = starts[low : high - width + 1]
            totals = np.maximum.accumulate(openings) + ends[low + width - 1 : high]
            last = int(totals.argmax())
            span = Span(low + int(openings[: last + 1].argmax()), low + last + width)
            if best is None or totals[last] > best[0]:
                best = float(totals[last]), span
    if best is None:
        raise _NoRoomError
    return best


def _empty(node: Node, offset: int) -> Iterator[Code]:
    yield Code(CodeKind.OPEN if node.is_pair else CodeKind.STANDALONE, node.id, offset)
    for child in node.children:
        yield from _empty(child, offset)
    if node.is_pair:
        yield Code(CodeKind.CLOSE, node.id, offset)


def _never_backwards(codes: list[Code]) -> Iterator[Code]:
    offset = 0
    for code in codes:
        offset = max(offset, code.offset)
        yield code._replace(offset=offset)


def _place_in_order(matching: Matching) -> Segment:
    """Spread the codes in source order, splitting words if there are too few to go round."""
    source, text = matching.source, matching.text
    starts = [span.start for span in matching.source_spans]
    stops = sorted({0, len(starts), *(bisect_left(starts, code.offset) for code in source.codes)})
    units = matching.target_spans
    if len(units) < len(stops) - 1:
        units = [piece for span in units for piece in _letters(text, span, matching.whole)]

    gaps = [0]
    for index, (_, stop) in enumerate(pairwise(stops), start=1):
        wanted = max(round(stop * len(units) / len(starts)), gaps[-1] + 1)
        gaps.append(max(min(wanted, len(units) - (len(stops) - 1 - index)), 0))
    codes = []
    for code in source.codes:
        gap = gaps[bisect_right(stops, bisect_left(starts, code.offset)) - 1]
        after_word = code.kind == CodeKind.CLOSE or gap == len(units)
        offset = (units[gap - 1].end if gap else 0) if after_word else units[gap].start
        codes.append(code._replace(offset=offset))
    return Segment(text, tuple(_never_backwards(codes)))


def _letters(text: str, span: Span, whole: Collection[Span]) -> list[Span]:
    if span in whole:
        return [span]
    return [
        Span(*match.span())
        for match in regex.finditer(r"\X", text, pos=span.start, endpos=span.end)
    ]
