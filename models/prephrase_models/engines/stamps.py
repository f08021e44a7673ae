"""Telling that files have changed, without reading them."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

Stamp = list[tuple[str, int, int]]

_MOST_FILES = 2_000


def stamp(path: Path) -> Stamp:
    """The name, size and time of a file, or of those in a folder. Empty if it names neither."""
    stamps = []
    with suppress(OSError, ValueError):
        files = islice(path.rglob("*"), _MOST_FILES) if path.is_dir() else [path]
        for file in sorted(files):
            if file.is_file() and "__pycache__" not in file.parts:
                status = file.stat()
                stamps.append((str(file), status.st_size, status.st_mtime_ns))
    return stamps
