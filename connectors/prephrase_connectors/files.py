"""Writing files so that nothing is ever half written or lost."""

import hashlib
import os
import secrets
from itertools import count
from pathlib import Path

from prephrase_proto.home import home


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".prephrase-{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write it: {error.strerror}", str(path)) from None
    finally:
        if partial.exists():
            partial.unlink()


def _receipt(path: Path) -> Path:
    return home() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def is_own_output(path: Path) -> bool:
    """Whether Prephrase once wrote this path, whatever has become of it since."""
    return _receipt(path).exists()


def _is_replaceable(path: Path, data: bytes) -> bool:
    if not path.exists():
        return True
    written = _receipt(path).read_bytes() if is_own_output(path) else None
    return _digest(path.read_bytes()) in (written, _digest(data))


def write_sparing_edits(path: Path, data: bytes) -> Path:
    """Write to `path`, or to a numbered name if the file there holds someone's work."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    if not _is_replaceable(path, data):
        path = next(other for other in numbered if _is_replaceable(other, data))
    write_atomically(path, data)
    write_atomically(_receipt(path), _digest(data))
    return path
