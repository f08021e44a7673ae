"""Running an engine's program so that it cannot hang a job, flood memory or be left behind."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from prephrase.errors import SetupError, SuspectSegmentError
from prephrase_models.engines import guardian
from prephrase_models.engines.faults import HungError, check_wanted

_POLL_SECONDS = 0.1
_OUTPUT_FOR_A_BYTE = 100
_SPARE_OUTPUT_BYTES = 1 << 20

if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _APART: dict[str, Any] = {"start_new_session": True}


class _Guard:
    """Keeps a guardian told of the running programs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pids: set[int] = set()
        self._guardian: subprocess.Popen[bytes] | None = None

    def _tell(self) -> None:
        with suppress(OSError):  # Translating matters more.
            if not self._guardian or self._guardian.poll() is not None:
                self._guardian = subprocess.Popen(
                    [sys.executable, "-I", "-S", guardian.__file__],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    **_APART,
                )
            if pipe := self._guardian.stdin:
                pipe.write(" ".join([*map(str, self._pids), "\n"]).encode())

    @contextmanager
    def __call__(self, pid: int) -> Iterator[None]:
        with self._lock:
            self._pids.add(pid)
            self._tell()
        try:
            yield
        finally:
            with self._lock:
                self._pids.discard(pid)
                self._tell()


_guarded = _Guard()


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:  # If it stops reading, its exit status will say why.
        pipe.write(data)


def run_program(arguments: Sequence[str], data: bytes, folder: str | None, seconds: float) -> bytes:
    """What the program prints for this input."""
    name = Path(arguments[0]).name
    most_bytes = _OUTPUT_FOR_A_BYTE * len(data) + _SPARE_OUTPUT_BYTES
    check_wanted()
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # It may quote the text, which no log may hold.
            cwd=folder,
            env={**os.environ, "PYTHONIOENCODING": "utf-8"},  # Not Windows' code page.
            **_APART,
        )
    except OSError as error:
        raise SetupError(f"cannot run {name}: {error.strerror}") from None
    output = bytearray()

    def collect(pipe: IO[bytes]) -> None:
        with pipe:
            output.extend(pipe.read(most_bytes))
        if len(output) < most_bytes:
            process.wait()

    give_up = time.monotonic() + seconds
    # Threads, as Windows cannot wait on a pipe with a time limit.
    collector = threading.Thread(target=collect, args=(process.stdout,), daemon=True)
    with _guarded(process.pid):
        try:
            threading.Thread(target=_feed, args=(process.stdin, data), daemon=True).start()
            collector.start()
            while collector.is_alive():
                check_wanted()
                if time.monotonic() > give_up:
                    raise HungError(f"{name} gave no answer within {seconds:.0f} seconds")
                collector.join(_POLL_SECONDS)
            if len(output) == most_bytes:
                raise SuspectSegmentError(f"{name} does not stop printing")
        except BaseException:
            guardian.kill_tree(process.pid)
            process.kill()
            process.wait()
            raise
    if process.returncode:
        raise SuspectSegmentError(f"{name} failed with exit status {process.returncode}")
    return bytes(output)
