"""The program that downloads and converts one model, and puts it in the store.

It runs by itself, so that torch and the full-size weights never enter the daemon. It prints JSON
lines: progress, and the cause if it fails. It holds the model's lock itself, so that even one whose
parent was killed cannot race with the next.
"""

import errno
import json
import os
import shutil
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock

from prephrase.errors import SetupError
from prephrase_models.catalogue import Entry
from prephrase_models.model_folder import bytes_in, damage_in, publish, scratch_of
from prephrase_models.store import first_line

_REPORT_SECONDS = 0.2
_KEPT_AS_PUBLISHED = ("gguf", "comet", "metricx")
_SHRINKAGE = 3  # Weights of 32 bits become 8, and the tokenizer and head stay as they are.
_reporting = threading.Lock()


class _NoRoom(OSError):
    pass


def _say(**fields: object) -> None:
    try:
        with _reporting:
            os.write(1, f"\n{json.dumps(fields)}\n".encode())
    except OSError:  # Whoever wanted the model has gone.
        os._exit(1)


def _is_full_disk(error: Exception) -> bool:
    # The tokenizers library has only the system's words for it.
    is_said = os.strerror(errno.ENOSPC) in str(error)
    return is_said or isinstance(error, _NoRoom) or getattr(error, "errno", None) == errno.ENOSPC


def _spares_the_download(error: Exception) -> bool:
    """Whether a conversion failed by the computer's fault, and not by that of the files."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    is_memory = isinstance(error, MemoryError) or "memory" in str(
        error
    )  # torch has no type for it.
    is_setup = isinstance(error, ImportError | PermissionError | LocalEntryNotFoundError)
    return is_memory or is_setup or _is_full_disk(error)


def _download_failure(entry: Entry, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    page = f"https://huggingface.co/{entry.hub}"
    by_hand = f"or download it from {page} and give its path"
    if isinstance(error, GatedRepoError):
        return f"it is gated; accept its licence at {page}, then run: hf auth login"
    if isinstance(error, RepositoryNotFoundError):
        return f"the hub has no such model, or it is private; check the name, {by_hand}"
    if isinstance(error, SetupError) or getattr(error, "filename", None):
        return first_line(error)
    return (
        f"the hub cannot be reached, or refuses it ({first_line(error)}); "
        f"check the network and try again, which resumes, {by_hand}"
    )


class _Preparer:
    def __init__(self, entry: Entry, folder: Path) -> None:
        self._entry, self._folder, self._scratch = entry, folder, scratch_of(folder)
        self._partial = Path(f"{folder}.partial")
        self._stage, self._total = "downloading", 0

    def report(self) -> None:
        """This also notices when nobody listens any more."""
        while True:
            done, total = bytes_in(self._scratch), self._total
            sizes = {"done": done, "total": total} if self._stage == "downloading" else {}
            _say(stage=self._stage, **sizes)
            time.sleep(_REPORT_SECONDS)

    def _converted_size(self, published: int) -> int:
        return 0 if self._entry.kind in _KEPT_AS_PUBLISHED else published // _SHRINKAGE

    def _need(self, size: int) -> None:
        if size > (free := shutil.disk_usage(self._folder.parent).free):
            raise _NoRoom(f"it needs {size / 1e6:,.0f} MB more, and {free / 1e6:,.0f} MB are free")

    def _announce(self, total: int) -> None:
        self._need(total - bytes_in(self._scratch) + self._converted_size(total))
        self._total = total

    def _make(self) -> None:
        from prephrase_models.download import fetch

        shutil.rmtree(self._partial, ignore_errors=True)
        source = fetch(self._entry, self._scratch, self._announce)
        self._stage = "converting"
        # One conversion at a time, so that their memory does not add up.
        with FileLock(self._folder.with_name("converting.lock")):
            from prephrase_models.convert import prepare

            largest = max((file.stat().st_size for file in source.iterdir()), default=0)
            self._need(self._converted_size(self._total or largest))
            prepare(source, self._entry.file, self._entry.kind, self._entry.layers, self._partial)
        publish(self._partial, self._folder)

    def _explain(self, error: Exception) -> str:
        is_download = self._stage == "downloading"
        if _is_full_disk(error):
            detail = f": {error}" if isinstance(error, _NoRoom) else ""
            cause = (
                f"the disk of {self._folder.parent} is too full{detail}; "
                "make room, or set PREPHRASE_MODELS to a folder on another disk"
            )
        else:
            cause = _download_failure(self._entry, error) if is_download else first_line(error)
        verb = "download" if is_download else "convert"
        return f"cannot {verb} the model {self._entry.hub}: {cause}"

    def run(self) -> None:
        with FileLock(f"{self._folder}.lock"):
            try:
                if damage_in(self._folder):
                    self._make()
            except Exception as error:
                shutil.rmtree(self._partial, ignore_errors=True)
                is_download = self._stage == "downloading"
                if isinstance(error, SetupError) or not (
                    is_download or _spares_the_download(error)
                ):
                    shutil.rmtree(self._scratch, ignore_errors=True)
                _say(error=self._explain(error))


def main(hub: str, file: str, kind: str, layers: str, folder: str) -> None:
    preparer = _Preparer(Entry(hub, hub, kind, file=file, layers=int(layers)), Path(folder))
    threading.Thread(target=preparer.report, daemon=True).start()
    try:
        Path(folder).parent.mkdir(parents=True, exist_ok=True)
        preparer.run()
    except OSError as error:
        _say(error=f"cannot write in the model folder: {error}; set PREPHRASE_MODELS to another")


if __name__ == "__main__":
    main(*sys.argv[1:])
