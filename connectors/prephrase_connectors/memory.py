"""The index of a `--memory` file: built once, and again when the file changes."""

import hashlib
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from prephrase.errors import InputError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import RETRIEVALS, Options
from prephrase_connectors.settings import Settings
from prephrase_proto.home import home


def indexes_folder() -> Path:
    return home() / "memories"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _retrieval(name: str) -> str:
    return RETRIEVALS[RETRIEVALS.index(name)]


class MemoryFile(NamedTuple):
    path: Path
    retrieval: str

    @staticmethod
    def from_settings(settings: Settings) -> "MemoryFile | None":
        path = settings.get("memory", Path, None)
        retrieval = settings.get("retrieval", _retrieval, RETRIEVALS[0])
        return MemoryFile(path, retrieval) if path else None

    def indexed(self, options: Options, languages: LanguagePair) -> str:
        """The folder of the index for this pair."""
        from prephrase_models.engines import takes_examples
        from prephrase_models.memory import FORMAT

        if not takes_examples(options.engine):
            raise UsageError("--memory needs a language model as --engine: a GGUF model or openai")
        try:
            status = self.path.stat()
        except OSError as error:
            raise InputError(f"cannot read the memory {self.path}: {error.strerror}") from None
        versions = indexes_folder() / _digest(self.path.resolve(), languages, self.retrieval)
        folder = versions / _digest(status.st_size, status.st_mtime_ns, FORMAT)
        if not folder.is_dir():
            versions.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{versions}.lock"):
                if not folder.is_dir():
                    for old in versions.iterdir():
                        shutil.rmtree(old, ignore_errors=True)  # Windows keeps what is in use.
                    self._build(folder.with_suffix(".partial"), languages).rename(folder)
        return str(folder)

    def _build(self, folder: Path, languages: LanguagePair) -> Path:
        from prephrase_connectors.corpus import read_corpus
        from prephrase_connectors.formats.document import Reading
        from prephrase_models import memory
        from prephrase_models.registry import Models

        print(f"Indexing {self.path.name} (again only when it changes)", file=sys.stderr)
        pairs = read_corpus(self.path, Reading(*languages))
        examples = [memory.Example(pair.source.text, pair.reference.text) for pair in pairs]
        found, wanted = pairs[0].languages.primary(), languages.primary()
        if found == wanted[::-1]:
            examples = [memory.Example(target, source) for source, target in examples]
        elif found != wanted:
            raise InputError(f"{self.path}: the memory is {found}, but the job is {wanted}")
        memory.build(folder, examples, Models().embedder() if self.retrieval == "vectors" else None)
        return folder
