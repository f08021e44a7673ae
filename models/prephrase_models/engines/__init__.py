"""Finding an engine by name."""

from collections.abc import Callable
from typing import NamedTuple

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import Engine
from prephrase_models.catalogue import Entry, catalogue
from prephrase_models.engines.apertium import ApertiumEngine
from prephrase_models.engines.command import CommandEngine
from prephrase_models.engines.t5 import T5Engine, prompt_for, require_prompt
from prephrase_models.runtime import Seq2Seq

_COMMAND = "command:"


class EngineChoice(NamedTuple):
    label: str  # Safe to show and to write into files; a command's arguments may be secret.
    identity: tuple[str, ...]  # All that its translations depend on.
    runs_here: bool  # On the daemon's own model workers, rather than by waiting for another.
    open: Callable[[Callable[[Entry], Seq2Seq]], Engine]


def choose_engine(options: Options, languages: LanguagePair) -> EngineChoice:
    """Resolve a name without loading anything."""
    name = options.engine
    local = {entry.name: entry for entry in catalogue().values() if "engine" in entry.roles}
    folder, path = options.engine_options.get("folder"), options.engine_options.get("path")
    if name.startswith(_COMMAND):
        command = name.removeprefix(_COMMAND)
        identity = (name, folder or "", path or "")
        return EngineChoice(
            "command", identity, False, lambda _: CommandEngine(command, folder, path)
        )
    if name == "apertium":
        return EngineChoice(name, (name,), False, lambda _: ApertiumEngine(path))
    if not name:
        name = next((key for key, entry in local.items() if prompt_for(entry, languages)), "")
        if not name:
            raise SetupError(f"no built-in model translates {languages}; name one with --engine")
    if name not in local:
        names = ", ".join([*local, "apertium", f"{_COMMAND}PROGRAM"])
        raise UsageError(f"unknown engine {name!r}; use one of {names}")
    entry = local[name]
    require_prompt(entry, languages)
    return EngineChoice(name, (entry.hub,), True, lambda load: T5Engine(entry, load(entry)))
