"""Which files a command's paths mean, and where their results go."""

import glob
import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import InputError, UsageError
from prephrase_connectors.files import is_own_output
from prephrase_connectors.formats import SUFFIXES


class Source(NamedTuple):
    path: Path
    name: Path  # Its place under an output folder.


def _spelling(path: Path) -> str:
    """The same for two names of one place, as far as this system's usual disks ignore case."""
    name = os.path.normcase(path)
    return unicodedata.normalize("NFD", name).casefold() if sys.platform == "darwin" else name


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # The second marks Office's lock files.


def _in_folder(folder: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        files = (Path(place, name) for name in names if not _is_hidden(name))
        for file in files:
            if file.suffix.lower() in SUFFIXES and file.is_file() and not is_own_output(file):
                yield file


def _matches(path: Path) -> list[Path]:
    """Windows shells leave * and ? to the program. Brackets are part of many names."""
    if os.path.lexists(path) or set(str(path)).isdisjoint("*?"):
        return []
    found = map(Path, glob.glob(str(path).replace("[", "[[]")))  # noqa: PTH207 (It may be absolute.)
    return sorted(match for match in found if not _is_hidden(match.name))


def _sources(paths: Sequence[Path]) -> Iterator[Source]:
    for path in paths:
        if matches := _matches(path):
            yield from _sources(matches)
        elif not path.is_dir():
            yield Source(path, Path(path.name))
        elif files := sorted(_in_folder(path)):
            yield from (Source(file, file.relative_to(path)) for file in files)
        else:
            raise InputError(f"{path}: no file to translate in this folder")


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Each file once, however often and in whatever way it is named."""
    found: dict[object, Source] = {}
    for source in _sources(paths):
        place = (_spelling(source.path.parent.resolve() / source.path.name), _identity(source.path))
        found.setdefault(place, source)
    return list(found.values())


def is_folder_output(output: str, paths: Sequence[Path], sources: Sequence[Source]) -> bool:
    many = len(sources) > 1 or sources[0].path not in [*paths, *_matches(paths[0])]
    return many or Path(output).is_dir() or output.endswith(("/", os.sep))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all links to a file. Some network drives number every file 0."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def check_outputs(outputs: Sequence[Path], sources: Sequence[Source]) -> None:
    taken = {_spelling(source.path.resolve()) for source in sources} if outputs else set()
    inputs = {_identity(source.path) for source in sources} - {None}
    for output in outputs:
        place = _spelling(output.resolve())
        if place in taken or _identity(output) in inputs:
            raise UsageError(f"{output}: would be written over an input or another output")
        taken.add(place)
