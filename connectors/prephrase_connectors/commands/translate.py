"""`prephrase translate`, `prephrase preedit` and `prephrase prefetch`."""

import argparse
import atexit
import gc
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_job_arguments


def _address(text: str) -> str:
    """Ray's other forms would guess at a cluster, or start one."""
    host, _, port = text.rpartition(":")
    if not host or "/" in host or not (port.isdecimal() and 0 < int(port) < 2**16):
        raise argparse.ArgumentTypeError("give the head's HOST:PORT, such as 10.0.0.5:6379")
    return text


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
        parser.add_argument(
            "--cluster",
            metavar="ADDRESS",
            type=_address,
            help="search on the Ray cluster whose head is at HOST:PORT",
        )
        parser.set_defaults(run=run, action=name)


def run(flags: argparse.Namespace) -> int:
    # Searching modules and parsed files for garbage took a fifth of a cached job's time.
    gc.set_threshold(50_000, 2, 2)
    atexit.register(gc.freeze)

    from prephrase_connectors.file_command import FileCommand

    command = FileCommand(flags)
    return command.dry_run() if flags.dry_run else command.run()
