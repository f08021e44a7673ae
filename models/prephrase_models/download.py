"""A model's published files.

The hub client's own downloads stay in its cache for ever, and start afresh after an interruption.
So weights that are only to be converted go to a folder of ours, by the client's lower calls.
"""

import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from huggingface_hub import (
    constants,
    hf_hub_url,
    model_info,
    snapshot_download,
    try_to_load_from_cache,
)
from huggingface_hub.file_download import http_get
from huggingface_hub.hf_api import RepoSibling
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from prephrase.errors import SetupError
from prephrase_models.catalogue import Entry

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]
COMET_FILES = ["hparams.yaml", "checkpoints/model.ckpt"]
_WEIGHTS = (["model.safetensors", "model-*.safetensors"], ["pytorch_model*.bin"])  # Best first.
_LAYER = re.compile(r"\bencoder\.layer\.(\d+)\.")
_HEADER_START = 8  # A safetensors file begins with the length of its header.

constants.DOWNLOAD_CHUNK_SIZE = CHUNK = 4 * 2**20


def _matching(names: Iterable[str], patterns: list[str]) -> list[str]:
    plain = (name for name in names if not {"/", "\\", ":"} & set(name))
    return [name for name in plain if any(fnmatchcase(name, each) for each in patterns)]


def _weights(entry: Entry, names: list[str]) -> list[str]:
    if entry.file or entry.kind == "comet":
        return [name for name in names if name == (entry.file or COMET_FILES[1])]
    return next(filter(None, (_matching(names, patterns) for patterns in _WEIGHTS)), [])


def _wanted(entry: Entry, names: list[str]) -> list[str]:
    if not (weights := _weights(entry, names)):
        raise SetupError(f"it has no {entry.file or 'weights'}")
    if entry.file or entry.kind == "comet":
        return [*_matching(names, [] if entry.file else COMET_FILES[:1]), *weights]
    # tokenizer.json holds all that the vocabularies in plain text do.
    unread = _matching(names, ["*.txt", "vocab.json"]) if "tokenizer.json" in names else []
    return [name for name in _matching(names, SMALL_FILES) if name not in unread] + weights


def cached(hub: str, patterns: list[str]) -> Path:
    """These files in the hub client's cache, which gains those that it lacks."""
    if Path(hub).is_absolute():
        return Path(hub)
    nested = [] if any("/" in pattern for pattern in patterns) else ["*/*"]
    return Path(snapshot_download(hub, allow_patterns=patterns, ignore_patterns=nested))


def cached_model(hub: str) -> Path:
    """A whole model in the hub client's cache, for weights that will be needed again."""
    folder = cached(hub, [*SMALL_FILES, *_WEIGHTS[0]])
    return folder if any(folder.glob("*.safetensors")) else cached(hub, _WEIGHTS[1])


def _snapshot(entry: Entry, revision: str | None = None) -> Path | None:
    """Where the hub client's cache has the model's weights already, if it does."""
    name = entry.file or (COMET_FILES[0] if entry.kind == "comet" else "config.json")
    found = try_to_load_from_cache(entry.hub, name, revision=revision)
    if not isinstance(found, str):
        return None
    folder = Path(found).parents[name.count("/")]
    names = [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.exists()]
    return folder if _weights(entry, names) else None


class _Reached(Exception):
    pass


class _Transfer(io.BufferedWriter):
    """A file that grows by download, from where an earlier run left it."""

    def __init__(self, path: Path, url: str, size: int) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._url, self._size, self._goal = url, size, size
        if self.tell():
            self.resize(max(self.tell() - CHUNK, 0))  # A power cut may have spoilt the last chunk.

    def resize(self, size: int) -> None:
        super().truncate(size)
        self.seek(size)

    def truncate(self, size: int | None = None) -> int:
        """The client starts again, since this server can only send a file from its beginning."""
        self._goal = self._size
        return super().truncate(size)

    def write(self, chunk: Any) -> int:
        written = super().write(chunk)
        self.flush()
        os.fsync(self.fileno())
        if self._goal <= self.tell() < self._size:
            raise _Reached
        return written

    def fetch_up_to(self, goal: int) -> None:
        self._goal = goal
        if self.tell() < goal:
            file: Any = self
            with suppress(_Reached):
                http_get(
                    self._url,
                    file,
                    resume_size=self.tell(),
                    headers=build_hf_headers(),
                    expected_size=self._size,
                )


def _unused_spans(transfer: _Transfer, path: Path, layers: int) -> list[list[int]]:
    """Where a safetensors file keeps the layers above the last that is used."""
    with path.open("rb", buffering=0) as file:
        transfer.fetch_up_to(_HEADER_START)
        length = int.from_bytes(file.read(_HEADER_START), "little")
        transfer.fetch_up_to(_HEADER_START + length)
        try:
            header = json.loads(file.read(min(length, path.stat().st_size)))
        except ValueError:
            raise SetupError(f"{path.stem} arrived damaged; try again") from None
    return sorted(
        [_HEADER_START + length + offset for offset in tensor["data_offsets"]]
        for name, tensor in header.items()
        if (layer := _LAYER.search(name)) and int(layer[1]) >= layers
    )


def _is_intact(path: Path, published: RepoSibling, has_gaps: bool) -> bool:
    if path.stat().st_size != published.size:
        return False
    if has_gaps or not published.lfs:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == published.lfs.sha256


def _fetch_file(url: str, published: RepoSibling, layers: int, path: Path) -> None:
    part, size = path.with_name(f"{path.name}.part"), published.size or 0
    part.parent.mkdir(parents=True, exist_ok=True)
    with _Transfer(part, url, size) as transfer:
        can_skip = layers and path.suffix == ".safetensors"
        gaps = _unused_spans(transfer, part, layers) if can_skip else []
        for start, end in gaps:
            transfer.fetch_up_to(start)
            transfer.resize(max(end, transfer.tell()))  # Zeros, which nothing reads.
        transfer.fetch_up_to(size)
    if not _is_intact(part, published, bool(gaps)):
        raise SetupError(f"{path.name} arrived damaged; try again")
    part.replace(path)


def fetch(entry: Entry, scratch: Path, announce: Callable[[int], None]) -> Path:
    """The folder of a model's files: the user's own, the hub client's, or one within `scratch`.

    `announce` is told how many bytes `scratch` will hold, before any is fetched.
    """
    if Path(entry.hub).is_absolute():
        return Path(entry.hub)
    try:
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        listing = model_info(entry.hub, files_metadata=True, timeout=timeout)
    except Exception:  # Its type depends on the client's version and its HTTP library.
        if snapshot := _snapshot(entry):
            return snapshot
        raise
    files = {file.rfilename: file for file in listing.siblings or ()}
    names = _wanted(entry, list(files))
    snapshot = _snapshot(entry, listing.sha)
    if snapshot and all((snapshot / name).exists() for name in _weights(entry, names)):
        return Path(snapshot_download(entry.hub, revision=listing.sha, allow_patterns=names))
    # Parts of two revisions must never be joined.
    folder = scratch / re.sub(r"\W", "", str(listing.sha))[:8]
    if not folder.is_dir():
        shutil.rmtree(scratch, ignore_errors=True)
    announce(sum(files[name].size or 0 for name in names))
    for name in names:
        if not (folder / name).is_file():
            url = hf_hub_url(entry.hub, name, revision=listing.sha)
            _fetch_file(url, files[name], entry.layers, folder / name)
    return folder
