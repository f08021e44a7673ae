"""`prephrase score` and `prephrase align`: the models' own view of JSON Lines rows."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from prephrase_connectors.arguments import Commands, add_profile_argument

if TYPE_CHECKING:
    from prephrase_connectors.json_lines import Record


def register(commands: Commands) -> None:
    for name, run, purpose in (
        ("score", score, "add estimate and errors to rows of source, translation and lp"),
        ("align", align, "add links to rows of source_tokens and target_tokens"),
    ):
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("path", metavar="FILE.jsonl", type=Path)
        add_profile_argument(parser)
        parser.set_defaults(run=run)


def _print(records: "list[Record]", failures: dict[int, str]) -> int:
    from prephrase_connectors.json_lines import json_line

    for index, record in enumerate(records):
        if index in failures:
            record.fields.update(failure=failures[index])
            print(f"prephrase: {record.place}: {failures[index]}", file=sys.stderr)
        print(json_line(record.fields))
    return int(bool(failures))


def score(flags: argparse.Namespace) -> int:
    from prephrase.languages import LanguagePair
    from prephrase.result import Failure
    from prephrase.roles import CandidateSet
    from prephrase_connectors.json_lines import error_fields, read_records
    from prephrase_connectors.progress import progress
    from prephrase_connectors.settings import Settings
    from prephrase_proto.launch import connect

    options = Settings(flags).options()
    records = list(read_records(flags.path))
    groups: defaultdict[tuple[str, LanguagePair], list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        groups[record.text("source"), record.languages()].append(index)
    sets = [
        CandidateSet(source, tuple(records[i].text("translation") for i in indexes), languages)
        for (source, languages), indexes in groups.items()
    ]
    order = [index for indexes in groups.values() for index in indexes]
    failures = {}
    with connect() as client, progress(client, flags.path.name, len(records)) as bar:
        for index, judged in zip(order, client.score(sets, options), strict=True):
            if isinstance(judged, Failure):
                failures[index] = judged.message
            else:
                errors = error_fields(judged.errors)
                records[index].fields.update(estimate=judged.estimate, errors=errors)
            bar.update()
    return _print(records, failures)


def align(flags: argparse.Namespace) -> int:
    from prephrase.result import Failure
    from prephrase.roles import TokenPair
    from prephrase_connectors.json_lines import read_records
    from prephrase_connectors.progress import progress
    from prephrase_connectors.settings import Settings
    from prephrase_proto.launch import connect

    options = Settings(flags).options()
    records = list(read_records(flags.path))
    pairs = [TokenPair(row.texts("source_tokens"), row.texts("target_tokens")) for row in records]
    failures = {}
    with connect() as client, progress(client, flags.path.name, len(records)) as bar:
        for index, links in enumerate(client.align(pairs, options)):
            if isinstance(links, Failure):
                failures[index] = links.message
            else:
                records[index].fields.update(links=links)
            bar.update()
    return _print(records, failures)
