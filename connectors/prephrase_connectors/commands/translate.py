"""`prephrase translate`, `prephrase preedit` and `prephrase prefetch`."""

import argparse
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_job_arguments


def register(commands: Commands) -> None:
    for name, purpose in (
        ("translate", "fill the empty targets of files"),
        ("preedit", "write files with improved sources, for another tool's MT"),
        ("prefetch", "translate files into the cache only, so that a CAT tool need not wait"),
    ):
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="files or folders")
        if name != "prefetch":
            parser.add_argument(
                "-o", "--output", metavar="OUT", help="a file or folder (default: beside the input)"
            )
        add_job_arguments(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="estimate the cost; send and write nothing"
        )
        parser.set_defaults(run=run, action=name)


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors import file_command

    preedit = flags.action == "preedit"
    if flags.dry_run:
        return file_command.dry_run(flags, preedit=preedit)
    if flags.action == "prefetch":
        return file_command.prefetch(flags)
    return file_command.run(flags, preedit=preedit)
