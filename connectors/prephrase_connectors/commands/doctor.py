"""`prephrase doctor`: what is in order, and what to do about the rest."""

import argparse

from prephrase_connectors.arguments import Commands, add_engine_arguments


def register(commands: Commands) -> None:
    purpose = "check the settings, daemon, models and engine"
    parser = commands.add_parser("doctor", help=purpose, description=purpose)
    add_engine_arguments(parser)
    parser.add_argument("--from", metavar="L", help="source language to check")
    parser.add_argument("--to", metavar="L", help="target language to check")
    parser.add_argument("--spend", action="store_true", help="send a paid engine one sentence")
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors.setup.checks import Verdict, examine

    failed = False
    for verdict, topic, message in examine(flags):
        print(f"{verdict:<5} {topic}: {message}", flush=True)
        failed |= verdict is Verdict.FAIL
    return int(failed)
