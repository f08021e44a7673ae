"""Finding an engine by name."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.programs import COMMAND
from prephrase.roles import Engine
from prephrase.segment import Segment
from prephrase.services import SERVICES
from prephrase_models.catalogue import Entry, catalogue, engine_model
from prephrase_models.engines.apertium import ApertiumEngine
from prephrase_models.engines.command import CommandEngine
from prephrase_models.engines.llm import LlmEngine
from prephrase_models.engines.service import ServiceEngine, number
from prephrase_models.engines.stamps import stamp
from prephrase_models.engines.t5 import T5Engine, prompts_of
from prephrase_models.engines.trained import require_pair
from prephrase_models.language_tags import usual_tag
from prephrase_models.memory import Memory
from prephrase_models.store import revision_of
from prephrase_models.trained import RECORD_FILE, Record, is_trained

if TYPE_CHECKING:
    from prephrase_models.registry import Models

_LEAVE_TRANSLATIONS_ALONE = ("price", "timeout", "region", "credentials")


@dataclass(frozen=True)
class EngineChoice:
    label: str  # Safe to show and to write into files; a command's arguments may be secret.
    identity: tuple[str, ...]  # All that its translations depend on, and never a key.
    runs_here: bool  # On the daemon's own model workers, rather than by waiting for another.
    open: Callable[["Models"], Engine]
    pair: LanguagePair  # The languages, as far as this engine tells them apart.
    paid: bool = False
    price: float | None = 0.0  # US dollars for a million characters; None if unknown.
    service: ServiceEngine | None = None
    access: tuple[str, ...] = field(default=(), repr=False)  # Keys and such. Never store them.
    model: Entry | None = None  # If it runs here.

    def billed(self, source: Segment) -> int:
        return self.service.billed(source) if self.service else len(source.text)

    def requests(self, batch: Sequence[Segment]) -> Iterable[slice]:
        """The parts of a batch that succeed or fail each by itself."""
        if self.service:
            return self.service.requests(batch)
        return [slice(None)] if batch else []


def _unknown(name: str) -> UsageError:
    names = ", ".join(["t5-small", "apertium", *SERVICES, f"{COMMAND}PROGRAM"])
    return UsageError(
        f"unknown engine {name!r}; use {names}, a folder, a hub id, or one from: "
        "prephrase models list"
    )


def _adapter(name: str, options: Mapping[str, str]) -> ServiceEngine:
    engine: ServiceEngine = import_module(f"{__name__}.{name}").Adapter(options)
    return engine


def _memory(folder: str, models: "Models") -> Memory | None:
    return Memory(Path(folder), models.embedder) if folder else None


def _service(
    name: str, options: Mapping[str, str], memory: str, languages: LanguagePair
) -> EngineChoice:
    engine, known = _adapter(name, options), SERVICES[name]
    engine.bills_examples = bool(memory)

    def open_engine(models: "Models") -> Engine:
        engine.memory = _memory(memory, models)
        return engine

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
        (name, *sorted(identity), *filter(None, [memory])),
        False,
        open_engine,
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


def _open_models(languages: LanguagePair) -> list[Entry]:
    """The commercially usable engines for a pair, in the catalogue's order."""
    return [e for e in catalogue().values() if e.commercial and e.translates(languages)]


def _alternatives(entry: Entry | None, languages: LanguagePair) -> str:
    """Those known to have the pair, or else a few that may."""
    others = [other for other in _open_models(languages) if other != entry]
    listed = [other for other in others if "*" not in other.languages]
    return ", ".join(other.name for other in [*listed, *others[:2]][: max(len(listed), 2)])


def _local(entry: Entry, options: Options, languages: LanguagePair) -> EngineChoice:
    if not entry.translates(languages):
        known = ", ".join(entry.pairs or entry.languages)
        raise SetupError(f"{entry.name} does not translate {languages}; it has {known}")

    def open_engine(models: "Models") -> Engine:
        try:
            models.store.fetch(entry)
        except SetupError as error:
            if options.engine:
                raise
            others = _alternatives(entry, languages)
            raise SetupError(f"{error}; or choose another with --engine: {others}") from None
        if entry.kind == "gguf":
            return LlmEngine(models.gguf(entry), _memory(options.memory, models))
        if entry.kind == "translator":
            return models.translator(entry)
        return T5Engine(entry.name, prompts_of(entry), models.seq2seq(entry))

    identity = (entry.hub, revision_of(entry), options.memory)
    pair = languages.primary() if entry.prompt else LanguagePair(*map(usual_tag, languages))
    return EngineChoice(entry.name, identity, True, open_engine, pair, model=entry)


def takes_examples(engine: str) -> bool:
    model = None if engine.startswith(COMMAND) else engine_model(engine)
    return engine == "openai" or bool(model and model.is_llm)


def _trained(folder: Path, languages: LanguagePair) -> EngineChoice:
    require_pair(folder, Record.load(folder, "translator"), languages)
    identity = ("trained", repr(stamp(folder / RECORD_FILE)))
    return EngineChoice(
        folder.name, identity, True, lambda m: m.trained_engine(folder), languages.primary()
    )


def choose_engine(options: Options, languages: LanguagePair) -> EngineChoice:
    """Resolve a name without loading or calling anything."""
    name = options.engine
    if options.memory and not takes_examples(name):
        raise UsageError("only a language model can use a memory")
    if name.startswith(COMMAND):
        return _command(name.removeprefix(COMMAND), options.engine_options, languages)
    if name in SERVICES:
        return _service(name, options.engine_options, options.memory, languages)
    if name == "apertium":
        return _apertium(options.engine_options.get("path"), languages)
    if is_trained(name):
        return _trained(Path(name), languages)
    defaults = (entry for entry in _open_models(languages) if entry.default)
    entry = engine_model(name) if name else next(defaults, None)
    if entry:
        return _local(entry, options, languages)
    if name:
        raise _unknown(name)
    raise SetupError(
        f"no built-in model is known to translate {languages}; "
        f"name one with --engine, such as {_alternatives(None, languages)}"
    )


def pairs_of(options: Options) -> list[LanguagePair] | None:
    """The engine's language pairs, or None if it cannot say. A service is asked for them."""
    name = options.engine
    if not name or name.startswith(COMMAND):
        return None
    if name in SERVICES:
        return _adapter(name, options.engine_options).pairs()
    if name == "apertium":
        return ApertiumEngine(options.engine_options.get("path")).pairs
    if is_trained(name):
        return [Record.load(Path(name), "translator").languages]
    if not (entry := engine_model(name)):
        raise _unknown(name)
    return [LanguagePair(*pair.split("-")) for pair in entry.pairs] or None
