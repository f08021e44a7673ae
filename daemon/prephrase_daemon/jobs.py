"""A job: segments of one language pair, with one set of options. Every network edge runs these."""

import asyncio
import hashlib
import logging
import time
import traceback
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Self

from prephrase.errors import EngineError, InputError, PrephraseError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.pipeline import SegmentJob
from prephrase.result import Failure, Result
from prephrase.segment import Segment
from prephrase.terms import Glossary
from prephrase_daemon.roles import JobRoles, Workshop
from prephrase_models.catalogue import PROFILES, model_for
from prephrase_models.engines import EngineChoice, choose_engine
from prephrase_models.store import revision_of
from prephrase_proto.home import build_version

_SEGMENTS_AT_ONCE = 256  # Enough to fill batches; the bound keeps memory flat.

_log = logging.getLogger(__name__)


def describe_fault(error: Exception) -> str:
    """Log where an unexpected error arose. Its message is left out, as it may quote the text."""
    name = type(error).__name__
    _log.error("%s\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    return f"internal error ({name}); see daemon.log"


def _signature(options: Options, choice: EngineChoice) -> str:
    models = [revision_of(model_for(role, options)) for role in PROFILES["lite"]]
    details = repr((choice.identity, models, options.glossary)).encode()
    fields = {
        "prephrase": build_version(),
        "engine": choice.label,
        "method": options.method,
        "profile": options.profile,
        "iterations": options.iterations,
        "budget": options.budget or "none",
        "details": hashlib.sha256(details).hexdigest()[:12],
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())


class Job:
    def __init__(self, roles: JobRoles, options: Options, signature: str) -> None:
        self._roles, self._options, self.signature = roles, options, signature
        self._glossary = Glossary(options.glossary)

    @classmethod
    async def open(
        cls, workshop: Workshop, options: Options, languages: LanguagePair, *, urgent: bool
    ) -> Self:
        """Check the options and load the engine. `urgent` jobs go ahead of the others."""
        choice = choose_engine(options, languages)
        signature = _signature(options, choice)
        engine = await asyncio.to_thread(workshop.models.engine, choice)
        engine.check(languages)
        roles = JobRoles(workshop, options, urgent, choice, engine, languages)
        return cls(roles, options, signature)

    async def translate(self, segment: Segment, deadline: float | None = None) -> Result:
        """Stop searching at `deadline` (on the monotonic clock), and give the best so far."""
        work = SegmentJob(segment, self._roles, self._options, self._glossary)
        await work.start()
        patience = asyncio.timeout(None if deadline is None else deadline - time.monotonic())
        try:
            async with patience:
                await work.improve()
        except TimeoutError:
            if not patience.expired():
                raise
        return (await work.result())._replace(signature=self.signature)

    async def _outcome(self, segment: Segment) -> Result | Failure:
        try:
            return await self.translate(segment)
        except (InputError, EngineError) as error:
            return Failure(str(error))
        except PrephraseError:
            raise  # It would befall every other segment too.
        except Exception as error:
            return Failure(describe_fault(error))

    async def translate_all(
        self, segments: AsyncIterable[Segment]
    ) -> AsyncGenerator[list[tuple[int, Result | Failure]], None]:
        """Yield outcomes with their indexes as they finish. Closing the iterator stops the work."""
        room = asyncio.Semaphore(_SEGMENTS_AT_ONCE)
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
