"""Reading `settings.toml`. A mistyped key is refused, since it may be a cap or an engine."""

import codecs
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from prephrase.errors import UsageError
from prephrase.programs import COMMAND
from prephrase.services import SERVICES, fields_of, variable_for

_KEYS = """
    format engine from to method profile iterations glossary memory retrieval gpu_megabytes budget
    daily_cap cache cache_megabytes http http_host http_token http_seconds
""".split()
EDITOR_OPTIONS = ("url", "model", "timeout")

_ENGINES = {name: fields_of(name) for name in SERVICES} | {"command": fields_of(COMMAND)}
_TABLES = {name: [field.name for field in fields] for name, fields in _ENGINES.items()}
_TABLES["editor"] = [*EDITOR_OPTIONS, "key"]
_SECRETS = {(name, f.name) for name, fields in _ENGINES.items() for f in fields if f.secret}
_SECRETS.add(("editor", "key"))
_MODELS = "models"  # Its roles are checked with the catalogue.
_BACKSLASH = "a path with backslashes needs 'single quotes'"
_CONTROL = re.compile(r"[\b\f\n\r\t]")


def settings_text(path: Path) -> str:
    """Windows PowerShell saves UTF-16."""
    if not path.exists():
        return ""
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-16" if is_wide else "utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_settings(path: Path) -> dict[str, Any]:
    if not (text := settings_text(path)):
        return {}
    import tomllib

    try:
        values = tomllib.loads(text)
        _check(values)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}{_hint(str(error), text)}") from None
    return values


def _hint(message: str, text: str) -> str:
    place = re.search(r"line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if "\\" in line:
        return f"; {_BACKSLASH}"
    return '; write each line like engine = "deepl" or daily_cap = 200000'


def _check(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name in _TABLES or name == _MODELS:
            if not isinstance(value, dict):
                raise UsageError(f"{name} must be a table, begun by the line [{name}]")
            _check_table(name, value)
        elif name in _KEYS:
            _check_value(name, value)
        else:
            advice = _advice(name, [*_KEYS, *_TABLES, _MODELS])
            raise UsageError(f"there is no setting {name!r}; {advice}")


def _check_table(table: str, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if (table, name) in _SECRETS:
            wizard = ", or run: prephrase setup" * (table in _ENGINES)
            variable = variable_for(table, name)
            raise UsageError(f"[{table}] must not hold a {name}; set {variable}{wizard}")
        if table != _MODELS and name not in _TABLES[table]:
            advice = _advice(name, _TABLES[table])
            if name in _KEYS:
                advice = "move that line above the first [table]"
            raise UsageError(f"[{table}] has no option {name!r}; {advice}")
        _check_value(name, value)


def _check_value(name: str, value: object) -> None:
    if isinstance(value, dict | list):
        raise UsageError(f"{name} takes a single value")
    # "D:\terms\new.csv" is valid TOML, with a tab and a line break in it.
    if name != "engine" and isinstance(value, str) and _CONTROL.search(value.strip()):
        raise UsageError(f"{name}: {_BACKSLASH}")


def _advice(name: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), known, 1)
    return f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
