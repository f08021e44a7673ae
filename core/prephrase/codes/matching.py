"""What can be told about a source and its translation without a model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from prephrase.codes.stand_ins import StandIn, locate
from prephrase.codes.structure import Node, tree_of
from prephrase.roles import TokenPair
from prephrase.segment import Segment, Span
from prephrase.text import token_spans

Weights = NDArray[np.float32]  # Source tokens by target tokens.

_SEAM = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?=_)|(?<=_)|(?<=\p{Ll}{3})(?=\d)")
_LABELS = {"[": "]", "「": "」", "『": "』", "【": "】"}


class Matching:
    """Both texts as tokens, and the codes whose place is plain to see."""

    def __init__(self, source: Segment, text: str, stand_ins: Sequence[StandIn]) -> None:
        tree = tree_of(source)
        assert tree is not None  # Masking pairs only the codes that nest.
        self.source, self.text, self.tree = source, text, tree
        self.whole = {span for spans in locate(stand_ins, text).values() for span in spans}

        words = token_spans(source.text)
        self.source_spans = _split(words, (code.offset for code in source.codes))
        self._starts = [span.start for span in self.source_spans]
        cuts = [*self._cuts_in_words(words), *(edge for span in self.whole for edge in span)]
        self.target_spans = _split(token_spans(text), cuts)
        self.tokens = TokenPair(
            tuple(span.of(source.text) for span in self.source_spans),
            tuple(span.of(text) for span in self.target_spans),
        )
        nodes = tree.descendants()
        self.known = {node.id: span for node in nodes if (span := self._recognise(node))}
        self.needs_model = len(self.known) < len(nodes) and len(self.target_spans) > 1

    def tokens_of(self, node: Node) -> Span:
        start, end = node.span
        return Span(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def has_tokens(self, node: Node) -> bool:
        first, last = self.tokens_of(node)
        return first < last

    def offset_of_gap(self, gap: int, source_offset: int) -> int:
        """Put a standalone code on the same side of a space as it is in the source."""
        if gap == 0:
            return 0
        leads = self.source.text[source_offset - 1 : source_offset].isspace()
        if leads and gap < len(self.target_spans):
            return self.target_spans[gap].start
        return self.target_spans[gap - 1].end

    def weights_by_spelling(self) -> Weights:
        """Match equal tokens, and what lies between them by position. This suits an edit."""
        source, target = ([token.casefold() for token in side] for side in self.tokens)
        weights = np.zeros((len(source), len(target)), dtype=np.float32)
        changes = SequenceMatcher(None, source, target).get_opcodes()
        for change, first, last, start, end in changes:
            if first < last and start < end:
                steps = np.arange(count := max(last - first, end - start))
                rows = first + steps * (last - first) // count
                columns = start + steps * (end - start) // count
                weights[rows, columns] = 1 if change == "equal" else 0.3
        for row, token in enumerate(source):
            if source.count(token) == 1 == target.count(token):  # Perhaps it moved.
                weights[row] = weights[:, target.index(token)] = 0
                weights[row, target.index(token)] = 1
        return weights

    def _cuts_in_words(self, words: list[Span]) -> Iterable[int]:
        """Split `m3` in the translation where codes split it in the source."""
        offsets = sorted({code.offset for code in self.source.codes})
        cuts: dict[str, list[int]] = {}
        for word in words:
            inside = offsets[bisect_left(offsets, word.start + 1) : bisect_left(offsets, word.end)]
            cuts.setdefault(word.of(self.source.text), []).extend(at - word.start for at in inside)
        for span in token_spans(self.text):
            token = span.of(self.text)
            seams = cuts[token] if token in cuts else [at.start() for at in _SEAM.finditer(token)]
            for seam in seams:
                if not any(span.start + seam in range(*whole) for whole in self.whole):
                    yield span.start + seam

    def _recognise(self, node: Node) -> Span | None:
        source, target = self.tokens
        first, last = self.tokens_of(node)
        after = len(source) - last
        same_start = source[:first] == target[:first]
        same_end = after <= len(target) and source[last:] == target[len(target) - after :]
        if first == last:
            if same_start or same_end:
                gap = first if same_start else len(target) - after
                return Span(gap, gap)
            around = self._only_place(source[first - 1 : first + 1])
            return Span(around.start + 1, around.start + 1) if around else None
        if same_start and same_end and first < len(target) - after:
            return Span(first, len(target) - after)
        if not (span := self._only_place(source[first:last])):
            return None
        # Japanese sets the names of controls in brackets, which belong inside the tags.
        opening, closing = target[span.start - 1], target[span.end : span.end + 1]
        if span.start and closing == (_LABELS.get(opening),) and source[first - 1] not in _LABELS:
            return Span(span.start - 1, span.end + 1)
        return span

    def _only_place(self, tokens: tuple[str, ...]) -> Span | None:
        """Find tokens that occur just once on each side."""
        in_source, in_target = (
            [
                start
                for start, token in enumerate(side)
                if token == tokens[0] and side[start : start + len(tokens)] == tokens
            ]
            for side in self.tokens
        )
        if len(in_source) == 1 == len(in_target):
            return Span(in_target[0], in_target[0] + len(tokens))
        return None


def _split(spans: list[Span], offsets: Iterable[int]) -> list[Span]:
    cuts = sorted(set(offsets))
    return [
        Span(*piece)
        for start, end in spans
        for piece in pairwise(
            [start, *cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)], end]
        )
    ]
