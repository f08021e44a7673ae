"""`prephrase translate` and `prephrase preedit`."""

import argparse
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_job_arguments


def register(commands: Commands) -> None:
    for name, purpose in (
        ("translate", "fill the empty targets of files"),
        ("preedit", "write files with improved sources, for another tool's MT"),
    ):
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="files or folders")
        parser.add_argument(
            "-o", "--output", metavar="OUT", help="a file or folder (default: beside the input)"
        )
        add_job_arguments(parser)
        parser.set_defaults(run=run, preedit=name == "preedit")


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors import file_command

    return file_command.run(flags, preedit=flags.preedit)
