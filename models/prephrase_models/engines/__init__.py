"""Finding an engine by name."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib import import_module
from pathlib import Path

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import Engine
from prephrase.segment import Segment
from prephrase.services import SERVICES
from prephrase_models.catalogue import Entry, catalogue
from prephrase_models.engines.apertium import ApertiumEngine
from prephrase_models.engines.command import CommandEngine
from prephrase_models.engines.service import ServiceEngine, number
from prephrase_models.engines.stamps import stamp
from prephrase_models.engines.t5 import T5Engine, prompt_for, require_prompt
from prephrase_models.runtime import Seq2Seq
from prephrase_models.store import revision_of

_COMMAND = "command:"
_LEAVE_TRANSLATIONS_ALONE = ("price", "timeout", "region", "credentials")


@dataclass(frozen=True)
class EngineChoice:
    label: str  # Safe to show and to write into files; a command's arguments may be secret.
    identity: tuple[str, ...]  # All that its translations depend on, and never a key.
    runs_here: bool  # On the daemon's own model workers, rather than by waiting for another.
    open: Callable[[Callable[[Entry], Seq2Seq]], Engine]
    pair: LanguagePair  # The languages, as far as this engine tells them apart.
    paid: bool = False
    price: float | None = 0.0  # US dollars for a million characters; None if unknown.
    service: ServiceEngine | None = None
    access: tuple[str, ...] = field(default=(), repr=False)  # Keys and such. Never store them.

    def billed(self, source: Segment) -> int:
        return self.service.billed(source) if self.service else len(source.text)

    def requests(self, batch: Sequence[Segment]) -> Iterable[slice]:
        """The parts of a batch that succeed or fail each by itself."""
        if self.service:
            return self.service.requests(batch)
        return [slice(None)] if batch else []


def _local_models() -> dict[str, Entry]:
    return {entry.name: entry for entry in catalogue().values() if "engine" in entry.roles}


def _unknown(name: str) -> UsageError:
    names = ", ".join([*_local_models(), "apertium", *SERVICES, f"{_COMMAND}PROGRAM"])
    return UsageError(f"unknown engine {name!r}; use one of {names}")


def _adapter(name: str, options: Mapping[str, str]) -> ServiceEngine:
    engine: ServiceEngine = import_module(f"{__name__}.{name}").Adapter(options)
    return engine


def _service(name: str, options: Mapping[str, str], languages: LanguagePair) -> EngineChoice:
    engine, known = _adapter(name, options), SERVICES[name]
    given = [(field, options[field.name]) for field in known.fields if field.name in options]
    identity = [
        f"{field.name}={value}"
        for field, value in given
        if not field.secret and field.name not in _LEAVE_TRANSLATIONS_ALONE
    ]
    price = number(options, "price")
    if price is None and known.price is None and engine.url and "key" not in options:
        price = 0.0  # A server that asks for no key cannot send a bill.
    return EngineChoice(
        name,
        (name, *sorted(identity)),
        False,
        lambda _: engine,
        engine.wire_pair(languages),
        price != 0,  # A free plan has a quota, so it counts too.
        engine.list_price() if price is None else price,
        engine,
        tuple(f"{field.name}={value}" for field, value in given),
    )


def _command(command: str, options: Mapping[str, str], languages: LanguagePair) -> EngineChoice:
    folder = options.get("folder")
    engine = CommandEngine(command, folder, options.get("path"))
    # A program can change in ways that no file shows, so unless the user vouches for it with a
    # version, its replies count only for today and for this folder.
    identity = (
        "command",
        engine.fingerprint(),
        options.get("version") or f"{date.today()} {folder}",
    )
    price = number(options, "price") or 0.0
    pair, access = languages.primary(), (str(price), folder or "")
    return EngineChoice(
        "command", identity, False, lambda _: engine, pair, price > 0, price, access=access
    )


def _apertium(search_path: str | None, languages: LanguagePair) -> EngineChoice:
    program = Path(shutil.which("apertium", path=search_path) or "apertium").resolve()
    modes = program.parent.parent / "share" / "apertium" / "modes"
    identity = ("apertium", repr(stamp(program) + stamp(modes)))
    return EngineChoice(
        "apertium", identity, False, lambda _: ApertiumEngine(search_path), languages.primary()
    )


def choose_engine(options: Options, languages: LanguagePair) -> EngineChoice:
    """Resolve a name without loading or calling anything."""
    name, local = options.engine, _local_models()
    if name.startswith(_COMMAND):
        return _command(name.removeprefix(_COMMAND), options.engine_options, languages)
    if name in SERVICES:
        return _service(name, options.engine_options, languages)
    if name == "apertium":
        return _apertium(options.engine_options.get("path"), languages)
    if not name:
        name = next((key for key, entry in local.items() if prompt_for(entry, languages)), "")
        if not name:
            raise SetupError(f"no built-in model translates {languages}; name one with --engine")
    if name not in local:
        raise _unknown(name)
    entry = local[name]
    require_prompt(entry, languages)
    identity = (entry.hub, revision_of(entry))
    return EngineChoice(
        name, identity, True, lambda load: T5Engine(entry, load(entry)), languages.primary()
    )


def pairs_of(options: Options) -> list[LanguagePair] | None:
    """The engine's language pairs, or None if it cannot say. A service is asked for them."""
    name, local = options.engine, _local_models()
    if name.startswith(_COMMAND):
        return None
    if name in SERVICES:
        return _adapter(name, options.engine_options).pairs()
    if name == "apertium":
        return ApertiumEngine(options.engine_options.get("path")).pairs
    if name and name not in local:
        raise _unknown(name)
    pairs = (pair for entry in local.values() if name in ("", entry.name) for pair in entry.pairs)
    return [LanguagePair(*pair.split("-")) for pair in dict.fromkeys(pairs)]
