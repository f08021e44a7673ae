"""Gathers many searches' calls into batches of similar length, and shares out the workers."""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar

from prephrase.errors import InputError, PrephraseError, SuspectSegmentError

Item = TypeVar("Item", bound=Hashable)
Answer = TypeVar("Answer")

# Lets the searches that one batch has woken make their next calls before another is chosen.
_LINGER_SECONDS = 0.002
_SECONDS_WORTH_A_FULL_BATCH = 20.0


class _Call(NamedTuple):
    item: Any
    length: int
    since: float
    answer: asyncio.Future[Any]


def _answer_each(work: Callable[[list[Any]], Sequence[Any]], items: list[Any]) -> list[Any]:
    """An answer or an exception for each item. Halving finds the item that spoils a batch."""
    try:
        return [answer for _, answer in zip(items, work(items), strict=True)]
    except Exception as error:
        blames_an_item = isinstance(error, InputError | SuspectSegmentError)
        if len(items) == 1 or (isinstance(error, PrephraseError) and not blames_an_item):
            return [error] * len(items)
    middle = len(items) // 2
    return _answer_each(work, items[:middle]) + _answer_each(work, items[middle:])


class Batcher(Generic[Item, Answer]):
    """The queue in front of one batch function. `capacity` is a batch's total length."""

    def __init__(
        self, pool: "Pool", work: Callable[[list[Item]], Sequence[Answer]], capacity: int
    ) -> None:
        self.work, self._pool, self._capacity = work, pool, capacity
        self.waiting: dict[bool, list[_Call]] = {True: [], False: []}  # By urgency.
        pool.batchers.append(self)

    async def __call__(self, item: Item, length: int, urgent: bool) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self.waiting[urgent].append(_Call(item, length, time.monotonic(), answer))
        self._pool.wake()
        return await answer

    def ripeness(self, urgent: bool) -> float:
        """Full batches run most efficiently, but no call may wait for ever."""
        calls = self.waiting[urgent]
        age = (time.monotonic() - calls[0].since) / _SECONDS_WORTH_A_FULL_BATCH
        return age if urgent else age + sum(call.length for call in calls) / self._capacity

    def take(self, urgent: bool) -> list[_Call]:
        """The oldest call, and those nearest to it in length."""
        calls = [call for call in self.waiting[urgent] if not call.answer.cancelled()]
        chosen: set[int] = set()
        room = self._capacity
        for index in sorted(
            range(len(calls)), key=lambda i: abs(calls[i].length - calls[0].length)
        ):
            if room <= 0:
                break
            chosen.add(index)
            room -= calls[index].length
        self.waiting[urgent] = [call for index, call in enumerate(calls) if index not in chosen]
        return [calls[index] for index in sorted(chosen)]


class Pool:
    """Runs `workers` batches at once. One more worker is kept for interactive calls alone."""

    def __init__(self, workers: int) -> None:
        self.batchers: list[Batcher[Any, Any]] = []
        self._workers = workers
        self._threads = ThreadPoolExecutor(workers + 1)
        self._running = {True: 0, False: 0}
        self._timer: asyncio.TimerHandle | None = None

    def wake(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._dispatch)

    def _dispatch(self) -> None:
        self._timer = None
        for urgent in (True, False):
            while sum(self._running.values()) < self._workers + urgent:
                ready = [batcher for batcher in self.batchers if batcher.waiting[urgent]]
                if not ready:
                    break
                batcher = max(ready, key=lambda batcher: batcher.ripeness(urgent))
                if calls := batcher.take(urgent):
                    self._start(batcher, calls, urgent)

    def _start(self, batcher: Batcher[Any, Any], calls: list[_Call], urgent: bool) -> None:
        items = list(dict.fromkeys(call.item for call in calls))

        def deliver(done: asyncio.Future[list[Any]]) -> None:
            self._running[urgent] -= 1
            answers = dict(zip(items, done.result(), strict=True))
            for call in calls:
                answer = answers[call.item]
                if call.answer.cancelled():
                    continue
                if isinstance(answer, Exception):
                    call.answer.set_exception(answer)
                else:
                    call.answer.set_result(answer)
            self.wake()

        self._running[urgent] += 1
        loop = asyncio.get_running_loop()
        running = loop.run_in_executor(self._threads, _answer_each, batcher.work, items)
        running.add_done_callback(deliver)
