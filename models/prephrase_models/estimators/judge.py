"""What estimators share that read a source and one translation together."""

import threading
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
import torch

from prephrase.roles import Bitext, CandidateSet, ErrorSpan
from prephrase.segment import Span
from prephrase_models.devices import CPU, Batches, Device, is_out_of_memory, warn_of_cpu
from prephrase_models.memo import BatchMemo

Pair = tuple[str, str]  # A source and a translation.

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 8192
_REMEMBERED_PAIRS = 20_000
_BREAKS = [regex.compile(pattern) for pattern in (r"[.!?]\s+|[。！？]|\n", r"\s+")]


class Verdict(NamedTuple):
    score: float
    errors: Sequence[ErrorSpan] = ()


def _parts(text: str, count: int) -> list[Span]:
    """Nearly equal parts, cut between sentences where a break is near, or else between words."""
    breaks = [[found.end() for found in pattern.finditer(text)] for pattern in _BREAKS]

    def cut(even: int) -> int:
        for places in breaks:
            at = bisect_left(places, even)
            near = min(places[max(at - 1, 0) : at + 1], key=lambda p: abs(p - even), default=-1)
            if near >= 0 and abs(near - even) < len(text) / count / 4:
                return near
        return even

    cuts = [cut(number * len(text) // count) for number in range(1, count)]
    return [Span(*ends) for ends in pairwise([0, *cuts, len(text)])]


class Judge:
    """A pair that is too long is judged in parts, so that neither text is ever cut short."""

    window: int  # The most tokens that the model reads.

    def __init__(self, model: Any, device: Device) -> None:
        self._model, self._device = model.eval().to(str(device)), device
        self._batches = Batches(_CPU_BATCH_TOKENS if device == CPU else _GPU_BATCH_TOKENS)
        self._lock = threading.Lock()
        # A search scores its incumbent again and again, and asks for the errors of what it scored.
        self._verdicts = BatchMemo(self._judge, _REMEMBERED_PAIRS)
        self._lengths = BatchMemo(self._count, _REMEMBERED_PAIRS)
        if device != CPU:
            self._judge([("a", "a")])

    def _count(self, pairs: list[Pair]) -> list[int]:
        raise NotImplementedError

    def _forward(self, pairs: list[Pair]) -> list[Verdict]:
        raise NotImplementedError

    def _judge(self, pairs: list[Pair]) -> list[Verdict]:
        def work(batch: list[int]) -> list[Verdict]:
            try:
                with torch.inference_mode():
                    return self._forward([pairs[index] for index in batch])
            except RuntimeError as error:
                if len(batch) > 1 or self._device == CPU or not is_out_of_memory(error):
                    raise
                warn_of_cpu(self._device, error)
            self._model, self._device = self._model.to("cpu").float(), CPU
            return work(batch)

        with self._lock:
            return self._batches.run(self._lengths(pairs), work)

    def _split(self, source: str, translations: Sequence[str]) -> list[list[tuple[Pair, int]]]:
        """Each translation's pairs, with where they start. Rivals are cut into equally many."""
        split = [[((source, text), 0)] for text in translations]
        count = 1
        while True:
            longest = max(self._lengths([pair for row in split for pair, _ in row]), default=0)
            if longest <= self.window:
                return split
            count = max(count + 1, count * longest // self.window)
            sources = [span.of(source) for span in _parts(source, count)]
            split = [
                [
                    ((a, b.of(text)), b.start)
                    for a, b in zip(sources, _parts(text, count), strict=True)
                ]
                for text in translations
            ]

    def _weigh(self, sets: Sequence[tuple[str, Sequence[str]]]) -> list[list[Verdict]]:
        splits = [self._split(*each) for each in sets]
        found = iter(self._verdicts([pair for split in splits for row in split for pair, _ in row]))

        def joined(row: list[tuple[Pair, int]]) -> Verdict:
            verdicts = [next(found) for _ in row]
            weights = [len(source) + 1 for (source, _), _ in row]
            errors = [
                error._replace(span=Span(start + error.span.start, start + error.span.end))
                for (_, start), verdict in zip(row, verdicts, strict=True)
                for error in verdict.errors
            ]
            return Verdict(float(np.average([v.score for v in verdicts], weights=weights)), errors)

        return [[joined(row) for row in split] for split in splits]

    def with_margin(self, margin: float) -> "WithMargin":
        return WithMargin(self, margin)

    def score(self, batch: Sequence[CandidateSet]) -> list[list[float]]:
        weighed = self._weigh([(item.source, item.translations) for item in batch])
        return [[verdict.score for verdict in verdicts] for verdicts in weighed]

    def detect(self, batch: Sequence[Bitext]) -> list[list[ErrorSpan]]:
        weighed = self._weigh([(item.source, [item.translation]) for item in batch])
        return [list(verdict.errors) for (verdict,) in weighed]


class WithMargin:
    """One loaded model serves every calibration of it."""

    def __init__(self, judge: Judge, margin: float) -> None:
        self._judge, self.margin = judge, margin

    def score(self, batch: Sequence[CandidateSet]) -> list[list[float]]:
        return self._judge.score(batch)
