"""Gathers many searches' calls into batches of similar length, and shares out the workers."""

import asyncio
import sys
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

from prephrase.errors import InputError, PrephraseError, SuspectSegmentError

Item = TypeVar("Item", bound=Hashable)
Answer = TypeVar("Answer")

# Lets the searches that one batch has woken make their next calls before another is chosen.
_LINGER_SECONDS = 0.002
_SECONDS_WORTH_A_FULL_BATCH = 20.0


class Priority(IntEnum):
    """Each step up may use one more worker, so no call waits for a batch of a lower step."""

    FILE = 0
    INTERACTIVE = 1
    FIRST_ANSWER = 2  # What an interactive request needs before it can answer at all.


class _Call(NamedTuple):
    item: Any
    length: int
    since: float
    answer: asyncio.Future[Any]
    owner: object


def answer_each(work: Callable[[list[Any]], Sequence[Any]], items: list[Any]) -> list[Any]:
    """An answer or an exception for each item. Halving finds the item that spoils a batch."""
    try:
        return [answer for _, answer in zip(items, work(items), strict=True)]
    except Exception as error:
        blames_an_item = isinstance(error, InputError | SuspectSegmentError)
        if len(items) == 1 or (isinstance(error, PrephraseError) and not blames_an_item):
            return [error] * len(items)
    middle = len(items) // 2
    return answer_each(work, items[:middle]) + answer_each(work, items[middle:])


class Batcher(Generic[Item, Answer]):
    """The queue in front of one batch function. `capacity` is a batch's total length.

    With `stretch`, files' calls are shared between the workers. A batch may then be that many times
    as long.
    """

    def __init__(
        self,
        pool: "Pool",
        work: Callable[[list[Item]], Sequence[Answer | Exception]],
        capacity: int,
        most_items: int = sys.maxsize,
        stretch: int = 1,
    ) -> None:
        self.work, self._pool, self._capacity, self._most_items = work, pool, capacity, most_items
        self._stretch = stretch
        self.waiting: list[list[_Call]] = [[] for _ in Priority]
        pool.batchers.add(self)

    async def __call__(
        self, item: Item, length: int, priority: Priority, owner: object = None
    ) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self.waiting[priority].append(_Call(item, length, time.monotonic(), answer, owner))
        self._pool.wake()
        return await answer

    def move(self, owner: object, priority: Priority) -> None:
        """Give an owner's waiting calls another priority."""
        if moved := [call for calls in self.waiting for call in calls if call.owner is owner]:
            self.waiting = [[c for c in calls if c.owner is not owner] for calls in self.waiting]
            self.waiting[priority] += moved
            self._pool.wake()

    def ripeness(self, priority: Priority) -> float:
        """Full batches run most efficiently, but no call may wait for ever."""
        calls = self.waiting[priority]
        age = (time.monotonic() - calls[0].since) / _SECONDS_WORTH_A_FULL_BATCH
        return age if priority else age + sum(call.length for call in calls) / self._capacity

    def take(self, priority: Priority) -> list[_Call]:
        """The oldest call, and those nearest to it in length, or in line if items are limited."""
        calls = [call for call in self.waiting[priority] if not call.answer.cancelled()]
        order = list(range(min(len(calls), self._most_items)))
        order.sort(key=lambda i: abs(calls[i].length - calls[0].length))
        chosen: set[int] = set()
        room = self._capacity
        if priority is Priority.FILE and self._stretch > 1:
            share = sum(call.length for call in calls) // self._pool.workers
            least = room if self._pool.running else 1  # A small job must not leave cores idle.
            room = max(least, min(share, room * self._stretch))
        for index in order:
            if room <= 0:
                break
            chosen.add(index)
            room -= calls[index].length
        self.waiting[priority] = [call for index, call in enumerate(calls) if index not in chosen]
        return [calls[index] for index in sorted(chosen)]


class Pool:
    """Runs `workers` batches at once, and keeps a worker more for each higher priority."""

    def __init__(self, workers: int) -> None:
        self.batchers: WeakSet[Batcher[Any, Any]] = WeakSet()
        self.workers = workers
        self._threads = ThreadPoolExecutor(workers + max(Priority))
        self.running = 0
        self._timer: asyncio.TimerHandle | None = None

    def wake(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._dispatch)

    def _dispatch(self) -> None:
        self._timer = None
        for priority in reversed(Priority):
            while self.running < self.workers + priority:
                ready = [batcher for batcher in self.batchers if batcher.waiting[priority]]
                if not ready:
                    break
                batcher = max(ready, key=lambda batcher: batcher.ripeness(priority))
                if calls := batcher.take(priority):
                    self._start(batcher, calls)

    def _start(self, batcher: Batcher[Any, Any], calls: list[_Call]) -> None:
        items = list(dict.fromkeys(call.item for call in calls))

        def deliver(done: asyncio.Future[list[Any]]) -> None:
            self.running -= 1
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

        self.running += 1
        loop = asyncio.get_running_loop()
        running = loop.run_in_executor(self._threads, answer_each, batcher.work, items)
        running.add_done_callback(deliver)
