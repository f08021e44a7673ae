"""The HTTP edge as flags and settings describe it, and whether it is answering."""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import TYPE_CHECKING

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Term
from prephrase.services import SERVICES, fields_of, variable_for
from prephrase_connectors.glossary import read_glossary
from prephrase_connectors.memory import MemoryFile
from prephrase_connectors.settings import Settings, settings_path
from prephrase_proto.home import Address, home
from prephrase_proto.launch import connect, make_way

if TYPE_CHECKING:
    from prephrase_daemon.http.access import Access
    from prephrase_daemon.http.edge import HttpEdge
    from prephrase_daemon.http.service import Choices

DEFAULT_SECONDS = 3.0

_VARIABLES_FOR_THE_BACKGROUND = {
    *("PREPHRASE_HOME", "PREPHRASE_MODELS", "PREPHRASE_HTTP_TOKEN", "PREPHRASE_EDITOR_KEY"),
    *(
        variable_for(name, field.name)
        for name, service in SERVICES.items()
        for field in service.fields
        if field.secret
    ),
}


@contextmanager
def settings_file_alone() -> Iterator[list[str]]:
    """Hide the PREPHRASE_* variables that hold settings, and yield their names.

    Any command may start the background daemon. An engine named for that one command must not go
    on to receive the CAT tool's text.
    """
    names = {name for name in os.environ if name.startswith("PREPHRASE_")}
    hidden = {name: os.environ.pop(name) for name in names - _VARIABLES_FOR_THE_BACKGROUND}
    try:
        yield sorted(hidden)
    finally:
        os.environ.update(hidden)


def _port(text: str) -> int:
    if not 0 <= int(text) <= 65_535:
        raise ValueError
    return int(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 3_600:
        raise ValueError
    return float(text)


def http_access(settings: Settings) -> "Access | None":
    """Where to listen, or None if HTTP is off."""
    port = settings.get("http", _port, None)
    if port is None:
        return None
    from prephrase_daemon.http.access import Access

    host = settings.get("http_host", str, "localhost")
    return Access(host, port, settings.get("http_token", str, ""))


def background_access() -> "Access | None":
    with settings_file_alone():
        return http_access(Settings(argparse.Namespace()))


def required_access() -> "Access":
    if access := background_access():
        return access
    raise UsageError("no CAT tool is set up yet; run: prephrase setup")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        return path.stat().st_mtime_ns, path.stat().st_size
    except OSError:
        return None


def _chooser(flags: argparse.Namespace) -> "Callable[[], Choices]":
    """Follow the files: who changes the engine for a secret job must not go on using the old."""
    from prephrase_daemon.http.service import Choices

    @lru_cache(maxsize=16)
    def terms(path: Path, languages: LanguagePair, stamp: object) -> tuple[Term, ...]:
        try:
            return read_glossary(path, languages)
        except OSError as error:
            raise SetupError(f"cannot read the glossary {path}: {error.strerror}") from None

    @lru_cache(maxsize=1)
    def choices(stamp: object) -> Choices:
        settings = Settings(flags)
        path = settings.get("glossary", Path, None)
        options, memory = settings.options(), MemoryFile.from_settings(settings)
        return Choices(
            options,
            lambda languages: terms(path, languages, _stamp(path)) if path else (),
            settings.get("from", str, None),
            settings.get("to", str, None),
            settings.get("http_seconds", _seconds, DEFAULT_SECONDS),
            lambda languages: memory.indexed(options, languages) if memory else "",
        )

    def choose() -> Choices:
        chosen = choices(_stamp(settings_path()))
        fields, found = fields_of(chosen.options.engine), chosen.options.engine_options
        if any(field.secret for field in fields) and "key" not in found:
            choices.cache_clear()  # Just after login, the keyring may still be locked.
        return chosen

    return choose


def http_edge(flags: argparse.Namespace) -> "HttpEdge | None":
    access = http_access(Settings(flags))
    if not access:
        return None
    from prephrase_daemon.http.edge import HttpEdge

    return HttpEdge(access, _chooser(flags))


def is_answering(access: "Access") -> bool:
    """Whether this user's daemon, rather than nothing or some other program, has the port."""
    host = "127.0.0.1" if access.host in ("localhost", "0.0.0.0") else access.host
    connection = HTTPConnection("::1" if host == "::" else host, access.port, timeout=5)
    try:
        connection.request("GET", "/")
        greeting = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError):
        return False
    finally:
        connection.close()
    address = Address.read()
    return address is not None and greeting == {"service": "prephrase", "pid": address.pid}


def restart_in_background(access: "Access") -> None:
    with make_way():
        pass
    connect().close()
    if not is_answering(access):
        raise SetupError(
            f"cannot serve CAT tools on port {access.port}; another program, such as OPUS-CAT, "
            f"may be using it (see {home() / 'daemon.log'}). Close it, or give setup another --port"
        )
