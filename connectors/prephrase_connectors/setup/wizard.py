"""The steps of `prephrase setup`. Nothing is written until a trial translation has worked."""

import argparse
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import tomlkit

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair, primary_language, standard_tag
from prephrase.options import Options
from prephrase.programs import COMMAND, command_words
from prephrase.services import SERVICES, fields_of, variable_for
from prephrase_connectors.commands.serve import DEFAULT_PORT
from prephrase_connectors.files import write_atomically
from prephrase_connectors.http_settings import background_access
from prephrase_connectors.keys import store_key, stored_key
from prephrase_connectors.language_names import typed_language
from prephrase_connectors.settings import (
    Settings,
    model_name,
    settings_path,
    surroundings,
    typed_engine,
)
from prephrase_connectors.settings_file import settings_text
from prephrase_connectors.setup import TOOLS, tools
from prephrase_connectors.setup.connection import connect_tool, disconnect_tools, set_login
from prephrase_connectors.setup.questions import Questions, say
from prephrase_connectors.setup.trial import trial_languages, try_translation
from prephrase_models.engines import pairs_of
from prephrase_models.extras import EXTRAS, require
from prephrase_proto.home import home

_BUILT_IN = "built-in"


def _with_full_paths(engine: str) -> str:
    """The background daemon does not run in this folder."""
    if not engine.startswith(COMMAND):
        return model_name(engine)
    try:
        words = command_words(engine.removeprefix(COMMAND))
    except ValueError:
        return engine  # The trial says what is wrong with it.
    # Unlike Path.is_file, this does not fail on a word too long to be a name.
    full = [str(Path(w).absolute()) if os.path.isfile(w) else w for w in words]  # noqa: PTH113
    return engine if full == words else COMMAND + shlex.join(full)


def _local_pairs(engine: str) -> list[LanguagePair] | None:
    """Raises for an unknown name. A service cannot be asked yet, for want of its key."""
    if engine in SERVICES:
        return None
    return pairs_of(Options(engine=engine, engine_options=surroundings(home())))


def _choose_engine(flags: argparse.Namespace, settings: Settings, ask: Questions) -> str:
    def engine_named(answer: str) -> str:
        name = typed_engine(answer)
        engine = "" if name.lower() == _BUILT_IN else _with_full_paths(name)
        _local_pairs(engine)
        return engine

    if flags.engine:
        return engine_named(flags.engine)
    ask.tell(
        f"On this computer: {_BUILT_IN} (an open model for your languages), apertium, "
        "command:PROGRAM ARGS,\n  or a name from: prephrase models list\n"
        f"Services, which receive your text: {', '.join(SERVICES)}"
    )
    return ask.parsed("Engine", engine_named, settings.get("engine", str, "") or _BUILT_IN)


def _choose_languages(
    flags: argparse.Namespace, settings: Settings, ask: Questions, engine: str
) -> LanguagePair:
    def language(name: str, question: str, usual: str, offered: set[str]) -> str:
        def tag(answer: str) -> str:
            code = standard_tag(typed_language(answer))
            if offered and primary_language(code) not in offered:
                known = ", ".join(sorted(offered))
                raise UsageError(f"{engine} translates {name} {known}, and not {name} {code}")
            return code

        return tag(usual) if getattr(flags, name) else ask.parsed(question, tag, usual)

    pairs = [pair.primary() for pair in _local_pairs(engine) or ()]
    source, target = (settings.get(side, str, "") for side in ("from", "to"))
    usual = trial_languages(source, target, pairs).source
    source = language("from", "Translate a trial sentence from", usual, {p.source for p in pairs})
    targets = {pair.target for pair in pairs if pair.source == primary_language(source)}
    usual = trial_languages(source, target, pairs).target
    return LanguagePair(source, language("to", "Translate it into", usual, targets))


def _engine_options(
    engine: str, given: list[str], known: Mapping[str, str], ask: Questions
) -> dict[str, str]:
    fields = {field.name: field for field in fields_of(engine)}
    options = dict(known)
    flagged = {name: value for name, _, value in (option.partition("=") for option in given)}
    for name in flagged:
        if name not in fields:
            raise UsageError(f"this engine's options are: {', '.join(fields) or 'none'}")
        if fields[name].secret:  # Other programs can read a command line.
            raise UsageError(f"give the {name} in {variable_for(engine, name)}, not as a flag")
    options |= flagged
    for name, field in sorted(fields.items(), key=lambda item: item[1].secret):
        is_usual = name in ("key", "region") or (engine, name) == ("openai", "url")
        if name in flagged or not (field.required or is_usual):
            continue
        question = f"{name.capitalize()} ({field.purpose})"
        if not field.secret:
            options[name] = ask.text(question, options.get(name, ""))
            continue
        if engine == "openai" and options["url"] != known.get("url", ""):
            # One provider's key must not be sent to another.
            options[name] = os.environ.get(variable_for(engine, name), "")
        question += "; Enter keeps the present one" if options.get(name) else ""
        options[name] = ask.secret(question) or options.get(name, "")
    if options.get("credentials"):
        options["credentials"] = str(Path(options["credentials"]).absolute())
    return {name: value for name, value in options.items() if value}


