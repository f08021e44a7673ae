"""Settings: flags first, then PREPHRASE_* variables, then the settings file."""

import argparse
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from prephrase.errors import UsageError
from prephrase.options import Options
from prephrase_proto.home import home

T = TypeVar("T")


def settings_path() -> Path:
    return home() / "settings.toml"


class Settings:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._flags = flags
        self._path = path = settings_path()
        try:
            self._file = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from None

    def get(self, name: str, parse: Callable[[str], T], default: T) -> T:
        variable = f"PREPHRASE_{name.upper()}"
        places: dict[str, Any] = {
            f"--{name}": getattr(self._flags, name, None),
            variable: os.environ.get(variable) or None,
            f"{name} in {self._path}": self._file.get(name),
        }
        for place, value in places.items():
            if value is not None:
                try:
                    return parse(str(value))
                except ValueError:
                    raise UsageError(f"{value!r} is not a valid value for {place}") from None
        return default

    def table(self, name: str) -> dict[str, str]:
        """A table of the file, overlaid with PREPHRASE_<NAME>_<KEY> variables."""
        table = self._file.get(name, {})
        if not isinstance(table, dict):
            raise UsageError(f"{name} in {self._path} must be a table")
        prefix = f"PREPHRASE_{name.upper()}_"
        variables = {
            key.removeprefix(prefix).lower(): value
            for key, value in os.environ.items()
            if key.startswith(prefix)
        }
        return {key: str(value) for key, value in (table | variables).items()}

    def options(self) -> Options:
        # The daemon runs in another folder, and may have been started from another shell.
        models = {
            role: str(Path(name).resolve()) if Path(name).is_dir() else name
            for role, name in self.table("models").items()
        }
        surroundings = {"folder": str(Path.cwd()), "path": os.environ.get("PATH", os.defpath)}
        return Options(
            engine=self.get("engine", str, Options.engine),
            method=self.get("method", str, Options.method),
            profile=self.get("profile", str, Options.profile),
            iterations=self.get("iterations", int, Options.iterations),
            budget=self.get("budget", float, None),
            models=models,
            engine_options=surroundings,
        )
