"""`prephrase watch`."""

import argparse
import signal
from contextlib import suppress
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_job_arguments


def register(commands: Commands) -> None:
    purpose = "translate each file that arrives in a folder"
    parser = commands.add_parser("watch", help=purpose, description=purpose)
    parser.add_argument("inbox", metavar="IN", type=Path, help="the folder to watch")
    parser.add_argument("outbox", metavar="OUT", type=Path, help="the folder for the results")
    parser.add_argument("--preedit", action="store_true", help="pre-edit instead of translating")
    add_job_arguments(parser)
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors.jobs import Plan
    from prephrase_connectors.watch import watch

    plan = Plan.from_flags(flags, preedit=flags.preedit)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):  # The usual way to end it.
        watch(flags.inbox, flags.outbox, plan, flags.report)
    return 0
