"""Keeps the code that the daemon started with, since an upgrade may replace it during a job."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType

_PACKAGES = ("prephrase", "prephrase_models", "prephrase_daemon", "prephrase_connectors")


class _KeptLoader(SourceFileLoader):
    source: bytes

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.source, self.path, "exec", dont_inherit=True)


class _KeptModules:
    """Serves a module that is imported late from memory, if its file has changed or gone."""

    def __init__(self) -> None:
        self._sources: dict[str, tuple[Path, bytes]] = {}
        for package in filter(sys.modules.__contains__, _PACKAGES):
            folder = Path(sys.modules[package].__path__[0])
            for path in folder.rglob("[!.]*.py"):
                parts = path.relative_to(folder).with_suffix("").parts
                name = ".".join((package, *parts)).removesuffix(".__init__")
                if name not in sys.modules:
                    self._sources[name] = path, path.read_bytes()

    def find_spec(
        self, name: str, search: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        path, source = self._sources[name]
        with suppress(OSError):
            if path.read_bytes() == source:
                return None  # Python's own way has it compiled already.
        loader = _KeptLoader(name, str(path))
        loader.source = source
        return spec_from_file_location(name, path, loader=loader)


def keep_own_code() -> None:
    sys.meta_path.insert(0, _KeptModules())
