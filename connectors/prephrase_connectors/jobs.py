"""A file's way through the daemon and back."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import EngineError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Quote, Result, Spend
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Segment
from prephrase_connectors.formats import open_document
from prephrase_connectors.formats.document import Document, Reading, Unit
from prephrase_connectors.glossary import read_glossary
from prephrase_connectors.memory import MemoryFile
from prephrase_connectors.progress import progress
from prephrase_connectors.settings import Settings
from prephrase_proto.client import Client
from prephrase_proto.launch import connect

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
    outcome: Result | Failure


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


def _options(plan: Plan, languages: LanguagePair) -> Options:
    terms = read_glossary(plan.glossary, languages) if plan.glossary else plan.options.glossary
    memory = plan.memory.indexed(plan.options, languages) if plan.memory else ""
    return replace(plan.options, glossary=terms, preedit=plan.preedit, memory=memory)


def _outcomes(
    client: Client, units: Sequence[Unit], plan: Plan
) -> Iterator[tuple[int, Result | Failure]]:
    for languages, requests in _requests(units).items():
        segments = [segment for segment, _ in requests]
        for request, outcome in client.translate_all(
            segments, languages, _options(plan, languages)
        ):
            first, *repeats = requests[request][1]
            yield first, outcome
            for index in repeats:
                yield index, outcome._replace(spend=Spend())


def quote_units(units: Sequence[Unit], plan: Plan) -> Iterator[Quote]:
    """What `translate_units` would send, in parts."""
    with connect() as client:
        for languages, requests in _requests(units).items():
            segments = [segment for segment, _ in requests]
            yield from client.quote(segments, languages, _options(plan, languages))


def translate_units(units: Sequence[Unit], plan: Plan, label: str) -> list[Result | Failure]:
    """One outcome a unit, in order, with progress shown under `label`."""
    if not units:
        return []
    outcomes = {}
    with connect() as client, progress(client, label, len(units)) as bar:
        for index, outcome in _outcomes(client, units, plan):
            outcomes[index] = outcome
            bar.update()
    return [outcomes[index] for index in range(len(units))]


def open_file(path: Path, plan: Plan) -> Document:
    try:
        return open_document(path, plan.reading)
    except UsageError as error:
        raise FileUsageError(str(error)) from None


def process_file(path: Path, plan: Plan) -> DoneFile:
    """Translate or pre-edit a file, without writing anything."""
    document = open_file(path, plan)
    outcomes = translate_units(document.units, plan, path.name)
    results = [outcome if isinstance(outcome, Result) else None for outcome in outcomes]
    if outcomes and not any(results) and isinstance(outcomes[0], Failure):
        raise EngineError(f"{path}: no segment was translated: {outcomes[0].message}")
    if plan.preedit:
        content = document.preedited([r.edited_source if r and r.edited else None for r in results])
    else:
        engine = next((result.engine for result in results if result), "")
        content = document.filled([r.translation if r else None for r in results], engine)
    rows = [Row(str(path), *pair) for pair in zip(document.units, outcomes, strict=True)]
    return DoneFile(rows, document.kept, content)
