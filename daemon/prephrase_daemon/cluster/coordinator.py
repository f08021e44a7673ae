"""The command's part: it deals out segments, and alone has the cache, the ledger and the keys."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Result
from prephrase.roles import EditRequest, EditStyle, Engine
from prephrase.segment import Segment
from prephrase_daemon.batching import Batcher, Pool, Priority
from prephrase_daemon.brief import Brief, renamed
from prephrase_daemon.cache import Entry
from prephrase_daemon.cluster.assignment import Assignment
from prephrase_daemon.cluster.fleet import Fleet
from prephrase_daemon.jobs import Job
from prephrase_daemon.roles import JobRoles
from prephrase_daemon.workshop import EngineWork, Workshop
from prephrase_models.engines import EngineChoice
from prephrase_models.store import Preparation

T = TypeVar("T")
Outcome = tuple[int, Result | Failure]

# These calls only wait. Each worker gathers what it is sent into batches of its own.
_ENGINE_CALLS_AT_ONCE = 256
_ENGINE_CALL_CHARACTERS = 4_000


class _Ticket:
    """A segment that is out. It keeps what was bought for it, in case its search is redone."""

    def __init__(self, roles: JobRoles) -> None:
        self.roles = roles
        self.purchases: dict[Hashable, asyncio.Future[Any]] = {}

    async def once(self, key: Hashable, buy: Callable[[], Awaitable[T]]) -> T:
        if key not in self.purchases:
            self.purchases[key] = asyncio.ensure_future(buy())
        bought: T = await asyncio.shield(self.purchases[key])
        return bought

    def met_setup_error(self) -> bool:
        """Such as a wrong key, which is no fault of the worker that passed it on."""
        errors = (each.exception() for each in self.purchases.values() if each.done())
        return any(isinstance(error, SetupError | UsageError) for error in errors)


class _FleetEngine:
    """A local engine, which runs on the workers."""

    takes_codes = False

    def __init__(self, brief: Brief, fleet: Fleet, loop: asyncio.AbstractEventLoop) -> None:
        self._assignment, self._fleet, self._loop = Assignment.of(brief, False), fleet, loop

    def check(self, languages: LanguagePair) -> None:
        """Each worker does, as it opens the job."""

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        weight = sum(len(segment.text) for segment in batch)
        call = self._fleet.call(self._assignment, "translate", batch, weight=weight)
        return list(asyncio.run_coroutine_threadsafe(call, self._loop).result())


class _HomeWorkshop(Workshop):
    def __init__(self) -> None:
        super().__init__()
        self.fleet = Fleet([self.translate, self.paraphrase, self.look_up, self.store])
        self._loop = asyncio.get_running_loop()
        self._tickets: dict[int, _Ticket] = {}
        self._numbers = count()

    def open_engine(self, brief: Brief) -> Engine:
        if brief.choice.runs_here:
            return _FleetEngine(brief, self.fleet, self._loop)
        return super().open_engine(brief)

    def engine_queue(self, choice: EngineChoice, work: EngineWork) -> Batcher[Any, Segment]:
        if choice.runs_here:
            return Batcher(Pool(_ENGINE_CALLS_AT_ONCE), work, _ENGINE_CALL_CHARACTERS)
        return super().engine_queue(choice, work)

    async def search(self, assignment: Assignment, segment: Segment, roles: JobRoles) -> Result:
        number = next(self._numbers)
        self._tickets[number] = ticket = _Ticket(roles)
        try:
            result: Result = await self.fleet.call(
                assignment, "search", number, segment, is_own_error=ticket.met_setup_error
            )
            # A lost worker may have ordered a rewrite that the next one did not.
            await asyncio.gather(*ticket.purchases.values(), return_exceptions=True)
            return result._replace(spend=roles.take_spend())
        finally:
            del self._tickets[number]
            for purchase in ticket.purchases.values():
                purchase.cancel()

    async def translate(self, number: int, source: Segment, candidate: bool) -> Segment:
        ticket = self._tickets[number]
        key = (source, candidate)
        return await ticket.once(key, lambda: ticket.roles.translate(source, candidate=candidate))

    async def paraphrase(self, number: int, request: EditRequest) -> list[str]:
        ticket = self._tickets[number]
        return await ticket.once(
            request, lambda: ticket.roles.rewrite(EditStyle.PARAPHRASE, request)
        )

    async def look_up(self, key: bytes) -> bytes | None:
        return await self.read_cache(key, 1, Priority.FILE)

    async def store(self, entry: Entry) -> None:
        await self.write_cache(entry, 1, Priority.FILE)


class _HomeJob(Job):
    """One file's job. Its account is here, so its budget holds however many workers share it."""

    _workshop: _HomeWorkshop
    _assignment: Assignment

    async def _finish(self, segment: Segment, names: dict[str, str], roles: JobRoles) -> Result:
        return await self._workshop.search(self._assignment, renamed(segment, names), roles)

    async def deal(self, segments: Sequence[Segment], deliver: Callable[[Outcome], None]) -> None:
        room, takes_codes = self._workshop.fleet.room, self._line.engine.takes_codes
        self._assignment = await asyncio.to_thread(Assignment.of, self._brief, takes_codes)

        async def finish(index: int) -> None:
            deliver((index, await self._outcome(segments[index])))

        try:
            async with asyncio.TaskGroup() as group:
                for index in range(len(segments)):
                    await room.acquire()
                    group.create_task(finish(index)).add_done_callback(lambda _: room.release())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


class Coordinator:
    """Offers what a client of the daemon does. Its event loop has a thread of its own."""

    def __init__(self) -> None:
        self._loop, self._finished = asyncio.new_event_loop(), threading.Event()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._workshop = self._run(self._open()).result()

    def _run(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _open(self) -> _HomeWorkshop:
        return _HomeWorkshop()

    def start(self) -> None:
        fleet = self._workshop.fleet
        threading.Thread(target=fleet.watch, args=(self._loop, self._finished), daemon=True).start()
        self._run(fleet.start()).result()

    @property
    def workers(self) -> int:
        return len(self._workshop.fleet.members)

    def preparing(self) -> list[Preparation]:
        return [step for member in self._workshop.fleet.members[:] for step in member.preparing]

    def translate_all(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options
    ) -> Iterator[Outcome]:
        outcomes: SimpleQueue[Outcome | None] = SimpleQueue()

        async def work() -> None:
            job = await _HomeJob.open(self._workshop, options, languages, urgent=False)
            await job.deal(segments, outcomes.put)

        running = self._run(work())
        running.add_done_callback(lambda _: outcomes.put(None))
        try:
            yield from iter(outcomes.get, None)
            running.result()
        finally:
            running.cancel()

    def close(self) -> None:
        async def cancel_all() -> None:
            # Threads that wait for a worker would keep the process alive, so none may be left.
            self._workshop.fleet.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        self._finished.set()
        with suppress(TimeoutError):
            self._run(cancel_all()).result(timeout=10)
