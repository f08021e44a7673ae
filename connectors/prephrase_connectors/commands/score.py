"""`prephrase score` and `prephrase align`: the models' own view of JSON Lines rows."""

import argparse
from collections import defaultdict
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_profile_argument


def register(commands: Commands) -> None:
    for name, run, purpose in (
        ("score", score, "add estimate and errors to rows of source, translation and lp"),
        ("align", align, "add links to rows of source_tokens and target_tokens"),
    ):
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("path", metavar="FILE.jsonl", type=Path)
        add_profile_argument(parser)
        parser.set_defaults(run=run)


def score(flags: argparse.Namespace) -> int:
    from prephrase.languages import LanguagePair
    from prephrase.roles import CandidateSet
    from prephrase_connectors.json_lines import error_fields, json_line, read_records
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
    with connect() as client, progress(client, flags.path.name, len(records)) as bar:
        for index, (estimate, errors) in zip(order, client.score(sets, options), strict=True):
            records[index].fields.update(estimate=estimate, errors=error_fields(errors))
            bar.update()
    for record in records:
        print(json_line(record.fields))
    return 0


def align(flags: argparse.Namespace) -> int:
    from prephrase.roles import TokenPair
    from prephrase_connectors.json_lines import json_line, read_records
    from prephrase_connectors.progress import progress
    from prephrase_connectors.settings import Settings
    from prephrase_proto.launch import connect

    options = Settings(flags).options()
    records = list(read_records(flags.path))
    pairs = [TokenPair(row.texts("source_tokens"), row.texts("target_tokens")) for row in records]
    with connect() as client, progress(client, flags.path.name, len(records)) as bar:
        for record, links in zip(records, client.align(pairs, options), strict=True):
            record.fields.update(links=links)
            bar.update()
    for record in records:
        print(json_line(record.fields))
    return 0
