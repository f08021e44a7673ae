"""Any program as an engine: a line in, a line out, in UTF-8."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from prephrase.errors import SetupError, SuspectSegmentError, UsageError
from prephrase.languages import LanguagePair
from prephrase.programs import command_words
from prephrase.segment import Segment
from prephrase.text import line_spans, splice
from prephrase_models.engines.processes import run_program
from prephrase_models.engines.stamps import stamp

_SECONDS_TO_START = 60
_SECONDS_A_LINE = 2


def run_lines(arguments: Sequence[str], lines: Sequence[str], folder: str | None) -> list[str]:
    """Run a program once over all the lines. Most filters hold their output until input ends."""
    name = Path(arguments[0]).name
    data = "".join(f"{line}\n" for line in lines).encode()
    output = run_program(arguments, data, folder, _SECONDS_TO_START + _SECONDS_A_LINE * len(lines))
    try:
        answers = [line.decode("utf-8-sig").strip() for line in output.splitlines()]
    except UnicodeDecodeError:
        raise SuspectSegmentError(f"{name} did not answer in UTF-8") from None
    if len(answers) != len(lines):
        raise SuspectSegmentError(f"{name} answered {len(lines)} line(s) with {len(answers)}")
    return answers


class LineEngine:
    """An engine that sees each line of a segment by itself."""

    takes_codes = False

    def translate_lines(self, lines: list[str], languages: LanguagePair) -> list[str]:
        raise NotImplementedError

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        layouts = [(segment.text, line_spans(segment.text)) for segment in batch]
        lines = [span.of(text) for text, spans in layouts for span in spans]
        answers = iter(self.translate_lines(lines, languages))
        return [
            Segment(splice(text, [(span, next(answers)) for span in spans]))
            for text, spans in layouts
        ]


class CommandEngine(LineEngine):
    def __init__(self, command: str, folder: str | None, search_path: str | None) -> None:
        """`folder` and `search_path` are the caller's, which may differ from the daemon's."""
        try:
            program, *arguments = command_words(command)
        except ValueError:
            raise UsageError("write the engine as command:PROGRAM ARGS, quotes closed") from None
        is_path = Path(program).name != program
        found = shutil.which(Path(folder or "", program) if is_path else program, path=search_path)
        if not found:
            raise SetupError(f"cannot find the program {program}")
        self._arguments, self._folder = [str(found), *arguments], folder

    def fingerprint(self) -> str:
        """Changes with the command, and with any file or folder that it names."""
        names = {name for argument in self._arguments for name in _file_names(argument)}
        paths = {Path(self._folder or "", name) for name in names}
        scripts = [path for path in paths if path.suffix == ".py" and stamp(path)]
        paths.update(module for script in scripts for module in script.parent.glob("*.py"))
        stamps = sorted(filter(None, map(stamp, paths)))
        return hashlib.sha256(repr((self._arguments, stamps)).encode()).hexdigest()

    def check(self, languages: LanguagePair) -> None:
        """Only the user knows which pairs the program has."""

    def translate_lines(self, lines: list[str], languages: LanguagePair) -> list[str]:
        return run_lines(self._arguments, lines, self._folder)


def _file_names(argument: str) -> set[str]:
    """The files that an argument may mean: as it is, after `--flag=`, or as a Python module."""
    module = argument.partition(".")[0]
    return {argument, argument.partition("=")[2], module, f"{module}.py"} - {"", ".py"}
