"""`prephrase restore`: put the original sources back into a pre-edited file."""

import argparse
import os
import sys
from pathlib import Path

from prephrase.errors import UsageError
from prephrase_connectors.arguments import Commands


def register(commands: Commands) -> None:
    summary = "put the original sources back into a pre-edited file"
    parser = commands.add_parser("restore", help=summary, description=summary)
    parser.add_argument("path", type=Path, metavar="PATH", help="the file, once it is translated")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the file or folder to write (default: NAME.restored.EXT beside PATH)",
    )
    parser.add_argument(
        "--original",
        type=Path,
        metavar="FILE",
        help="take the sources from the client's file, if a tool dropped the notes that held them",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from prephrase_connectors.files import write_atomically, write_sparing_edits
    from prephrase_connectors.formats import restore

    path: Path = arguments.path
    data, count = restore(path, arguments.original)
    name = f"{path.stem}.restored{path.suffix}"
    output = Path(arguments.output or path.parent)
    if output.is_dir() or arguments.output.endswith(("/", os.sep)):
        output = write_sparing_edits(output / name, data)
    elif output.exists() and any(map(output.samefile, filter(None, (path, arguments.original)))):
        raise UsageError(f"{output} is an input, and is never overwritten; choose another with -o")
    else:
        write_atomically(output, data)
    print(f"Restored {count} {'unit' if count == 1 else 'units'}: {output}", file=sys.stderr)
    return 0
