"""Gives each search its roles: loaded on first use, and called in batches."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import numpy as np

from prephrase.errors import EngineError, OutOfBudgetError, PrephraseError
from prephrase.options import Options
from prephrase.result import Spend
from prephrase.roles import (
    Alignment,
    Bitext,
    CandidateSet,
    EditRequest,
    EditStyle,
    ErrorSpan,
    TokenPair,
)
from prephrase.segment import Segment
from prephrase_daemon.batching import Priority
from prephrase_daemon.brief import Brief
from prephrase_daemon.ledger import Account, Charge
from prephrase_daemon.supply import Meter, Order
from prephrase_daemon.workshop import Line, Workshop
from prephrase_models.catalogue import model_for

T = TypeVar("T")
Loaded = dict[object, asyncio.Future[Any]]

# Set while an answer is put together for a deadline; the search beside it must not see it.
align_by: ContextVar[float | None] = ContextVar("align_by", default=None)


def diagonal(pair: TokenPair) -> Alignment:
    """Match tokens by their relative place alone."""
    rows, columns = ((np.arange(len(side)) + 0.5) / max(len(side), 1) for side in pair)
    weights = np.exp(-np.abs(rows[:, None] - columns) * max(map(len, pair))).astype(np.float32)
    links = [(row, int(to)) for row, to in enumerate(weights.argmax(1))] if weights.size else []
    return Alignment(links, weights)


class ModelRoles:
    """Every role but the engine. The searches of one job share `loaded`."""

    def __init__(
        self, workshop: Workshop, options: Options, urgent: bool, loaded: Loaded | None = None
    ) -> None:
        self._workshop, self._options = workshop, options
        self._loaded = {} if loaded is None else loaded
        self.priority = Priority(urgent)
        workshop.models.devices.most_megabytes = options.gpu_megabytes

    async def _role(self, load: Callable[..., T], *arguments: object) -> T:
        """Load off the event loop. One search's cancellation must not fail the others."""
        key, options = (load, *arguments), self._options
        if key not in self._loaded:
            shared = (
                key,
                options.profile,
                *options.models.items(),
                *options.editor_options.items(),
            )
            self._loaded[key] = self._workshop.load(shared, partial(load, *arguments, options))
        role: T = await asyncio.shield(self._loaded[key])
        return role

    async def _call(self, work: Callable[[list[Any]], Sequence[T]], item: object, length: int) -> T:
        batcher = self._workshop.batcher(work)
        if align_by.get() is not None:
            return await batcher(item, length, Priority.FIRST_ANSWER)
        return await batcher(item, length, self.priority, self)

    async def score(self, candidates: CandidateSet) -> list[float]:
        estimator = await self._role(self._workshop.models.estimator)
        length = sum(map(len, set(candidates.translations)))
        return await self._call(estimator.score, candidates, length)

    async def margin(self) -> float:
        return (await self._role(self._workshop.models.estimator)).margin

    async def detect(self, bitext: Bitext) -> list[ErrorSpan]:
        detector = await self._role(self._workshop.models.detector)
        return await self._call(detector.detect, bitext, len(bitext.translation))

    async def align(self, pair: TokenPair) -> Alignment:
        aligner = await self._role(self._workshop.models.aligner)
        return await self._call(aligner.align, pair, sum(map(len, pair.source)))

    async def has_llm_editor(self) -> bool:
        return model_for("editor", self._options).is_llm

    async def rewrite(self, style: EditStyle, request: EditRequest) -> list[str]:
        editor = await self._role(self._workshop.models.editor_for, style, request.language)
        return await self._call(editor.rewrite, request, len(request.text))


class JobRoles(ModelRoles):
    """All five roles for one segment of a job, within the job's limits."""

    def __init__(
        self, workshop: Workshop, brief: Brief, line: Line, account: Account, loaded: Loaded
    ) -> None:
        super().__init__(workshop, brief.options, False, loaded)
        self.languages = brief.languages
        self.engine_takes_codes = line.engine.takes_codes
        self._brief, self._line, self._account = brief, line, account
        self._meter = Meter()
        self.cut_short = False  # Another run might find more, so the result is not final.
        self.guessed_alignment = False

    def move(self, priority: Priority) -> None:
        self.priority = priority
        self._workshop.move(self, self._line, priority)

    def take_spend(self) -> Spend:
        """What was sent since the last call."""
        characters = self._meter.characters
        self._meter.characters -= characters
        return Spend(characters, characters * (self._brief.choice.price or 0) / 1e6)

    async def translate(self, source: Segment, *, candidate: bool) -> Segment:
        brief = self._brief
        length = brief.choice.billed(source)
        charge = Charge(self._account, brief.reply_key(source), length, candidate)
        order = Order(source, charge, brief.options.cache, self._meter)
        self._meter.is_abandoned = False
        try:
            reply = await self._line.order(order, length, self.priority, self)
        except asyncio.CancelledError:  # Tell the engine's side that nobody waits any more.
            self._meter.is_abandoned = True
            raise
        except (EngineError, OutOfBudgetError):
            self.cut_short = True
            raise
        self.cut_short |= not reply.text.strip()
        return reply

    async def align(self, pair: TokenPair) -> Alignment:
        deadline = align_by.get()
        if deadline is None:
            return await super().align(pair)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await super().align(pair)
        except (TimeoutError, PrephraseError):
            self.guessed_alignment = True
            return diagonal(pair)
