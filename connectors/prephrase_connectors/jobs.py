"""A file's way to the daemon and back."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import EngineError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Quote, Result, Spend
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Segment
from prephrase_connectors.backend import Backend, Daemon
from prephrase_connectors.formats import open_document
from prephrase_connectors.formats.document import Document, Reading, Unit
from prephrase_connectors.memory import MemoryFile
from prephrase_connectors.progress import Bar, model_progress
from prephrase_connectors.settings import Settings

Outcome = Result | Failure

_CONTEXT_CHARACTERS = 300


class FileUsageError(UsageError):
    """The flags do not suit one file, such as one that states no language. Others may go on."""


class Plan(NamedTuple):
    """What to do with each file."""

    options: Options
    reading: Reading
    glossary: Path | None = None
    preedit: bool = False
    memory: MemoryFile | None = None

    @staticmethod
    def from_flags(flags: argparse.Namespace, *, preedit: bool = False) -> "Plan":
        settings = Settings(flags)
        reading = Reading(
            settings.get("from", str, None),
            settings.get("to", str, None),
            getattr(flags, "retranslate", False),
        )
        glossary, memory = settings.get("glossary", Path, None), MemoryFile.from_settings(settings)
        return Plan(settings.options(), reading, glossary, preedit, memory)


class Row(NamedTuple):
    file: str
    unit: Unit
    outcome: Outcome


class DoneFile(NamedTuple):
    rows: list[Row]  # In file order.
    kept: int
    content: bytes


def _requests(units: Sequence[Unit]) -> dict[LanguagePair, list[tuple[Segment, list[int]]]]:
    """Each distinct segment once, with its first neighbours and all the places where it stands."""
    places: defaultdict[tuple[LanguagePair, Segment], list[int]] = defaultdict(list)
    for index, unit in enumerate(units):
        places[unit.languages, unit.source].append(index)
    requests = defaultdict(list)
    for (languages, source), indexes in places.items():
        first = indexes[0]
        before = units[first - 1].source.text[-_CONTEXT_CHARACTERS:] if first else ""
        after = units[first + 1].source.text[:_CONTEXT_CHARACTERS] if first + 1 < len(units) else ""
        # The daemon will refuse an overlong text, but sent whole it could break the stream.
        text = source.text[: MAX_SEGMENT_CHARACTERS + 1]
        requests[languages].append(
            (source._replace(text=text, before=before, after=after), indexes)
        )
    return requests


class Sender:
    """Sends files under one plan. The glossary and the memory are read once for each pair."""

    def __init__(self, plan: Plan, backend: Backend) -> None:
        self._plan, self.backend = plan, backend
        self._options: dict[LanguagePair, Options] = {}

    def options(self, languages: LanguagePair) -> Options:
        if languages not in self._options:
            plan, terms = self._plan, self._plan.options.glossary
            if plan.glossary:
                from prephrase_connectors.glossary import read_glossary

                terms = read_glossary(plan.glossary, languages)
            memory = plan.memory.indexed(plan.options, languages) if plan.memory else ""
            self._options[languages] = replace(
                plan.options, glossary=terms, preedit=plan.preedit, memory=memory
            )
        return self._options[languages]

    def send(self, units: Sequence[Unit]) -> Iterator[tuple[int, Outcome]]:
        """Each unit's index and outcome, as it finishes. Any thread may read the iterator."""
        streams = [
            (found, self.backend.translate_all([s for s, _ in found], pair, self.options(pair)))
            for pair, found in _requests(units).items()
        ]
        return (
            (index, outcome._replace(spend=Spend()) if is_repeat else outcome)
            for found, stream in streams
            for request, outcome in stream
            for is_repeat, index in enumerate(found[request][1])
        )


def quote_jobs(jobs: Iterable[Sequence[Unit]], plan: Plan) -> Iterator[Quote]:
    """What `translate_units` would send for each, in parts."""
    with closing(Daemon()) as daemon:
        sender = Sender(plan, daemon)
        for units in jobs:
            for languages, requests in _requests(units).items():
                segments = [segment for segment, _ in requests]
                yield from daemon.client().quote(segments, languages, sender.options(languages))


def quote_units(units: Sequence[Unit], plan: Plan) -> Iterator[Quote]:
    return quote_jobs([units], plan)


def translate_units(units: Sequence[Unit], plan: Plan, label: str) -> list[Outcome]:
    """One outcome a unit, in order, with progress shown under `label`."""
    outcomes = {}
    with (
        closing(Daemon()) as daemon,
        closing(Bar(label, len(units))) as bar,
        model_progress(daemon.preparing),
    ):
        for index, outcome in Sender(plan, daemon).send(units):
            outcomes[index] = outcome
            bar.update()
    return [outcomes[index] for index in range(len(units))]


def open_file(path: Path, plan: Plan) -> Document:
    try:
        return open_document(path, plan.reading)
    except UsageError as error:
        raise FileUsageError(str(error)) from None


def rows_of(path: Path, document: Document, outcomes: Sequence[Outcome]) -> list[Row]:
    return [Row(str(path), *pair) for pair in zip(document.units, outcomes, strict=True)]


def finish_file(
    path: Path, document: Document, outcomes: Sequence[Outcome], plan: Plan
) -> DoneFile:
    results = [outcome if isinstance(outcome, Result) else None for outcome in outcomes]
    if outcomes and not any(results) and isinstance(outcomes[0], Failure):
        raise EngineError(f"{path}: no segment was translated: {outcomes[0].message}")
    if plan.preedit:
        content = document.preedited([r.edited_source if r and r.edited else None for r in results])
    else:
        engine = next((result.engine for result in results if result), "")
        content = document.filled([r.translation if r else None for r in results], engine)
    return DoneFile(rows_of(path, document, outcomes), document.kept, content)


def process_file(path: Path, plan: Plan) -> DoneFile:
    """Translate or pre-edit a file, without writing anything."""
    document = open_file(path, plan)
    return finish_file(path, document, translate_units(document.units, plan, path.name), plan)