def _keep_keys(
    engine: str, options: Mapping[str, str], known: Mapping[str, str], is_for_a_tool: bool
) -> None:
    """A login has none of this shell's variables, so a tool needs their keys in the keyring too."""
    for field in fields_of(engine):
        value = options.get(field.name, "")
        is_typed = value not in (known.get(field.name), "")
        is_dropped = not value and field.name in known
        is_lasting = field.required or field.name == "key"  # Session tokens expire.
        if not (field.secret and is_lasting and (is_typed or is_dropped or is_for_a_tool)):
            continue
        try:
            if value != (stored_key(engine, field.name) or ""):
                store_key(engine, field.name, value)
                say(f"Updated the {field.name} in the system keyring.")
        except SetupError:
            if is_typed:
                raise
            variable = variable_for(engine, field.name)
            say(f"There is no keyring, so the daemon needs {variable} whenever it is started.")


def _write_settings(values: Mapping[str, object], engine: str, options: Mapping[str, str]) -> None:
    """Change these values, and keep the user's other values and comments. None removes one."""
    path = settings_path()
    document = tomlkit.parse(settings_text(path))
    for name, value in {"format": 1, **values}.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    for field in fields_of(engine):
        table = engine.partition(":")[0]
        if field.name in options and not field.secret:
            document.setdefault(table, tomlkit.table())[field.name] = options[field.name]
        else:
            document.get(table, {}).pop(field.name, None)
    write_atomically(path, tomlkit.dumps(document).encode())
    say(f"Wrote {path}")


def _changes_only_the_service(flags: argparse.Namespace) -> bool:
    """These need no trial, which may cost money, and fails once a key has expired."""
    others = ("engine", "option", "method", "profile", "from", "to", "port")
    is_asked = flags.tool == "none" or (not flags.tool and flags.login is not None)
    return is_asked and not any(getattr(flags, name) for name in others)


def set_up(flags: argparse.Namespace) -> None:
    omegat = flags.omegat_folder or tools.omegat_folder()
    if not _changes_only_the_service(flags):
        _ask_and_try(flags, omegat)
    elif flags.tool:
        _write_settings({"http": None}, "", {})
        disconnect_tools(omegat)
    else:
        set_login(flags.login)


def _ask_and_try(flags: argparse.Namespace, omegat: Path) -> None:
    if flags.port is not None and not 1 <= flags.port <= 65_535:
        raise UsageError("the port must be from 1 to 65535")
    is_scripted = not sys.stdin.isatty() and (flags.engine or flags.tool)
    ask = Questions(may_ask=not (flags.yes or is_scripted))
    settings, present = Settings(flags), background_access()
    engine = _choose_engine(flags, settings, ask)
    require(engine if engine in EXTRAS and engine in SERVICES else None, engine)
    known = settings.engine_options(engine)
    engine_options = _engine_options(engine, flags.option, known, ask)
    languages = _choose_languages(flags, settings, ask, engine)
    tool = flags.tool or ask.choice(f"CAT tool ({', '.join(TOOLS)}; Enter to skip)", TOOLS)
    if tool in tools.TOOLS_WITHOUT_TOKEN and settings.get("http_token", str, ""):
        raise UsageError(f"the plugin for {tool} cannot send the HTTP token; unset the token")
    is_for_a_tool = tool != "none" and bool(tool or present)
    at_login = flags.login
    if at_login is None and tool and is_for_a_tool:
        at_login = ask.confirm("Start Prephrase at login, so that your tool always finds it?")

    options = replace(
        settings.options(), engine=engine, engine_options=surroundings(home()) | engine_options
    )
    say("Trying one sentence. The first time, this downloads the models.")
    say(try_translation(options, languages))

    _keep_keys(engine, engine_options, known, is_for_a_tool)
    port = flags.port or (present.port if present else DEFAULT_PORT)
    values = {"engine": engine or None, "http": port if is_for_a_tool else None}
    values |= {name: value for name in ("method", "profile") if (value := getattr(flags, name))}
    _write_settings(values, engine, engine_options)
    if is_for_a_tool:
        connect_tool(tool, at_login, languages, omegat)
    elif tool == "none":
        disconnect_tools(omegat)
    else:
        say("To translate a file, run: prephrase translate FILE")
