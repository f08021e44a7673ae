"""Apertium, the rule-based engine, as installed on this computer."""

import shutil

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase_models.engines.command import LineEngine, run_lines
from prephrase_models.engines.processes import run_program

_SECONDS_TO_LIST = 30


class ApertiumEngine(LineEngine):
    def __init__(self, search_path: str | None) -> None:
        program = shutil.which("apertium", path=search_path)
        if not program:
            raise SetupError("apertium is not installed; see https://wiki.apertium.org")
        self._program = program
        self._modes: dict[LanguagePair, str] = {}
        listing = run_program([program, "-l"], b"", None, _SECONDS_TO_LIST).decode(errors="replace")
        # The shortest name comes last and wins: eng-spa rather than a variant of it.
        for mode in sorted(listing.split(), key=len, reverse=True):
            try:
                source, target = mode.split("-")
                self._modes[LanguagePair.parse(source, target).primary()] = mode
            except (ValueError, UsageError):
                continue

    @property
    def pairs(self) -> list[LanguagePair]:
        return sorted(self._modes)

    def check(self, languages: LanguagePair) -> None:
        if languages.primary() not in self._modes:
            pairs = ", ".join("-".join(pair) for pair in self.pairs) or "none"
            raise SetupError(f"apertium does not translate {languages}; it has {pairs}")

    def translate_lines(self, lines: list[str], languages: LanguagePair) -> list[str]:
        self.check(languages)
        # Apertium reads a lone line break as a space, and would move words across it.
        paragraphs = [part for line in lines for part in (line, "")]
        arguments = [self._program, "-u", self._modes[languages.primary()]]
        return [" ".join(line.split()) for line in run_lines(arguments, paragraphs, None)[::2]]
