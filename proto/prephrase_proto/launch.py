"""Finding the daemon, and starting it when none of this version runs."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from prephrase.errors import DaemonError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Result
from prephrase.segment import Segment
from prephrase_proto.client import Client
from prephrase_proto.home import Address, build_version, home

_PATIENCE_SECONDS = 60
_MOST_LOG_BYTES = 1 << 20
_DEFAULTS = Options()


class _ResumingClient(Client):
    """If the daemon dies under a job, a new one gets the segments that have no outcome yet.

    Only once, since the job itself may be what kills it.
    """

    def translate_all(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options = _DEFAULTS
    ) -> Iterator[tuple[int, Result | Failure]]:
        waiting = dict(enumerate(segments))
        try:
            for index, outcome in super().translate_all(segments, languages, options):
                del waiting[index]
                yield index, outcome
            return
        except DaemonError:
            if self._is_answered():
                raise
        indexes = list(waiting)
        with connect() as successor:
            rest = Client.translate_all(successor, list(waiting.values()), languages, options)
            for place, outcome in rest:
                yield indexes[place], outcome

    def _is_answered(self) -> bool:
        try:
            self.status(_PATIENCE_SECONDS)
        except DaemonError:
            return False
        return True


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
            with suppress(OSError):
                Address.path().unlink()
            return False
    except Timeout:
        return True


def _running() -> Client | None:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while _daemon_is_alive():
        if address := Address.read():
            return _ResumingClient(address)
        if time.monotonic() > give_up:  # Until then, it may be starting or stopping.
            raise DaemonError(f"a daemon runs, but cannot be found by {Address.path()}")
        time.sleep(0.05)
    return None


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


def _check_home() -> None:
    """On a full disk the daemon could not even log why it fails."""
    try:
        with tempfile.TemporaryFile(dir=home()) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise DaemonError(f"cannot write in {home()}: {error.strerror}") from None


def _spawn() -> Client:
    _check_home()
    stale = Address.read()  # Windows removes no file that is being read.
    log = home() / "daemon.log"
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        detached = {"creationflags": flags}
    # The last daemon may still be writing to the log, or have left the cause of its death there.
    with log.open("ab") as output:
        if output.tell() > _MOST_LOG_BYTES:
            output.truncate(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "prephrase_connectors.background"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=home(),
            **detached,
        )
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not (address := Address.read()) or address == stale:
        if process.poll() is not None or time.monotonic() > give_up:
            process.kill()
            raise DaemonError(f"the daemon did not start; see {log}")
        time.sleep(0.01)
    return _ResumingClient(address)


def _is_installed(version: str) -> bool:
    if version != build_version():
        build_version.cache_clear()  # This may be a watch that has run since before an upgrade.
    return version == build_version()


def connect() -> Client:
    """A client of a daemon of the installed version."""
    with _start_lock():
        if client := _running():
            try:
                if _is_installed(client.status(_PATIENCE_SECONDS).version):
                    return client
                retire(client)
            except DaemonError:
                client.close()  # It was just exiting.
                if _daemon_is_alive(seconds_to_exit=5):
                    raise
        return _spawn()
