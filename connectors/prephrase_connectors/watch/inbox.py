"""Which files in a folder are new or changed, and have finished arriving."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

NOTE_SUFFIX = ".error.txt"
SETTLE_SECONDS = 2
FIRST_RETRY_SECONDS = 15
LONGEST_RETRY_SECONDS = 15 * 60

_JUNCTION = 0xA0000003
_TEMPORARY_STARTS = (".", "~", "$recycle.bin", "__macosx", "@eadir")
_TEMPORARY_ENDS = (
    *("~", "#", ".tmp", ".temp", ".bak", ".swp", ".lock", ".lck"),
    *(".part", ".partial", ".filepart", ".crdownload", ".download"),
    *("thumbs.db", "desktop.ini", NOTE_SUFFIX),
)


class Stamp(NamedTuple):
    size: int
    modified: int
    changed: int  # Copying tools restore the time of modification, but cannot set this.


@dataclass
class Arrival:
    """One state of one file."""

    name: Path  # Relative to the folder.
    stamp: Stamp
    due: float | None  # When to hand it out; None once it has been.
    retries: int = 0


def _stamp_of(path: Path) -> Stamp | None:
    """None for anything but a plain file: a link could lead to someone else's files."""
    try:
        status = path.lstat()
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _is_temporary(name: str) -> bool:
    return name.lower().startswith(_TEMPORARY_STARTS) or name.lower().endswith(_TEMPORARY_ENDS)


class Inbox:
    def __init__(
        self,
        folder: Path,
        excluded: list[Path],
        clock: Callable[[], float],
        warn: Callable[[str], None],
    ) -> None:
        self.folder = folder
        self._excluded, self._clock, self._warn = excluded, clock, warn
        self._known: dict[Path, Arrival] = {}
        self._unreadable: set[str] = set()

    @property
    def is_settling(self) -> bool:
        return any(each.due is not None and not each.retries for each in self._known.values())

    def scan(self) -> list[Arrival]:
        """Hand out, oldest first, each file that has not changed for a while, once."""
        now = self._clock()
        known = {}
        for path in self._files():
            if stamp := _stamp_of(path):
                name = path.relative_to(self.folder)
                arrival = self._known.get(name)
                if not arrival or arrival.stamp != stamp:
                    arrival = Arrival(name, stamp, self._clock() + SETTLE_SECONDS)
                known[name] = arrival
        self._known = known
        ready = [each for each in known.values() if each.due is not None and each.due <= now]
        for arrival in ready:
            arrival.due = None
        return sorted(ready, key=lambda each: (each.stamp.modified, each.name))

    def defer_if_changed(self, arrival: Arrival) -> bool:
        """Tell whether a file has changed or gone since it was handed out."""
        has_changed = _stamp_of(self.folder / arrival.name) != arrival.stamp
        if has_changed:
            self.retry(arrival)  # A share may come back with the file as it was.
        return has_changed

    def retry(self, arrival: Arrival) -> None:
        """Hand a file out again later, waiting twice as long each time."""
        wait = min(FIRST_RETRY_SECONDS * 2**arrival.retries, LONGEST_RETRY_SECONDS)
        arrival.due = self._clock() + wait
        arrival.retries += 1

    def _files(self) -> Iterator[Path]:
        errors: list[OSError] = []
        for folder, subfolders, files in os.walk(self.folder, onerror=errors.append):
            subfolders[:] = [name for name in subfolders if self._is_wanted(Path(folder, name))]
            yield from filter(self._is_wanted, (Path(folder, name) for name in files))
        unreadable = {f"Cannot read {error.filename}: {error.strerror}" for error in errors}
        for message in unreadable - self._unreadable:
            self._warn(message)
        self._unreadable = unreadable

    def _is_wanted(self, path: Path) -> bool:
        if _is_temporary(path.name):
            return False
        with suppress(OSError):  # os.walk does not take Windows' junctions for links.
            if sys.platform == "win32" and path.lstat().st_reparse_tag == _JUNCTION:
                return False
        # Compared on disk, since a name may be spelled in another case.
        with suppress(OSError):
            named = (each for each in self._excluded if each.name.lower() == path.name.lower())
            return not any(map(path.samefile, named))
        return True
