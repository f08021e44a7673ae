"""A prepared model's folder. It appears only when whole, and lists its files, so damage shows."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

_SIZES_FILE = "sizes.json"
MISSING = "it is missing"


def scratch_of(folder: Path) -> Path:
    """Where the published files lie until they are converted."""
    return Path(f"{folder}.download")


def bytes_in(folder: Path) -> int:
    total = 0
    with suppress(OSError):  # A download renames its files as it goes.
        for file in folder.rglob("*"):
            total += file.stat().st_size if file.is_file() else 0
    return total


def damage_in(folder: Path) -> str:
    """Why the folder cannot be used, or nothing."""
    try:
        sizes = json.loads((folder / _SIZES_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except ValueError:
        return f"{folder / _SIZES_FILE} is damaged"
    for name, size in sizes.items():
        if not (folder / name).is_file():
            return f"{folder / name} is missing"
        if (folder / name).stat().st_size != size:
            return f"{folder / name} is damaged"
    return ""


def publish(partial: Path, folder: Path) -> None:
    import tenacity

    files = [file for file in partial.rglob("*") if file.is_file()]
    sizes = {file.relative_to(partial).as_posix(): file.stat().st_size for file in files}
    (partial / _SIZES_FILE).write_text(json.dumps(sizes), encoding="ascii")
    for file in [*files, partial / _SIZES_FILE]:
        # A link to a read-only file cannot be opened so, and was not written here.
        with suppress(PermissionError), file.open("rb+") as opened:
            os.fsync(opened.fileno())
    # On Windows, a virus scanner that is reading a new file keeps its folder from being renamed.
    for attempt in tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        wait=tenacity.wait_fixed(0.5),
        stop=tenacity.stop_after_delay(30),
        reraise=True,
    ):
        with attempt:
            if folder.exists():
                shutil.rmtree(folder)
            partial.rename(folder)
