"""What all jobs share: the models, the cache, the ledger, and the queues in front of them."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

from prephrase.roles import Engine
from prephrase.segment import Segment
from prephrase_daemon.background import Background
from prephrase_daemon.batching import Batcher, Pool, Priority
from prephrase_daemon.brief import Brief
from prephrase_daemon.cache import Cache, Entry
from prephrase_daemon.ledger import Ledger
from prephrase_daemon.supply import Order, Supply
from prephrase_models.engines import EngineChoice
from prephrase_models.registry import Models
from prephrase_models.runtime import WORKERS

T = TypeVar("T")
EngineWork = Callable[[list[Any]], Sequence[Segment | Exception]]

# A batch's characters: enough to keep a core efficient, few enough to end within about a second.
_MODEL_BATCH = 4_000
_ENGINE_STRETCH = 4  # Each step of a decoder reads all its weights, however few rows it has.
_SLOW_BATCH_ITEMS = 16
_PROGRAM_BATCH = 100_000
_REQUESTS_AT_ONCE = 4
_CACHE_BATCH = 1_000
_ENGINES_KEPT = 64
_LOADERS = 32  # A load may take minutes, and must hold up no other.


class Line(NamedTuple):
    """An open engine, for one language pair."""

    engine: Engine
    order: Batcher[Order, Segment]


class Workshop:
    def __init__(self) -> None:
        self.models, self.cache, self.ledger = Models(), Cache(), Ledger()
        self.background = Background()
        self.searches: dict[Hashable, Any] = {}  # Those that a request for one segment may join.
        cache_pool = Pool(1)
        self.read_cache: Batcher[bytes, bytes | None]
        self.read_cache = Batcher(cache_pool, self.cache.read, _CACHE_BATCH)
        self.write_cache: Batcher[Entry, None] = Batcher(cache_pool, self.cache.write, _CACHE_BATCH)
        self._model_pool = Pool(WORKERS)
        self._batchers: dict[object, Batcher[Any, Any]] = {}
        self._lines: dict[Hashable, Line] = {}
        self._loaders = ThreadPoolExecutor(_LOADERS)
        self._loading: dict[Hashable, asyncio.Future[Any]] = {}

    @property
    def is_loading(self) -> bool:
        return bool(self._loading)

    def load(self, key: Hashable, load: Callable[[], T]) -> asyncio.Future[T]:
        """Run a slow call off the event loop. Callers with one key share a thread."""

        def forget(done: asyncio.Future[T]) -> None:
            del self._loading[key]
            if not done.cancelled():
                done.exception()  # Everyone who waited may have gone.

        if key not in self._loading:
            self._loading[key] = asyncio.get_running_loop().run_in_executor(self._loaders, load)
            self._loading[key].add_done_callback(forget)
        return self._loading[key]

    def batcher(self, work: Callable[[list[Any]], Sequence[T]]) -> Batcher[Any, T]:
        if work not in self._batchers:
            if getattr(work, "__self__", None) in self.models.slow_roles:
                self._batchers[work] = Batcher(Pool(1), work, _MODEL_BATCH, _SLOW_BATCH_ITEMS)
            else:
                self._batchers[work] = Batcher(self._model_pool, work, _MODEL_BATCH)
        return self._batchers[work]

    def move(self, owner: object, line: Line, priority: Priority) -> None:
        """Give the waiting calls of one search another priority."""
        for batcher in (line.order, *self._batchers.values()):
            batcher.move(owner, priority)

    def open_engine(self, brief: Brief) -> Engine:
        """Blocks, perhaps for minutes."""
        engine = self.models.engine(brief.choice)
        engine.check(brief.languages)
        return engine

    async def line(self, brief: Brief) -> Line:
        choice = brief.choice
        key = (choice.identity, choice.access, choice.pair)
        if key not in self._lines:
            engine = await asyncio.shield(self.load(key, partial(self.open_engine, brief)))
            if key not in self._lines:
                supply = Supply(choice, engine, brief.languages, self.cache, self.ledger)
                self._lines[key] = Line(engine, self.engine_queue(choice, supply.fill))
        self._lines[key] = line = self._lines.pop(key)
        if len(self._lines) > _ENGINES_KEPT:
            del self._lines[next(iter(self._lines))]
        return line

    def engine_queue(self, choice: EngineChoice, work: EngineWork) -> Batcher[Any, Segment]:
        if choice.model and choice.model.is_llm:
            return Batcher(Pool(1), work, _MODEL_BATCH, _SLOW_BATCH_ITEMS)
        if choice.runs_here:
            return Batcher(self._model_pool, work, _MODEL_BATCH, stretch=_ENGINE_STRETCH)
        if service := choice.service:
            return Batcher(Pool(_REQUESTS_AT_ONCE), work, service.most_bytes, service.most_texts)
        return Batcher(Pool(1), work, _PROGRAM_BATCH)
