"""One segment's way through the cache and the search."""

import asyncio
import logging
import time
import traceback

from prephrase.errors import PrephraseError
from prephrase.pipeline import SegmentJob
from prephrase.result import Result
from prephrase.segment import Segment
from prephrase_daemon.batching import Priority
from prephrase_daemon.brief import Brief
from prephrase_daemon.cache import Entry, Kind
from prephrase_daemon.roles import JobRoles, align_by
from prephrase_daemon.workshop import Workshop
from prephrase_proto import convert
from prephrase_proto.v1 import prephrase_pb2 as pb

# Of the time that a request has: the search gets the first part, then the aligner places codes.
_SHARES = (0.75, 0.92)
# Loading a model can freeze every thread for a second, so an answer then goes out early.
_SHARES_WHILE_LOADING = (0.35, 0.45)

_log = logging.getLogger(__name__)


def describe_fault(error: BaseException) -> str:
    """Log where an unexpected error arose. Its message is left out, as it may quote the text."""
    name = type(error).__name__
    _log.error("%s\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    return f"internal error ({name}); see daemon.log"


def _with_note(result: Result, note: str) -> Result:
    return result._replace(notes=(*result.notes, note))


class Run:
    def __init__(self, workshop: Workshop, brief: Brief, roles: JobRoles, segment: Segment) -> None:
        self._workshop, self._brief, self.roles, self._segment = workshop, brief, roles, segment
        self._work: SegmentJob | None = None  # Set once the plain translation is there.

    async def finish(self) -> Result:
        brief, roles, workshop = self._brief, self.roles, self._workshop
        key = brief.result_key(self._segment) if brief.options.cache else None
        if key and (stored := await workshop.read_cache(key, 1, roles.priority)):
            return convert.result_from(pb.Result.FromString(stored))._replace(cached=True)
        work = SegmentJob(self._segment, roles, brief.options, brief.glossary)
        await work.start()
        self._started(work)
        try:
            await work.improve()
        except PrephraseError:
            raise
        except Exception as error:
            return _with_note(await self._result(work), f"Not improved: {describe_fault(error)}.")
        result = await self._result(work)
        if key and not roles.cut_short:
            entry = Entry(key, Kind.RESULT, convert.result_message(result).SerializeToString())
            await workshop.write_cache(entry, 1, roles.priority)
        return result

    def _started(self, work: SegmentJob) -> None:
        self._work = work

    async def _result(self, work: SegmentJob) -> Result:
        return (await work.result())._replace(signature=self._brief.signature)


class SharedRun(Run):
    """Runs by itself. Requests wait on it, and with none waiting it goes on in the background."""

    def __init__(self, workshop: Workshop, brief: Brief, roles: JobRoles, segment: Segment) -> None:
        super().__init__(workshop, brief, roles, segment)
        self._waiters = 0
        self._can_answer = asyncio.Event()
        self._failure = ""
        self.task = asyncio.create_task(self.finish())
        self.task.add_done_callback(self._ended)

    def _started(self, work: SegmentJob) -> None:
        super()._started(work)
        self.roles.priority = min(self.roles.priority, Priority.INTERACTIVE)
        self._can_answer.set()

    def _ended(self, task: asyncio.Task[Result]) -> None:
        self._can_answer.set()
        if not task.cancelled() and (error := task.exception()):
            is_expected = isinstance(error, PrephraseError)
            self._failure = str(error) if is_expected else describe_fault(error)

    async def answer(self, deadline: float | None) -> Result:
        background = self._workshop.background
        self._waiters += 1
        background.release(self.task)
        self.roles.move(Priority.INTERACTIVE if self._work else Priority.FIRST_ANSWER)
        try:
            return await (
                asyncio.shield(self.task) if deadline is None else self._best_by(deadline)
            )
        finally:
            self._waiters -= 1
            if not self._waiters and not self.task.done():
                if self._brief.options.cache:
                    self.roles.move(Priority.FILE)
                    background.adopt(self.task)
                else:
                    self.task.cancel()

    async def _best_by(self, deadline: float) -> Result:
        begun = time.monotonic()
        for shares in (_SHARES_WHILE_LOADING, _SHARES):
            stop_searching, stop_aligning = (begun + (deadline - begun) * each for each in shares)
            await asyncio.wait([self.task], timeout=stop_searching - time.monotonic())
            if self.task.done() or self._workshop.is_loading:
                break
        await self._can_answer.wait()
        if not self._work or (self.task.done() and not self.task.exception()):
            return self.task.result()
        self.roles.guessed_alignment = False
        hurry = align_by.set(stop_aligning)
        try:
            result = await self._result(self._work)
        finally:
            align_by.reset(hurry)
        if self.task.done() and not self.task.exception():
            return self.task.result()
        if self.roles.guessed_alignment:
            result = _with_note(result, "Tags were placed by position; check them.")
        return _with_note(result, f"Not improved: {self._failure}.") if self._failure else result
