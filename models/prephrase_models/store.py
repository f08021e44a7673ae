"""Converted models on disk. Each is fetched and converted once, then used offline."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import platformdirs

from prephrase.errors import PrephraseError, SetupError
from prephrase.options import Options
from prephrase_models.catalogue import Entry, models_for
from prephrase_models.extras import EXTRA_OF_KIND, require
from prephrase_models.model_folder import MISSING, damage_in, scratch_of

T = TypeVar("T")

_LAYOUT_VERSION = 1


class Preparation(NamedTuple):
    model: str
    stage: str
    done: int = 0  # Bytes.
    total: int = 0


def _is_used_in_place(entry: Entry) -> bool:
    return entry.is_llm and not entry.file


def revision_of(entry: Entry) -> str:
    """A short name for the weights. A folder's changes when its files do."""
    identity = [entry.hub, entry.kind, entry.layers, _LAYOUT_VERSION]
    identity += [entry.file] if entry.file else []
    if (place := Path(entry.hub)).is_absolute():
        files = [*sorted(place.glob("*")), *place.glob("checkpoints/model.ckpt")] or [place]
        for path in filter(Path.exists, files):
            identity += [path.name, path.stat().st_size, path.stat().st_mtime_ns]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:8]


def fingerprint(options: Options) -> str:
    """A short name for every model and trained file that the options use, except the engine."""
    models = models_for(options)
    parts = [
        (revision_of(entry), entry.margin, entry.tuning and entry.tuning.stat().st_mtime_ns)
        for entry in models.values()
    ]
    others = sorted(item for item in options.models.items() if item[0] not in models)
    parts += [(revision_of(Entry(role, folder, role)), 0, None) for role, folder in others]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


class Store:
    def __init__(self) -> None:
        default = platformdirs.user_cache_path("prephrase", appauthor=False) / "models"
        self._root = Path(os.environ.get("PREPHRASE_MODELS") or default)
        self._locks: dict[Path, threading.Lock] = {}
        self.preparing: dict[Path, Preparation] = {}

    def folder_of(self, entry: Entry) -> Path:
        return self._root / f"{Path(entry.hub).name}-{revision_of(entry)}"

    def has(self, entry: Entry) -> bool:
        return _is_used_in_place(entry) or not damage_in(self.folder_of(entry))

    def fetch(self, entry: Entry) -> Path:
        """Return the prepared model's folder or GGUF file, making or mending it if need be."""
        require(EXTRA_OF_KIND.get(entry.kind), entry.name)  # Before gigabytes are fetched in vain.
        if _is_used_in_place(entry):
            return Path(entry.hub)
        folder = self.folder_of(entry)
        with self._locks.setdefault(folder, threading.Lock()):
            if damage := damage_in(folder):
                failure = self._prepare(entry, folder)
                if damage_in(folder):
                    raise SetupError(failure if damage == MISSING else f"{damage}; {failure}")
        # Not by the preparer: Windows cannot delete the files that it has mapped into memory.
        shutil.rmtree(scratch_of(folder), ignore_errors=True)
        return folder / Path(entry.file).name

    def load(self, entry: Entry, loader: Callable[[Path], T]) -> T:
        """Fetch and load a model. Not all damage shows in the sizes of its files."""
        path = self.fetch(entry)
        try:
            return loader(path)
        except (PrephraseError, MemoryError, ImportError):
            raise
        except Exception as error:
            cause = f"cannot load the model {entry.name}: {first_line(error)}"
            remedy = f"; if it is damaged, delete {self.folder_of(entry)} to have it made again"
            raise SetupError(cause if _is_used_in_place(entry) else cause + remedy) from error

    def _prepare(self, entry: Entry, folder: Path) -> str:
        """Run the preparer, and return what to say if it leaves no model."""
        arguments = [entry.hub, entry.file, entry.kind, str(entry.layers), str(folder)]
        failure = f"cannot convert the model {entry.hub}: the converter died; is memory short?"
        self.preparing[folder] = Preparation(entry.hub, "downloading")
        try:
            with subprocess.Popen(
                [sys.executable, "-P", "-m", "prephrase_models.preparer", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as preparer:
                for line in preparer.stdout or ():  # Libraries may print there too.
                    if line.startswith(b'{"error"'):
                        failure = json.loads(line)["error"]
                    elif line.startswith(b'{"stage"'):
                        self.preparing[folder] = Preparation(entry.hub, **json.loads(line))
        finally:
            del self.preparing[folder]
        return failure
