"""A job: segments of one language pair, with one set of options. Every network edge runs these."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from functools import lru_cache, partial
from typing import Self

from prephrase.errors import EngineError, InputError, OutOfBudgetError, PrephraseError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Result
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Segment
from prephrase_daemon.brief import Brief, numbered, renamed
from prephrase_daemon.roles import JobRoles, Loaded
from prephrase_daemon.runs import Run, SharedRun, describe_fault
from prephrase_daemon.workshop import Line, Workshop
from prephrase_models.engines import pairs_of

_SEGMENTS_AT_ONCE = 256  # Enough to fill batches; the bound keeps memory flat.
_PLAIN_SEGMENTS_AT_ONCE = 1_024  # Each makes one call, where a search makes several.
_PAIRS_SECONDS = 600


@lru_cache(maxsize=8)
def _pairs(
    engine: str, settings: tuple[tuple[str, str], ...], _: float
) -> list[LanguagePair] | None:
    """The last argument makes an answer expire."""
    return pairs_of(Options(engine=engine, engine_options=dict(settings)))


async def supported_pairs(workshop: Workshop, options: Options) -> list[LanguagePair] | None:
    """None if the engine cannot say. A service is asked for its list, which costs nothing."""
    key = (options.engine, tuple(options.engine_options.items()), time.time() // _PAIRS_SECONDS)
    return await asyncio.shield(workshop.load(key, partial(_pairs, *key)))


def _delivered(result: Result, names: dict[str, str], roles: JobRoles) -> Result:
    return result._replace(
        translation=renamed(result.translation, names),
        baseline=renamed(result.baseline, names),
        edited_source=renamed(result.edited_source, names),
        spend=roles.take_spend(),
    )


class Job:
    def __init__(self, workshop: Workshop, brief: Brief, line: Line, urgent: bool) -> None:
        self._workshop, self._brief, self._line, self._urgent = workshop, brief, line, urgent
        self._file_account, self._pooled_account = (brief.account(pooled=p) for p in (False, True))
        self._loaded: Loaded = {}
        self.signature = brief.signature

    @classmethod
    async def open(
        cls, workshop: Workshop, options: Options, languages: LanguagePair, *, urgent: bool
    ) -> Self:
        """Check the options and load the engine. `urgent` jobs go ahead of the others."""

        def prepare() -> Brief:
            brief = Brief(options, languages)
            workshop.models.devices.most_megabytes = options.gpu_megabytes
            if options.cache and options.cache_megabytes:
                workshop.cache.limit_to(options.cache_megabytes)
            return brief

        brief = await asyncio.to_thread(prepare)
        return cls(workshop, brief, await workshop.line(brief), urgent)

    def _roles(self, *, pooled: bool = False) -> JobRoles:
        account = self._pooled_account if pooled else self._file_account
        return JobRoles(self._workshop, self._brief, self._line, account, self._loaded)

    def _shared_run(self, segment: Segment) -> tuple[SharedRun, bool]:
        """The search for a numbered segment, and whether it is new."""
        searches, options = self._workshop.searches, self._brief.options
        key = (self._line.order, options.cache, options.daily_cap, self._brief.result_key(segment))
        known: SharedRun | None = searches.get(key)
        if known and not known.task.done() and not known.task.cancelling():
            return known, False
        roles = self._roles(pooled=True)
        searches[key] = run = SharedRun(self._workshop, self._brief, roles, segment)
        run.task.add_done_callback(lambda _: searches.get(key) is run and searches.pop(key))
        return run, True

    async def translate(self, segment: Segment, deadline: float | None = None) -> Result:
        """Give the best so far at `deadline` (on the monotonic clock), and search on.

        Only the wait for the engine's plain translation can outlast the deadline.
        """
        segment, names = numbered(segment)
        if not self._urgent and deadline is None:
            return await self._finish(segment, names, self._roles())
        run, _ = self._shared_run(segment)
        return _delivered(await run.answer(deadline), names, run.roles)

    def prefetch(self, segments: Iterable[Segment]) -> None:
        """Fill the cache in the background, in this order."""

        def start(segment: Segment) -> asyncio.Task[Result] | None:
            run, is_new = self._shared_run(numbered(segment)[0])
            return run.task if is_new else None

        if self._brief.options.cache:
            fitting = (s for s in segments if len(s.text) <= MAX_SEGMENT_CHARACTERS)
            self._workshop.background.queue(partial(start, segment) for segment in fitting)

    async def _finish(self, segment: Segment, names: dict[str, str], roles: JobRoles) -> Result:
        result = await Run(self._workshop, self._brief, roles, segment).finish()
        return _delivered(result, names, roles)

    async def _outcome(self, segment: Segment) -> Result | Failure:
        roles = self._roles()
        try:
            return await self._finish(*numbered(segment), roles)
        except (InputError, EngineError, OutOfBudgetError) as error:
            return Failure(str(error), roles.take_spend())
        except PrephraseError:
            raise  # It would befall every other segment too.
        except Exception as error:
            return Failure(describe_fault(error), roles.take_spend())

    async def translate_all(
        self, segments: AsyncIterable[Segment]
    ) -> AsyncGenerator[list[tuple[int, Result | Failure]], None]:
        """Yield outcomes with their indexes as they finish. Closing the iterator stops the work."""
        is_plain = self._brief.options.method == "none"
        room = asyncio.Semaphore(_PLAIN_SEGMENTS_AT_ONCE if is_plain else _SEGMENTS_AT_ONCE)
        indexes: dict[asyncio.Task[Result | Failure], int] = {}
        finished: list[asyncio.Task[Result | Failure]] = []
        news = asyncio.Event()

        def note_finished(task: asyncio.Task[Result | Failure]) -> None:
            finished.append(task)
            news.set()

        async def feed() -> None:
            index = 0
            async for segment in segments:
                await room.acquire()
                task = asyncio.create_task(self._outcome(segment))
                task.add_done_callback(note_finished)
                indexes[task] = index
                index += 1

        feeder = asyncio.create_task(feed())
        feeder.add_done_callback(lambda _: news.set())
        try:
            while indexes or not feeder.done():
                await news.wait()
                news.clear()
                if feeder.done():
                    feeder.result()
                outcomes = [(indexes.pop(task), task.result()) for task in finished]
                finished.clear()
                if outcomes:
                    yield outcomes
                for _ in outcomes:
                    room.release()
            feeder.result()
        finally:
            tasks = [feeder, *indexes]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
