"""The models that Prephrase knows by name, and which of them each profile uses."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options

_LITE = {
    "estimator": "labse",
    "detector": "labse",
    "aligner": "labse",
    "editor": "flan-t5-base",
    "substituter": "distilroberta-base",
    "entailment": "nli-minilm",
    "multilingual_entailment": "nli-multilingual",
}
PROFILES: Mapping[str, Mapping[str, str]] = {
    "lite": _LITE,
    "standard": _LITE | {"estimator": "metricx-24-large", "editor": "qwen3-4b"},
    "paper": _LITE
    | {
        "estimator": "xcomet-xl",
        "detector": "xcomet-xl",
        "aligner": "infoxlm-base",
        "editor": "llama-8b",
    },
}
_TRAINED_ROLES = ("preorderer", "paraphraser")  # Only a folder from `train` can fill these.
JAPANESE_SUBSTITUTER = "xlm-roberta-base"
SERVER = "server"  # As the editor: the OpenAI-compatible server that the user describes.
RETRIEVER = "labse-sentences"
SELECTOR_FILE, LEXICON_FILE, MARGIN_FILE = "selector.json", "lexicon.npz", "margin.json"
_TUNING_FILES = {"estimator": SELECTOR_FILE, "detector": SELECTOR_FILE, "aligner": LEXICON_FILE}
_MARGIN_FORMAT = 1
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")
_HUB_GGUF = re.compile(rf"({_HUB_ID.pattern})/(.+\.gguf)")


@dataclass(frozen=True)
class Entry:
    name: str
    hub: str  # A Hugging Face id, a folder or a GGUF file.
    kind: str  # How it is prepared (see convert.py) and run.
    roles: Sequence[str] = ()
    megabytes: int = 0  # To download; 0 if unknown.
    licence: str = "unknown"
    commercial: bool = True
    gated: bool = False
    default: bool = False  # An engine that may be chosen when none is named.
    file: str = ""  # Within the hub's repository.
    layers: int = 0  # Keep only this many of an encoder's layers.
    prompt: str = ""
    pairs: Sequence[str] = ()
    languages: Sequence[str] = ()  # Any to any; "*" if only the model itself can say.
    margin: float = 0.0
    tuning: Path | None = None  # A file from `train`, used on top of the model.

    @property
    def is_llm(self) -> bool:
        return self.kind in ("gguf", SERVER)

    def translates(self, languages: LanguagePair) -> bool:
        pair = languages.primary()
        listed = "-".join(pair) in self.pairs or set(pair) <= set(self.languages)
        return listed or "*" in self.languages


@cache
def catalogue() -> Mapping[str, Entry]:
    text = files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8")
    entries = []
    for name, fields in tomllib.loads(text).items():
        lists = {key: tuple(fields.get(key, "").split()) for key in ("pairs", "languages")}
        entry = Entry(name, **fields | lists | {"roles": tuple(fields["roles"])})
        entries += [
            replace(entry, name=name.format(pair=p), hub=entry.hub.format(pair=p), pairs=(p,))
            for p in entry.pairs
            if "{pair}" in name
        ] or [entry]
    return {entry.name: entry for entry in entries}


def _is_elsewhere(name: str) -> bool:
    """Whether a name is a path that exists, or has the form of a hub id."""
    is_path = Path(name).is_absolute() and Path(name).exists()
    return is_path or bool(_HUB_ID.fullmatch(name) or _HUB_GGUF.fullmatch(name))


def _known(name: str) -> Entry | None:
    by_hub = (e for e in catalogue().values() if name == "/".join(filter(None, (e.hub, e.file))))
    return catalogue().get(name) or next(by_hub, None)


def _gguf(name: str) -> Entry:
    on_hub = _HUB_GGUF.fullmatch(name)
    hub, file = on_hub.groups() if on_hub else (name, "")
    return Entry(Path(name).stem, hub, "gguf", file=file, languages=("*",))


def engine_model(name: str) -> Entry | None:
    """The local engine with this catalogue name, hub id or path."""
    if known := _known(name):
        return known if "engine" in known.roles else None
    if not _is_elsewhere(name):
        return None
    if name.endswith(".gguf"):
        return _gguf(name)
    return Entry(Path(name).name, name, "translator", languages=("*",))


def _estimator_like(name: str) -> str:
    """The catalogue's model of the same family as a folder or hub id."""
    config = Path(name, "config.json")
    if Path(name).is_dir():
        is_comet = Path(name, "hparams.yaml").is_file()
        is_metricx = config.is_file() and b'"mt5"' in config.read_bytes()
    else:
        is_comet, is_metricx = "comet" in name.lower(), "metricx" in name.lower()
    return "xcomet-xl" if is_comet else "metricx-24-large" if is_metricx else _LITE["estimator"]


def _named(role: str, name: str, usual: str) -> Entry:
    if known := _known(name):
        if role not in known.roles:
            raise UsageError(f"the model {name} cannot serve as the {role}")
        return known
    if not _is_elsewhere(name):
        raise UsageError(
            f"the {role} {name!r} is no folder, hub id or known model; see: prephrase models list"
        )
    if role == "editor" and name.endswith(".gguf"):
        return _gguf(name)
    if (tuning := Path(name, _TUNING_FILES.get(role, ""))).is_file():
        return replace(catalogue()[_LITE[role]], tuning=tuning)
    if role == "estimator" and (tuning := Path(name, MARGIN_FILE)).is_file():
        return _calibrated(tuning)
    if role in ("estimator", "detector"):
        usual = _estimator_like(name)
    like = catalogue()[_LITE[role] if role == "editor" else usual]
    if role not in like.roles:
        raise UsageError(f"the model {name} cannot serve as the {role}")
    return Entry(name, name, like.kind, layers=like.layers, margin=like.margin)


def margin_file(entry: Entry, margin: float) -> bytes:
    fields = {"format": _MARGIN_FORMAT, "model": entry.name, "margin": margin}
    return (json.dumps(fields, indent=2) + "\n").encode()


def _calibrated(path: Path) -> Entry:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != _MARGIN_FORMAT:
            raise SetupError(f"{path} was made by a newer Prephrase")
        name, margin = fields["model"], float(fields["margin"])
        return replace(_named("estimator", name, name), margin=margin)
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is damaged; train the selector again") from None


def _profile(options: Options) -> Mapping[str, str]:
    if options.profile not in PROFILES:
        raise UsageError(f"unknown profile {options.profile!r}; use {', '.join(PROFILES)}")
    roles = [*_LITE, *_TRAINED_ROLES]
    if unknown := options.models.keys() - roles:
        raise UsageError(f"unknown role {min(unknown)!r}; use one of {', '.join(roles)}")
    return PROFILES[options.profile]


def model_for(role: str, options: Options) -> Entry:
    """The profile's model for a role, unless the options name another."""
    usual = _profile(options)[role]
    name = options.models.get(role, usual)
    if role == "editor" and name == SERVER:
        url, model = (options.editor_options.get(key) for key in ("url", "model"))
        if not (url and model):
            raise UsageError("the editor is a server, so give its url and model under [editor]")
        return Entry(model, f"{url} {model}", SERVER)
    return _named(role, name, usual)


def models_for(options: Options, language: str = "") -> dict[str, Entry]:
    """By role, every model but the engine that a job may load, for one source language or any."""
    models = {role: model_for(role, options) for role in _profile(options)}
    if language == "en" or not models["editor"].is_llm:
        del models["multilingual_entailment"]
    if language in ("ja", ""):
        models["japanese_substituter"] = catalogue()[JAPANESE_SUBSTITUTER]
    return models
