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
from prephrase.options import Options
from prephrase_models.catalogue import Entry, models_for
from prephrase_models.extras import EXTRA_OF_KIND, require

_LAYOUT_VERSION = 1
GATED = "it is gated"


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


def _advice(entry: Entry, failure: dict[str, str]) -> str:
    page = f"https://huggingface.co/{entry.hub}"
    if failure["verb"] != "download":
        return ""
    if entry.gated or failure["error"] == GATED:
        return f"; accept its licence at {page}, then run: hf auth login"
    return f"; check the name and the network, or download it from {page} and give its path"


class Store:
    def __init__(self) -> None:
        default = platformdirs.user_cache_path("prephrase", appauthor=False) / "models"
        self._root = Path(os.environ.get("PREPHRASE_MODELS") or default)
        self.preparing: dict[Path, Preparation] = {}

    def folder_of(self, entry: Entry) -> Path:
        return self._root / f"{Path(entry.hub).name}-{revision_of(entry)}"

    def has(self, entry: Entry) -> bool:
        return _is_used_in_place(entry) or self.folder_of(entry).is_dir()

    def fetch(self, entry: Entry) -> Path:
        """Return the prepared model's folder or GGUF file, making it first if need be."""
        require(EXTRA_OF_KIND.get(entry.kind), entry.name)  # Before gigabytes are fetched in vain.
        if _is_used_in_place(entry):
            return Path(entry.hub)
        folder = self.folder_of(entry)
        if not folder.is_dir():
            self._root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    self._prepare(entry, folder)
        return folder / Path(entry.file).name

    def _prepare(self, entry: Entry, folder: Path) -> None:
        # The folder appears only when whole, so an interrupted run is simply redone.
        partial = Path(f"{folder}.partial")
        arguments = [entry.hub, entry.file, entry.kind, str(entry.layers), str(partial)]
        failure = {"verb": "convert", "error": "the converter was killed; is memory short?"}
        self.preparing[folder] = Preparation(entry.hub, "downloading", 0, entry.megabytes * 10**6)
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
                cause = f"{failure['error']}{_advice(entry, failure)}"
                raise SetupError(f"cannot {failure['verb']} the model {entry.hub}: {cause}")
            partial.rename(folder)
        finally:
            del self.preparing[folder]
            shutil.rmtree(partial, ignore_errors=True)
