"""The `prephrase` command."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from prephrase import __version__
from prephrase.errors import PrephraseError, UsageError
from prephrase_connectors import commands


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prephrase",
        description="Better translations from a black-box MT engine, by rewriting the source.",
    )
    parser.add_argument("--version", action="version", version=f"prephrase {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return parser


def complain(error: Exception) -> int:
    """Print one line, and return the exit status for it."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"prephrase: {message}", file=sys.stderr)
    return 2 if isinstance(error, UsageError) else 1


def main(argv: Sequence[str] | None = None) -> int:
    # Windows would write redirected output in a code page that lacks most scripts.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        status: int = arguments.run(arguments)
        return status
    except BrokenPipeError:
        return 1
    except (PrephraseError, OSError) as error:
        return complain(error)
    except KeyboardInterrupt:
        return 130
