"""The models that Prephrase knows by name, and which of them each profile uses."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from prephrase.errors import UsageError
from prephrase.options import Options

PROFILES: Mapping[str, Mapping[str, str]] = {
    "lite": {
        "estimator": "labse",
        "detector": "labse",
        "aligner": "labse",
        "editor": "flan-t5-base",
        "substituter": "distilroberta-base",
        "entailment": "nli-minilm",
    },
}
SELECTOR_FILE, LEXICON_FILE = "selector.json", "lexicon.npz"
_TUNING_FILES = {"estimator": SELECTOR_FILE, "detector": SELECTOR_FILE, "aligner": LEXICON_FILE}


@dataclass(frozen=True)
class Entry:
    name: str
    hub: str  # A Hugging Face id or a folder.
    kind: str
    roles: Sequence[str]
    megabytes: int
    licence: str
    layers: int = 0  # Keep only this many of an encoder's layers.
    prompt: str = ""
    pairs: Sequence[str] = ()
    tuning: Path | None = None  # A file from `train`, used on top of the model.


@cache
def catalogue() -> Mapping[str, Entry]:
    text = files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8")
    return {name: Entry(name, **fields) for name, fields in tomllib.loads(text).items()}


def model_for(role: str, options: Options) -> Entry:
    """The profile's model for a role, unless the options name another."""
    if options.profile not in PROFILES:
        raise UsageError(f"unknown profile {options.profile!r}; use {', '.join(PROFILES)}")
    profile = PROFILES[options.profile]
    if unknown := options.models.keys() - profile.keys():
        raise UsageError(f"unknown role {min(unknown)!r}; use one of {', '.join(profile)}")
    default = catalogue()[profile[role]]
    name = options.models.get(role, default.name)
    if name in catalogue():
        if role not in catalogue()[name].roles:
            raise UsageError(f"the model {name} cannot serve as the {role}")
        return catalogue()[name]
    tuning = Path(name, _TUNING_FILES.get(role, ""))
    if tuning.is_file():
        return replace(default, tuning=tuning)
    return replace(default, name=name, hub=name, megabytes=0, licence="unknown")
