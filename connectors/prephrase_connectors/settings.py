"""Settings: flags first, then PREPHRASE_* variables, then the settings file."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from prephrase.errors import UsageError
from prephrase.options import DEFAULT_CACHE_MEGABYTES, Options
from prephrase.services import SERVICES, Field, fields_of
from prephrase_connectors.keys import stored_key
from prephrase_connectors.language_names import typed_language
from prephrase_connectors.settings_file import EDITOR_OPTIONS, read_settings
from prephrase_proto.home import home

T = TypeVar("T")

_SWITCH = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


def typed_engine(name: str) -> str:
    return name.lower() if name.lower() in (*SERVICES, "apertium") else name


# Neither a settings file nor a Windows shell expands "~".
_TIDY: dict[str, Callable[[str], str]] = {
    "from": typed_language,
    "to": typed_language,
    "engine": typed_engine,
    "glossary": os.path.expanduser,
    "memory": os.path.expanduser,
}


def _switch(value: str) -> bool:
    if value.lower() not in _SWITCH:
        raise ValueError(value)
    return _SWITCH[value.lower()]


def model_name(name: str) -> str:
    """A path becomes absolute, since the daemon runs in another folder. Known names come first."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a stray "~".)
    if not name or not os.path.exists(path):  # noqa: PTH110 (Path's own raises on a long command.)
        return name
    from prephrase_models.catalogue import SERVER, catalogue

    return name if name in (*SERVICES, "apertium", SERVER, *catalogue()) else str(path.absolute())


def surroundings(folder: Path) -> dict[str, str]:
    """Where to run an engine's program. The daemon may have been started from another shell."""
    return {"folder": str(folder), "path": os.environ.get("PATH", os.defpath)}


def settings_path() -> Path:
    return home() / "settings.toml"


class Settings:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._flags = flags
        self._path = settings_path()
        self._file = read_settings(self._path)

    def get(self, name: str, parse: Callable[[str], T], default: T) -> T:
        variable = f"PREPHRASE_{name.upper()}"
        places: dict[str, Any] = {
            f"--{name.replace('_', '-')}": getattr(self._flags, name, None),
            variable: os.environ.get(variable) or None,
            f"{name} in {self._path}": self._file.get(name),
        }
        for place, value in places.items():
            if value is not None:
                try:
                    return parse(_TIDY.get(name, str)(str(value)))
                except ValueError:
                    raise UsageError(f"{value!r} is not a valid value for {place}") from None
        return default

    def table(self, name: str) -> dict[str, str]:
        """A table of the file, overlaid with PREPHRASE_<NAME>_<KEY> variables."""
        table = self._file.get(name, {})
        prefix = f"PREPHRASE_{name.upper()}_"
        variables = {
            key.removeprefix(prefix).lower(): value
            for key, value in os.environ.items()
            if key.startswith(prefix)
        }
        return {key: str(value) for key, value in (table | variables).items()}

    def engine_options(self, engine: str) -> dict[str, str]:
        """What is set of an engine's options and keys. The daemon says what is missing."""
        fields = {field.name: field for field in fields_of(engine)}
        if not fields:
            return {}
        name = engine.partition(":")[0]
        table = self.table(name)
        own = {key: table.get(key, "").strip() or _stored(name, f) for key, f in fields.items()}
        # The maker's variables serve other programs too. Their keys must neither mix with
        # Prephrase's own, nor go to a server other than the one that those variables name.
        has_own_server = bool(own.get("url") and fields["url"].variables)
        skip_keys = has_own_server or any(own[key] for key, f in fields.items() if f.secret)
        found = {
            key: own[key] or ("" if field.secret and skip_keys else _makers(field))
            for key, field in fields.items()
        }
        return {key: value for key, value in found.items() if value}

    def _editor_options(self) -> dict[str, str]:
        """OPENAI_* variables are not read: they may name a server that must not get the text."""
        table = self.table("editor")
        return {key: table[key].strip() for key in (*EDITOR_OPTIONS, "key") if table.get(key)}

    def cache_megabytes(self) -> int:
        return self.get("cache_megabytes", int, DEFAULT_CACHE_MEGABYTES)

    def options(self) -> Options:
        models = {role: model_name(name) for role, name in self.table("models").items()}
        engine = self.get("engine", model_name, Options.engine)
        return Options(
            engine=engine,
            method=self.get("method", str, Options.method),
            profile=self.get("profile", str, Options.profile),
            iterations=self.get("iterations", int, Options.iterations),
            budget=self.get("budget", float, None),
            models=models,
            engine_options=surroundings(Path.cwd()) | self.engine_options(engine),
            daily_cap=self.get("daily_cap", int, None),
            cache=self.get("cache", _switch, Options.cache),
            cache_megabytes=self.cache_megabytes(),
            editor_options=self._editor_options() if models.get("editor") == "server" else {},
            gpu_megabytes=self.get("gpu_megabytes", int, None),
        )


def _stored(engine: str, field: Field) -> str:
    return (field.secret and stored_key(engine, field.name)) or ""


def _makers(field: Field) -> str:
    return next(filter(None, map(os.environ.get, field.variables)), "").strip()
