"""Texts as styled runs, which the page's script turns into elements without parsing any markup."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from prephrase.roles import ErrorSpan
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase.text import token_spans

Run = str | tuple[str, str]  # Text, or text and its styles.

_CODE_LABELS = {CodeKind.OPEN: "{}›", CodeKind.CLOSE: "‹{}"}


def _changes(old: str, new: str) -> list[tuple[Span, Span]]:
    """Pair each run of words that differs with what replaces it. Either may be empty."""
    if old == new:
        return []
    old_spans, new_spans = token_spans(old), token_spans(new)
    matcher = SequenceMatcher(None, [s.of(old) for s in old_spans], [s.of(new) for s in new_spans])

    def characters(spans: list[Span], first: int, last: int) -> Span:
        if first < last:
            return Span(spans[first].start, spans[last - 1].end)
        at = spans[first - 1].end if first else 0
        return Span(at, at)

    return [
        (characters(old_spans, first, last), characters(new_spans, start, end))
        for change, first, last, start, end in matcher.get_opcodes()
        if change != "equal"
    ]


class Painter:
    """Draws the texts of one segment, numbering its codes alike in each."""

    def __init__(self, source: Segment) -> None:
        self._source = source
        self._numbers: dict[str, int] = {}
        for code in source.codes:
            self._label(code)

    def source(self, edited: Segment) -> list[Run]:
        """Show the source with the edit as deletions and insertions."""
        changes = _changes(self._source.text, edited.text)
        return self._runs(
            self._source,
            [(old, "del") for old, _ in changes],
            [(old.end, new.of(edited.text)) for old, new in changes if new.start < new.end],
        )

    def translation(self, text: Segment, other: Segment, errors: Sequence[ErrorSpan]) -> list[Run]:
        """Show a translation with its errors, and the words that the other one lacks."""
        styles = [(own, "differs") for own, _ in _changes(text.text, other.text)]
        return self._runs(text, [*styles, *((e.span, e.severity.name.lower()) for e in errors)], [])

    def _label(self, code: Code) -> str:
        number = self._numbers.setdefault(code.id, len(self._numbers) + 1)
        return _CODE_LABELS.get(code.kind, "{}").format(number)

    def _runs(
        self,
        segment: Segment,
        styles: Iterable[tuple[Span, str]],
        insertions: Iterable[tuple[int, str]],
    ) -> list[Run]:
        points: defaultdict[int, list[Run]] = defaultdict(list)
        for offset, words in insertions:
            points[offset].append((words, "ins"))
        for code in segment.codes:
            points[code.offset].append((self._label(code), "code"))
        steps: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        for span, style in styles:
            steps[span.start].append((style, 1))
            steps[span.end].append((style, -1))

        length = len(segment.text)
        depths: defaultdict[str, int] = defaultdict(int)
        runs: list[Run] = []
        for start, end in pairwise([*sorted({0, length, *points, *steps}), length]):
            runs += points.get(start, ())
            for style, step in steps.get(start, ()):
                depths[style] += step
            active = " ".join(style for style, depth in depths.items() if depth)
            if words := segment.text[start:end]:
                runs.append((words, active) if active else words)
        return runs
