"""Score the places in a translation where a code could go.

Each score is a weighted sum of simple cues. `benchmarks/codes.py fit` finds the weights.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from prephrase.codes.matching import Matching, Weights
from prephrase.segment import Span

Scores = NDArray[np.float64]
Cues = dict[str, NDArray[np.generic]]  # Each has a value for every target token or gap.

CUE_WEIGHTS: dict[str, float] = {
    "after capital": -0.02,
    "before short word": -0.04,
    "beyond inside": -2.0,
    "beyond matches": 2.0,
    "capital": 2.0,
    "coverage": 0.7,
    "edge inside": 1.68,
    "edge matches": 1.43,
    "edge outside": -0.93,
    "edge same": -0.26,
    "ends on comma": -2.0,
    "ends on hyphen": -1.0,
    "ends on punctuation": -1.0,
    "ends on short word": -2.0,
    "gap after same": 1.26,
    "gap before same": 0.23,
    "gap follows": 1.46,
    "gap order": 0.79,
    "gap precedes": 1.2,
    "gap splits word": -0.2,
    "han": -0.14,
    "leaves label": -3.0,
    "new punctuation": -1.8,
    "outside": -0.85,
    "share": 1.84,
    "short word": 0.43,
    "splits script": -2.0,
    "splits word": -2.0,
    "starts with kana": -1.0,
    "takes label": 6.0,
    "token": -0.68,
}

_SCRIPTS = [
    ("han", regex.compile(r"\p{Han}")),
    ("kana", regex.compile(r"\p{Hiragana}")),
    ("katakana", regex.compile(r"[\p{Katakana}ー]")),
    ("word", regex.compile(r"\w")),
    ("label", regex.compile(r"[\[\]「」『』【】]")),
    ("quote", regex.compile(r"[\p{Pi}\p{Pf}\"„]")),
    ("bracket", regex.compile(r"[\p{Ps}\p{Pe}]")),
    ("stop", regex.compile(r"[.!?。！？]")),
]
_WORDS = ("han", "kana", "katakana", "word")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]")


def _class_of(token: str) -> str:
    if token in "'’":
        return "other"
    return next((name for name, pattern in _SCRIPTS if pattern.match(token)), "other")


class _Side:
    """What the tokens of one text look like. Each array has a blank entry at both ends."""

    def __init__(self, tokens: Sequence[str], spans: Sequence[Span]) -> None:
        self.tokens = np.array(["", *(token.casefold()[:40] for token in tokens), ""])
        self.classes = np.array(["stop", *map(_class_of, tokens), "stop"])
        self.is_word = np.isin(self.classes, _WORDS)
        self.is_capital = np.array([False, *(token[0].isupper() for token in tokens), False])
        self.is_lower = np.array([False, *(token[-1].islower() for token in tokens), False])
        self.opens = np.array([False, *(bool(_OPENING.match(token)) for token in tokens), False])
        self.is_short = np.array([False, *(len(t) < 4 and t.islower() for t in tokens), False])
        self.is_glued = np.array([False, *(a.end == b.start for a, b in pairwise(spans)), False])
        joins = self.is_word | np.isin(self.tokens, list("-‑'’_"))
        spaced = (self.classes == "word") | (joins & ~self.is_word)
        is_seam = self.is_word[:-1] & self.is_capital[1:]  # As in ShowDetails.
        self.is_in_word = self.is_glued & spaced[:-1] & spaced[1:] & ~(is_seam & self.is_lower[:-1])


class Scorer:
    def __init__(self, matching: Matching, weights: Weights) -> None:
        self._source = _Side(matching.tokens.source, matching.source_spans)
        self._target = _Side(matching.tokens.target, matching.target_spans)
        self._weights = np.pad(weights.astype(np.float64), 1)
        self._weights[0, 0] = self._weights[-1, -1] = 0.5
        sharp = self._weights**3 + 1e-12
        self._of_target = sharp / sharp.sum(axis=0)
        self._of_source = sharp / sharp.sum(axis=1, keepdims=True)
        self._best_above = np.maximum.accumulate(self._weights)
        self._best_below = np.maximum.accumulate(self._weights[::-1])[::-1]

    def span_scores(self, tokens: Span) -> tuple[Scores, Scores]:
        """Score each target token as a pair's first and as its last; a span scores their sum."""
        starts, ends = self.span_cues(tokens)
        return _weigh(starts), _weigh(ends)

    def gap_scores(self, at: int) -> Scores:
        """Score each gap as the place of a standalone code that precedes source token `at`."""
        return _weigh(self.gap_cues(at))

    def span_cues(self, tokens: Span) -> tuple[Cues, Cues]:
        first, last = tokens
        rows = slice(first + 1, last + 1)
        inside = self._weights[rows].max(axis=0)
        outside = np.maximum(self._best_above[first], self._best_below[last + 1])
        share = self._of_target[rows].sum(axis=0)
        each_token = {
            "token": np.ones_like(inside),
            "outside": outside,
            "share": share,
            "coverage": self._of_source[rows].mean(axis=0),
            "han": self._target.classes == "han",
            "short word": self._target.is_short,
        }
        if self._source.is_word[rows].all():
            each_token["new punctuation"] = ~self._target.is_word
        starts = self._edge_cues(first + 1, -1, inside, outside)
        ends = self._edge_cues(last, 1, inside, outside)
        for name, values in each_token.items():
            totals = np.cumsum(values, dtype=np.float64)
            starts[name], ends[name] = -totals[:-2], totals[1:-1]
        return starts, ends

    def _edge_cues(self, edge: int, step: int, inside: Scores, outside: Scores) -> Cues:
        """Describe each target token as the one at a pair's edge; `step` leads out of the pair."""
        source, target = self._source, self._target
        here = np.arange(1, len(target.tokens) - 1)
        beyond = here + step
        gap, source_gap = np.minimum(here, beyond), min(edge, edge + step)
        inner, outer = target.classes[here], target.classes[beyond]
        is_bare = source.is_word[edge] and source.classes[edge + step] not in ("label", "quote")
        faces_in = target.opens == (step < 0)
        capital = source.is_capital[edge] & (step < 0)
        return {
            "edge inside": inside[here],
            "edge outside": outside[here],
            "edge matches": self._weights[edge, here],
            "beyond inside": inside[beyond],
            "beyond matches": self._weights[edge + step, beyond],
            "edge same": target.tokens[here] == source.tokens[edge],
            "splits word": target.is_in_word[gap] & ~source.is_in_word[source_gap],
            "ends on comma": np.isin(target.tokens[here], list(",;、，")) & source.is_word[edge],
            "ends on hyphen": target.tokens[here] == "-",
            "splits script": (inner == outer) & np.isin(inner, _WORDS[:3]),
            "ends on punctuation": ~target.is_word[here] & source.is_word[edge],
            "ends on short word": target.is_short[here] & ~source.is_short[edge],
            "before short word": target.is_short[beyond],
            "takes label": (inner == "label") & faces_in[here] & is_bare,
            "leaves label": (outer == "label") & faces_in[beyond] & is_bare,
            "starts with kana": (inner == "kana") & (step < 0),
            "capital": target.is_capital[here] & capital,
            "after capital": target.is_capital[beyond] & capital,
        }

    def gap_cues(self, at: int) -> Cues:
        source, target = self._source, self._target
        before = self._of_target[: at + 1].sum(axis=0)
        return {
            "gap order": np.cumsum(2 * before - 1)[:-1],
            "gap follows": self._weights[at, :-1],
            "gap precedes": self._weights[at + 1, 1:],
            "gap splits word": target.is_in_word & ~source.is_in_word[at],
            "gap after same": target.tokens[:-1] == source.tokens[at],
            "gap before same": target.tokens[1:] == source.tokens[at + 1],
        }


def _weigh(cues: Cues) -> Scores:
    weights = np.array([CUE_WEIGHTS[name] for name in cues])
    scores: Scores = weights @ np.array(list(cues.values()), dtype=np.float64)
    return scores
