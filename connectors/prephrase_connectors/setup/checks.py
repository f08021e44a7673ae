"""The checks of `prephrase doctor`. None downloads a model or, unasked, spends money."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from prephrase.errors import PrephraseError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase_connectors.glossary import read_glossary
from prephrase_connectors.http_settings import background_access, is_answering
from prephrase_connectors.settings import Settings, settings_path
from prephrase_connectors.setup.login import login_item
from prephrase_connectors.setup.trial import trial_languages, try_translation
from prephrase_models.catalogue import SERVER, Entry, models_for
from prephrase_models.devices import CORES, Backend, accelerators, remedy
from prephrase_models.engines import choose_engine, pairs_of
from prephrase_models.extras import EXTRA_OF_KIND, EXTRAS, is_installed, require
from prephrase_models.store import Store
from prephrase_proto.launch import connect, running_daemon

_BACKENDS = {"gguf": Backend.LLAMA, "comet": Backend.TORCH, "metricx": Backend.TORCH}


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Finding(NamedTuple):
    verdict: Verdict
    topic: str
    message: str


Findings = Iterator[tuple[Verdict, str]]


def _daemon() -> Findings:
    if running := running_daemon():
        running.close()
    with connect() as client:
        state = client.status()
    started = "" if running else "; it was not running, and has been started"
    yield Verdict.OK, f"version {state.version}, process {state.pid}{started}"


def _cat_tools() -> Findings:
    access = background_access()
    if not access:
        yield Verdict.NOTE, "none is set up; to connect one, run: prephrase setup"
        return
    if is_answering(access):
        yield Verdict.OK, f"served on port {access.port}"
    else:
        yield Verdict.FAIL, f"not served on port {access.port}; run: prephrase serve --background"
    if not login_item().exists():
        yield Verdict.NOTE, "not served after a restart; run: prephrase setup --login"


def _extras() -> Findings:
    missing = [extra for extra in EXTRAS if not is_installed(extra)]
    if installed := [extra for extra in EXTRAS if extra not in missing]:
        yield Verdict.OK, ", ".join(installed)
    if missing:
        advice = "a command that needs one says how to install it"
        yield Verdict.NOTE, f"not installed: {', '.join(missing)}; {advice}"


def _devices(options: Options) -> Findings:
    yield Verdict.OK, f"CPU, {CORES} cores, {psutil.virtual_memory().total / 1e9:.0f} GB"
    entries = models_for(options).values()
    backends = {_BACKENDS.get(e.kind, Backend.CTRANSLATE2) for e in entries if e.kind != SERVER}
    if not is_installed("llm"):
        backends.discard(Backend.LLAMA)
    if options.gpu_megabytes == 0:
        yield Verdict.NOTE, "gpu_megabytes is 0, so no GPU is used"
        return
    for device in accelerators():
        yield Verdict.OK, f"{device.title}, {device.megabytes / 1000:.1f} GB for models"
        for backend in backends:
            if missing := remedy(backend, device):
                yield Verdict.NOTE, f"{device.title} would be faster with {missing}"
    if not accelerators() and backends != {Backend.CTRANSLATE2}:
        yield Verdict.NOTE, "there is no GPU; --profile lite would be much faster"


def _not_fetched(entry: Entry) -> tuple[Verdict, str]:
    size = f" ({entry.megabytes:,} MB)" if entry.megabytes else ""
    return Verdict.NOTE, f"{entry.name} is not on disk; it is fetched on first use{size}"


def _models(settings: Settings, options: Options) -> Findings:
    language = _languages(settings, None).primary().source
    for entry in dict.fromkeys(models_for(options, language).values()):
        require(EXTRA_OF_KIND.get(entry.kind), entry.name)
        if entry.kind == SERVER:
            yield Verdict.OK, f"{entry.name} is at {options.editor_options['url']} (not tried)"
        elif Store().has(entry):
            yield Verdict.OK, f"{entry.name} is on disk"
        else:
            yield _not_fetched(entry)
        if not entry.commercial:
            yield Verdict.NOTE, f"{entry.name} is for non-commercial use only"


def _languages(settings: Settings, pairs: list[LanguagePair] | None) -> LanguagePair:
    return trial_languages(settings.get("from", str, ""), settings.get("to", str, ""), pairs)


def _engine(settings: Settings, options: Options, may_spend: bool) -> Findings:
    pairs = pairs_of(options)  # A service checks the key for this, and charges nothing.
    languages = _languages(settings, pairs)
    if glossary := settings.get("glossary", Path, None):
        terms = read_glossary(glossary, languages)
        yield Verdict.OK, f"the glossary has {len(terms):,} terms for {languages}"
    choice = choose_engine(options, languages)
    if choice.model and not Store().has(choice.model):
        require(EXTRA_OF_KIND.get(choice.model.kind), choice.label)
        yield _not_fetched(choice.model)
    elif choice.paid and not may_spend:
        state = "lists its languages" if pairs else "is set up"
        yield Verdict.NOTE, f"{choice.label} {state}; to pay for one sentence, add --spend"
    else:
        trial = try_translation(replace(options, method="none"), languages)
        yield Verdict.OK, f"{choice.label}, {languages}: {trial}"


def examine(flags: argparse.Namespace) -> Iterator[Finding]:
    try:
        settings = Settings(flags)
        options = settings.options()
    except (PrephraseError, OSError) as error:
        yield Finding(Verdict.FAIL, "Settings", str(error))
        return
    path = settings_path()
    yield Finding(Verdict.OK, "Settings", str(path) if path.exists() else f"defaults; no {path}")
    checks: dict[str, Callable[[], Findings]] = {
        "Daemon": _daemon,
        "CAT tools": _cat_tools,
        "Extras": _extras,
        "Devices": partial(_devices, options),
        "Models": partial(_models, settings, options),
        "Engine": partial(_engine, settings, options, flags.spend),
    }
    for topic, check in checks.items():
        try:
            for verdict, message in check():
                yield Finding(verdict, topic, message)
        except (PrephraseError, OSError) as error:
            yield Finding(Verdict.FAIL, topic, str(error))
