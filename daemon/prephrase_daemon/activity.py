"""Whether anyone is using the daemon, and whether it should stop."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Activity:
    def __init__(self) -> None:
        self.calls = 0
        self.stopping = asyncio.Event()
        self._last_call = time.monotonic()

    @contextmanager
    def call(self) -> Iterator[None]:
        self.calls += 1
        try:
            yield
        finally:
            self.calls -= 1
            self._last_call = time.monotonic()

    async def stop_when_idle(self, seconds: float) -> None:
        while (left := self._last_call + seconds - time.monotonic()) > 0 or self.calls:
            await asyncio.sleep(max(left, 1))
        self.stopping.set()
