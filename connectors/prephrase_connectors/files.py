"""Writing files so that nothing is ever half written or lost."""

import errno
import hashlib
import os
import platform
import secrets
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path

from prephrase_proto.home import home

_PAUSES_FOR_A_LOCK = (0.02, 0.1, 0.3)  # On Windows, virus scanners hold new files for a moment.
_DIGEST_BYTES = 32


class InUseError(OSError):
    """The folder takes files, but this one cannot be replaced."""


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise type(error)(error.errno, f"cannot write it: {error.strerror}", str(path)) from None


def _partial_prefix() -> str:
    """Names the computer, since a folder may be on a share."""
    return f".prephrase-{zlib.crc32(os.fsencode(platform.node())):08x}"


@lru_cache(maxsize=64)
def _sweep(folder: Path) -> None:
    """Remove what a killed process left half written."""
    for leftover in folder.glob(f"{_partial_prefix()}-*-*.tmp"):
        import psutil

        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(leftover.name.split("-")[2])):
                leftover.unlink()


@contextmanager
def _partial(folder: Path, data: bytes, mode: int = 0o666) -> Iterator[Path]:
    _sweep(folder)
    partial = folder / f"{_partial_prefix()}-{os.getpid()}-{secrets.token_hex(4)}.tmp"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    finally:
        with suppress(OSError):
            partial.chmod(0o600)  # Windows removes no read-only file.
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    for pause in (0, *_PAUSES_FOR_A_LOCK):
        time.sleep(pause)
        with suppress(PermissionError):
            partial.replace(path)
            return
    raise InUseError(errno.EBUSY, "it is open in another program, or read-only")


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def write_atomically(path: Path, data: bytes) -> None:
    with _writing(path):
        if _is_device(path):
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        with _partial(path.parent, data, 0o666 if mode is None else 0o600) as partial:
            if mode is not None:
                with suppress(OSError):  # Some shares and sticks have no modes.
                    partial.chmod(mode)
            _replace(partial, path)


def check_writable(path: Path, source: Path | None = None) -> None:
    """Fail now, before anything is paid for, if the result of `source` could not be written."""
    with _writing(path):
        if _is_device(path):
            return
        folder = next((each for each in path.absolute().parents if each.exists()), path.parent)
        with _partial(folder, b"\0"):
            pass
        room = shutil.disk_usage(folder)  # Some shares report no size at all.
        if source and source.is_file() and room.total and room.free < 2 * source.stat().st_size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _receipt(path: Path) -> Path:
    return home() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def is_own_output(path: Path) -> bool:
    """Whether Prephrase once wrote this path, whatever has become of it since."""
    return _receipt(path).exists()


def _write_unless_edited(path: Path, data: bytes) -> bool:
    receipt, new = _receipt(path), _digest(data)
    known = receipt.read_bytes() if receipt.exists() else b""
    try:
        old = _digest(path.read_bytes()) if path.exists() else new
    except (PermissionError, IsADirectoryError):
        return False
    if old not in (new, known[:_DIGEST_BYTES], known[_DIGEST_BYTES:]):
        return False
    # First, and for both versions: if this process dies, the output must not pass for a source.
    with suppress(OSError):  # The output matters more.
        write_atomically(receipt, new + old)
    try:
        write_atomically(path, data)
    except InUseError:
        return False
    finally:
        if not known and not path.exists():
            receipt.unlink(missing_ok=True)
    return True


def write_sparing_edits(path: Path, data: bytes) -> Path:
    """Write to `path`, or to a numbered name if the file there is open or holds someone's work."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    while not _write_unless_edited(name := next(names), data):
        if not name.exists():
            raise OSError(errno.EACCES, "cannot write it: the folder allows no renaming", str(name))
    return name


def _rescue(name: str, data: bytes) -> Path | None:
    for place in (home, tempfile.gettempdir):
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix="prephrase-unsaved-", dir=place()))
            try:
                write_atomically(folder / name, data)
            except OSError:
                folder.rmdir()
                raise
            return folder / name
    return None


def write_result(path: Path, data: bytes, *, overwrite: bool, is_cached: bool) -> Path:
    """Write a job's output, and say where. What the cache cannot give again is never dropped."""
    try:
        if overwrite:
            with suppress(InUseError):
                write_atomically(path, data)
                return path
        return write_sparing_edits(path, data)
    except OSError as error:
        if is_cached:
            outlook = "run the command again, and it will use the cache"
        elif kept := _rescue(path.name, data):
            outlook = f"the result is in {kept} instead"
        else:
            outlook = "nor could the result be kept anywhere else"
        raise OSError(error.errno, f"{error.strerror}; {outlook}", str(path)) from None
