"""Engines of the form `command:PROGRAM ARGS`."""

import shlex
import sys

COMMAND = "command:"


def command_words(command: str) -> list[str]:
    """Split by POSIX rules, or raise ValueError. On Windows a backslash is part of a path."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)
