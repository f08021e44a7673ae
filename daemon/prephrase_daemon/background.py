"""Searches that nobody waits for: what is left of interactive requests, and prefetching."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from prephrase_daemon.activity import Activity

Start = Callable[[], asyncio.Task[Any] | None]

MOST_RUNNING = 128
MOST_PREFETCHING = 16  # Few, so that the segments that a translator reaches first are done first.
MOST_WAITING = 10_000


class Background:
    """Keeps the daemon from idling out, but gives way at once when it is told to stop."""

    def __init__(self) -> None:
        self.activity = Activity()  # The daemon puts its own here.
        self._running: set[asyncio.Task[Any]] = set()
        self._waiting: deque[Start] = deque()
        self._keeper: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self.holds_daemon = False

    @property
    def size(self) -> int:
        return len(self._running) + len(self._waiting)

    def adopt(self, task: asyncio.Task[Any]) -> None:
        """Let a search go on, if there is room."""
        if len(self._running) >= MOST_RUNNING or self.activity.stopping.is_set():
            task.cancel()
        else:
            self._running.add(task)
            task.add_done_callback(self.release)
            self._wake()

    def release(self, task: asyncio.Task[Any]) -> None:
        """The search has ended, or someone waits for it again."""
        self._running.discard(task)
        self._changed.set()

    def queue(self, starts: Iterable[Start]) -> None:
        """What finds no room is dropped, and will be translated when it is asked for."""
        for start in starts:
            if len(self._waiting) >= MOST_WAITING:
                break
            self._waiting.append(start)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        if not self._keeper or self._keeper.done():
            self._keeper = asyncio.create_task(self._keep())

    async def _keep(self) -> None:
        stopping = asyncio.create_task(self.activity.stopping.wait())
        stopping.add_done_callback(lambda _: self._changed.set())
        self.holds_daemon = True
        try:
            with self.activity.call():
                while self.size and not self.activity.stopping.is_set():
                    self._changed.clear()
                    while self._waiting and len(self._running) < MOST_PREFETCHING:
                        if task := self._waiting.popleft()():
                            self.adopt(task)
                    if self.size:
                        await self._changed.wait()
        finally:
            self.holds_daemon = False
            stopping.cancel()
            self._waiting.clear()
            for task in self._running:
                task.cancel()
