"""Whether anyone is using the daemon, whether it has room for more, and whether it should stop."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prephrase.errors import DaemonError

_SECONDS_BETWEEN_CALLS = 1  # A client's job may be a series of calls.


class OverloadError(DaemonError):
    """Nothing was done or spent, so the call may be made again."""


class Activity:
    def __init__(self) -> None:
        self.calls = 0
        self.stopping = asyncio.Event()
        self._last_seen = time.monotonic()
        self._last_call = float("-inf")

    def touch(self) -> None:
        """Someone has asked after the daemon, and may be about to use it."""
        self._last_seen = time.monotonic()

    @contextmanager
    def call(self) -> Iterator[None]:
        self.calls += 1
        try:
            yield
        finally:
            self.calls -= 1
            self._last_call = self._last_seen = time.monotonic()

    def is_idle_for(self, seconds: float) -> bool:
        return not self.calls and time.monotonic() - self._last_seen >= seconds

    async def drain(self) -> None:
        while self.calls or time.monotonic() - self._last_call < _SECONDS_BETWEEN_CALLS:
            await asyncio.sleep(0.1)


class Gate:
    """Admits a bounded number of calls of one kind, so that no kind can crowd out another."""

    def __init__(self, activity: Activity, most: int) -> None:
        self._activity, self._most, self._calls = activity, most, 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        if self._calls >= self._most:
            raise OverloadError(f"the daemon is busy with {self._most} calls; try again shortly")
        self._calls += 1
        try:
            with self._activity.call():
                yield
        finally:
            self._calls -= 1
