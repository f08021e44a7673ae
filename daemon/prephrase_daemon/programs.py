"""Tells a line that upsets a program from a program that is broken, in few runs of it."""

import time
from collections.abc import Callable
from itertools import count

from prephrase.errors import EngineError, SuspectSegmentError, UnsentError
from prephrase.segment import Segment
from prephrase_models.engines.faults import REST_SECONDS, HungError

_TRIALS = 8  # Segments that must fail, each alone, for an untried program to count as broken.
_STRIDE = 0.618  # Spreads them over the batch, since bad lines come in runs.

_Answers = dict[int, Segment | Exception]  # By place in the batch.
Translate = Callable[[list[Segment]], list[Segment]]


class Program:
    def __init__(self, translate: Translate, *, paid: bool) -> None:
        self._translate, self._paid = translate, paid
        self._proof: Segment | None = None  # A source that it has translated.
        self._trials = count()
        self._rest = (0.0, "")  # Until when, and why.

    def answer(self, batch: list[Segment]) -> list[Segment | Exception]:
        until, cause = self._rest
        if time.monotonic() < until:
            return [UnsentError(cause)] * len(batch)
        if self._paid:  # It may have paid before it failed, so nothing is run twice.
            try:
                return [*self._translate(batch)]
            except SuspectSegmentError as error:
                return [self._give_up(error)] * len(batch)
        answers: _Answers = {}
        try:
            self._try_singly(batch, answers)
            if rest := [index for index in range(len(batch)) if index not in answers]:
                self._run(batch, rest, answers, check=len(rest) > 1)
        except EngineError as error:
            failure = self._give_up(error) if isinstance(error, SuspectSegmentError) else error
            return [answers.get(index, failure) for index in range(len(batch))]
        return [answers[index] for index in range(len(batch))]

    def _give_up(self, error: SuspectSegmentError) -> EngineError:
        self._proof = None
        if isinstance(error, HungError):  # Or each batch of a file would wait for it in turn.
            self._rest = (time.monotonic() + REST_SECONDS, str(error))
        return (EngineError if self._paid else UnsentError)(str(error))

    def _try_singly(self, batch: list[Segment], answers: _Answers) -> None:
        """Until it has worked once, it gets one segment at a time, and so a short time limit."""
        untried = list(range(len(batch)))
        while untried and not self._proof:
            index = untried.pop(int(next(self._trials) * _STRIDE % 1 * len(untried)))
            try:
                (answers[index],) = self._translate([batch[index]])
                self._proof = batch[index]
            except SuspectSegmentError as error:
                answers[index] = error
                if isinstance(error, HungError) or len(answers) == _TRIALS:
                    raise

    def _run(self, batch: list[Segment], part: list[int], answers: _Answers, check: bool) -> None:
        """Halve a part until only the guilty segments fail."""
        try:
            answers |= zip(part, self._translate([batch[index] for index in part]), strict=True)
            return
        except SuspectSegmentError as error:
            if check or isinstance(error, HungError):
                if not (proof := self._proof):
                    raise
                self._translate([proof])  # If this fails too, no segment is to blame.
            if len(part) == 1:
                answers[part[0]] = error
                return
        for half in (part[: len(part) // 2], part[len(part) // 2 :]):
            self._run(batch, half, answers, check=False)
