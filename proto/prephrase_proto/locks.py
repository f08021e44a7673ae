"""Locks in the Prephrase folder, which the system frees however their holder ends.

Every command takes them, and importing filelock would slow each one down.
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from prephrase_proto.home import home

_POLL_SECONDS = 0.02

if sys.platform == "win32":
    import msvcrt

    def _set(file: int, held: bool) -> None:
        msvcrt.locking(file, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set(file: int, held: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


def _take(file: int, seconds: float) -> bool:
    give_up = time.monotonic() + seconds
    while True:
        try:
            _set(file, True)
            return True
        except (BlockingIOError, PermissionError):
            if time.monotonic() >= give_up:
                return False
            time.sleep(_POLL_SECONDS)


@contextmanager
def _lock(name: str, seconds: float) -> Iterator[bool]:
    file = os.open(home() / name, os.O_RDWR | os.O_CREAT, 0o600)
    is_held = False
    try:
        yield (is_held := _take(file, seconds))
    finally:
        if is_held:
            _set(file, False)  # Windows may take its time over a lock that is only closed.
        os.close(file)


def daemon_lock(seconds: float) -> AbstractContextManager[bool]:
    """Held by the daemon for as long as it takes calls. False if it is not free in time."""
    return _lock("daemon.lock", seconds)


def start_lock() -> AbstractContextManager[bool]:
    """Held while looking for, starting or replacing a daemon, so that two never race."""
    return _lock("start.lock", math.inf)
