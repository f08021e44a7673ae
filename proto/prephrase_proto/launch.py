"""Finding the daemon, and starting it when none of this version runs."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock, Timeout

from prephrase.errors import DaemonError
from prephrase_proto.client import Client
from prephrase_proto.home import Address, build_version, home

_PATIENCE_SECONDS = 60


def daemon_lock() -> FileLock:
    """Held by the daemon for as long as it takes calls. The system frees it after a crash."""
    return FileLock(home() / "daemon.lock")


def _start_lock() -> FileLock:
    """Held while looking for, starting or replacing a daemon, so that two never race."""
    return FileLock(home() / "start.lock")


def _daemon_is_alive(seconds_to_exit: float = 0) -> bool:
    try:
        with daemon_lock().acquire(timeout=seconds_to_exit):
            # After a crash, another program may have the port, and must not get the token.
            Address.path().unlink(missing_ok=True)
            return False
    except Timeout:
        return True


def _running() -> Client | None:
    address = Address.read() if _daemon_is_alive() else None
    return Client(address) if address else None


def running_daemon() -> Client | None:
    """The daemon of any version, if one runs."""
    with _start_lock():
        return _running()


def retire(client: Client) -> None:
    """Stop a daemon and wait until its place is free. Its running jobs still finish."""
    with client:
        client.stop()
    try:
        with daemon_lock().acquire(timeout=_PATIENCE_SECONDS):
            return
    except Timeout:
        raise DaemonError("the running daemon does not stop") from None


@contextmanager
def make_way() -> Iterator[Callable[[], None]]:
    """Retire any daemon, and hold off other commands until the yielded function is called."""
    lock = _start_lock()
    with lock:
        if client := _running():
            retire(client)
        yield lock.release


def _spawn() -> Client:
    log = home() / "daemon.log"
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        detached = {"creationflags": flags}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "prephrase_connectors.background"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=home(),
            **detached,
        )
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not (address := Address.read()):
        if process.poll() is not None or time.monotonic() > give_up:
            raise DaemonError(f"the daemon did not start; see {log}")
        time.sleep(0.01)
    return Client(address)


def connect() -> Client:
    """A client of a daemon of this very version."""
    with _start_lock():
        if client := _running():
            try:
                if client.status(_PATIENCE_SECONDS).version == build_version():
                    return client
                retire(client)
            except DaemonError:
                client.close()  # It was just exiting.
                if _daemon_is_alive(seconds_to_exit=5):
                    raise
        return _spawn()
