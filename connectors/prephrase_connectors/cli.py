"""The `prephrase` command."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from prephrase import __version__
from prephrase.errors import PrephraseError, UsageError

# The modules in `commands`, in the order of the help.
_COMMANDS = (
    *("translate", "restore", "watch", "evaluate", "setup", "doctor"),
    *("serve", "status", "cache", "models", "train", "score"),
)


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="prephrase",
        description="Better translations from a black-box MT engine, by rewriting the source.",
    )
    parser.add_argument("--version", action="version", version=f"prephrase {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    words = words or ["--help"]
    for name in [words[0]] if words[0] in _COMMANDS else _COMMANDS:
        import_module(f"prephrase_connectors.commands.{name}").register(subparsers)
    flags, unknown = parser.parse_known_args(words)
    if unknown:
        _refuse(subparsers.choices.get(words[0], parser), unknown[0])
    return flags


def _refuse(command: argparse.ArgumentParser, word: str) -> NoReturn:
    from difflib import get_close_matches

    likely = get_close_matches(word, re.findall(r"--[\w-]+", command.format_usage()), 1, 0.75)
    advice = f"did you mean {likely[0]}?" if likely else f"see {command.prog} --help"
    command.exit(2, f"{command.prog}: unknown argument {word}; {advice}\n")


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
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    try:
        status: int = arguments.run(arguments)
        return status
    except BrokenPipeError:
        return 1
    except (PrephraseError, OSError) as error:
        return complain(error)
    except KeyboardInterrupt:
        return 130
