"""Converted models on disk. Each is fetched and converted once, then used offline."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from prephrase.errors import SetupError
from prephrase_models.catalogue import Entry

_LAYOUT_VERSION = 1


class Preparation(NamedTuple):
    model: str
    stage: str
    done: int = 0  # Bytes.
    total: int = 0


def revision_of(entry: Entry) -> str:
    """A short name for the weights. A folder's changes when its files do."""
    identity = [entry.hub, entry.kind, entry.layers, _LAYOUT_VERSION]
    if Path(entry.hub).is_dir():
        for path in sorted(Path(entry.hub).iterdir()):
            identity += [path.name, path.stat().st_size, path.stat().st_mtime_ns]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:8]


class Store:
    def __init__(self) -> None:
        default = platformdirs.user_cache_path("prephrase", appauthor=False) / "models"
        self._root = Path(os.environ.get("PREPHRASE_MODELS") or default)
        self.preparing: dict[Path, Preparation] = {}

    def folder_of(self, entry: Entry) -> Path:
        return self._root / f"{Path(entry.hub).name}-{revision_of(entry)}"

    def fetch(self, entry: Entry) -> Path:
        """Return the converted model's folder, making it first if need be."""
        folder = self.folder_of(entry)
        if not folder.is_dir():
            self._root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    self._prepare(entry, folder)
        return folder

    def _prepare(self, entry: Entry, folder: Path) -> None:
        # The folder appears only when whole, so an interrupted run is simply redone.
        partial = Path(f"{folder}.partial")
        arguments = [entry.hub, entry.kind, str(entry.layers), str(partial)]
        failure = {"verb": "convert", "error": "the converter was killed; is memory short?"}
        self.preparing[folder] = Preparation(entry.hub, "downloading")
        try:
            with subprocess.Popen(
                [sys.executable, "-P", "-m", "prephrase_models.convert", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
            ) as converter:
                for line in converter.stdout or ():
                    message = json.loads(line) if line.startswith(b"{") else {}
                    if "error" in message:
                        failure = message
                    elif "stage" in message:
                        self.preparing[folder] = Preparation(entry.hub, **message)
            if converter.returncode:
                raise SetupError(
                    f"cannot {failure['verb']} the model {entry.hub}: {failure['error']}"
                )
            partial.rename(folder)
        finally:
            del self.preparing[folder]
            shutil.rmtree(partial, ignore_errors=True)
