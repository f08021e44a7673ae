"""Gives each search its roles: loaded on first use, and called in batches."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from prephrase.errors import OutOfBudgetError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import (
    Alignment,
    Bitext,
    CandidateSet,
    EditRequest,
    EditStyle,
    Engine,
    ErrorSpan,
    TokenPair,
)
from prephrase.segment import Segment
from prephrase_daemon.batching import Batcher, Pool
from prephrase_models.engines import EngineChoice
from prephrase_models.registry import Models
from prephrase_models.runtime import WORKERS

T = TypeVar("T")

# A batch's characters: enough to keep a core efficient, few enough to end within about a second.
_MODEL_BATCH = 4_000
_OUTSIDE_ENGINE_BATCH = 100_000


class Workshop:
    """What all jobs share: the models, and the queues in front of them."""

    def __init__(self) -> None:
        self.models = Models()
        self._model_pool = Pool(WORKERS)
        self._batchers: dict[object, Batcher[Any, Any]] = {}

    def batcher(self, work: Callable[[list[Any]], Sequence[T]]) -> Batcher[Any, T]:
        if work not in self._batchers:
            self._batchers[work] = Batcher(self._model_pool, work, _MODEL_BATCH)
        return self._batchers[work]

    def engine_batcher(
        self, choice: EngineChoice, engine: Engine, languages: LanguagePair
    ) -> Batcher[Segment, Segment]:
        key = (engine, languages)
        if key not in self._batchers:
            work = partial(engine.translate, languages=languages)
            if choice.runs_here:
                self._batchers[key] = Batcher(self._model_pool, work, _MODEL_BATCH)
            else:
                self._batchers[key] = Batcher(Pool(1), work, _OUTSIDE_ENGINE_BATCH)
        return self._batchers[key]


class ModelRoles:
    """Every role but the engine, for one job."""

    def __init__(self, workshop: Workshop, options: Options, urgent: bool) -> None:
        self._workshop, self._options, self.urgent = workshop, options, urgent
        self._loading: dict[object, asyncio.Future[Any]] = {}

    def _role(self, load: Callable[..., T], *arguments: object) -> Awaitable[T]:
        """Load off the event loop. One search's cancellation must not fail the others."""
        key = (load, *arguments)
        if key not in self._loading:
            loading = asyncio.to_thread(load, *arguments, self._options)
            self._loading[key] = asyncio.create_task(loading)
        return asyncio.shield(self._loading[key])

    async def score(self, candidates: CandidateSet) -> list[float]:
        estimator = await self._role(self._workshop.models.estimator)
        length = sum(map(len, set(candidates.translations)))
        return await self._workshop.batcher(estimator.score)(candidates, length, self.urgent)

    async def margin(self) -> float:
        return (await self._role(self._workshop.models.estimator)).margin

    async def detect(self, bitext: Bitext) -> list[ErrorSpan]:
        detector = await self._role(self._workshop.models.detector)
        length = len(bitext.translation)
        return await self._workshop.batcher(detector.detect)(bitext, length, self.urgent)

    async def align(self, pair: TokenPair) -> Alignment:
        aligner = await self._role(self._workshop.models.aligner)
        length = sum(map(len, pair.source))
        return await self._workshop.batcher(aligner.align)(pair, length, self.urgent)

    async def rewrite(self, style: EditStyle, request: EditRequest) -> list[str]:
        editor = await self._role(self._workshop.models.editor, style)
        length = len(request.text)
        return await self._workshop.batcher(editor.rewrite)(request, length, self.urgent)


class JobRoles(ModelRoles):
    """All five roles for one job, within its budget."""

    def __init__(
        self,
        workshop: Workshop,
        options: Options,
        urgent: bool,
        choice: EngineChoice,
        engine: Engine,
        languages: LanguagePair,
    ) -> None:
        super().__init__(workshop, options, urgent)
        self.languages = languages
        self.engine_takes_codes = engine.takes_codes
        self._engine = workshop.engine_batcher(choice, engine, languages)
        self._spare_characters = 0.0

    async def translate(self, source: Segment, *, candidate: bool) -> Segment:
        length, budget = len(source.text), self._options.budget
        if budget is not None:
            if candidate and length > self._spare_characters:
                raise OutOfBudgetError("the job's budget is spent")
            self._spare_characters += -length if candidate else (budget - 1) * length
        return await self._engine(source, length, self.urgent)
