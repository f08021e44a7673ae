"""Asking at the terminal, or taking the defaults when no one is there."""

import getpass
import sys
from collections.abc import Callable, Sequence

from prephrase.errors import UsageError


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Questions:
    def __init__(self, may_ask: bool) -> None:
        self._may_ask = may_ask

    def tell(self, hint: str) -> None:
        if self._may_ask:
            say(hint)

    def text(self, question: str, default: str = "") -> str:
        if not self._may_ask:
            return default
        print(f"{question} [{default}]: " if default else f"{question}: ", end="", file=sys.stderr)
        sys.stderr.flush()
        return sys.stdin.readline().strip() or default

    def secret(self, question: str) -> str:
        if not (self._may_ask and sys.stdin.isatty()):
            return self.text(question)
        try:
            return getpass.getpass(f"{question}; typing is not shown: ").strip()
        except EOFError:
            return ""

    def parsed(self, question: str, parse: Callable[[str], str], default: str) -> str:
        """Ask until `parse` raises no UsageError."""
        while True:
            try:
                return parse(self.text(question, default))
            except UsageError as error:
                if not (self._may_ask and sys.stdin.isatty()):  # The next line is another answer.
                    raise
                say(f"Please try again: {error}")

    def choice(self, question: str, choices: Sequence[str], default: str = "") -> str:
        def chosen(answer: str) -> str:
            if answer.lower() not in (*choices, default):
                raise UsageError(f"answer one of {', '.join(choices)}")
            return answer.lower()

        return self.parsed(question, chosen, default)

    def confirm(self, question: str) -> bool:
        return self.choice(question, ("yes", "y", "no", "n"), "yes").startswith("y")
