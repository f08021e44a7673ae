"""What `translate`, `preedit` and `prefetch` do: find the files, run each, write the results."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import EngineError, InputError, UsageError
from prephrase.result import Failure
from prephrase_connectors.cli import complain
from prephrase_connectors.files import is_own_output, write_atomically, write_sparing_edits
from prephrase_connectors.formats import SUFFIXES
from prephrase_connectors.formats.document import Unit
from prephrase_connectors.jobs import (
    DoneFile,
    FileUsageError,
    Plan,
    Row,
    open_file,
    process_file,
    quote_units,
    translate_units,
)
from prephrase_connectors.report import renderer_for
from prephrase_connectors.summary import print_quotes, print_summary


class Source(NamedTuple):
    path: Path
    name: Path  # Its place under an output folder.


def find_sources(paths: Sequence[Path]) -> Iterator[Source]:
    for path in paths:
        if path.is_dir():
            found = [
                Source(file, file.relative_to(path))
                for file in sorted(path.rglob("*"))
                if file.suffix.lower() in SUFFIXES
                and file.is_file()
                and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
                and not is_own_output(file)
            ]
            if not found:
                raise InputError(f"{path}: no file to translate in this folder")
            yield from found
        elif not path.exists() and (matches := sorted(path.parent.glob(path.name))):
            yield from find_sources(matches)  # Windows shells leave wildcards to the program.
        else:
            yield Source(path, Path(path.name))


def _named_outputs(flags: argparse.Namespace, sources: Sequence[Source]) -> list[Path]:
    output = Path(flags.output)
    many = len(sources) > 1 or flags.paths[0].is_dir()
    if many or output.is_dir() or flags.output.endswith(("/", os.sep)):
        return [output / source.name for source in sources]
    return [output]


def _check_outputs(outputs: Sequence[Path], sources: Sequence[Source]) -> None:
    taken = {source.path.resolve() for source in sources}
    inputs = {_identity(path) for path in taken if path.exists()}
    for output in outputs:
        if output.resolve() in taken or (output.exists() and _identity(output) in inputs):
            raise UsageError(f"{output}: would be written over an input or another output")
        taken.add(output.resolve())


def _identity(path: Path) -> tuple[int, int]:
    """The same for two spellings of a name on a file system that ignores case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _beside(path: Path, done: DoneFile, plan: Plan) -> Path:
    languages = {row.unit.languages.target for row in done.rows}
    label = languages.pop() if len(languages) == 1 else "translated"
    return path.with_stem(f"{path.stem}.{'preedited' if plan.preedit else label}")


def _read_all(flags: argparse.Namespace, plan: Plan) -> tuple[list[tuple[Path, Unit]], int]:
    """The units of every file that can be read, and the exit status so far."""
    units: list[tuple[Path, Unit]] = []
    status = 0
    for path, _ in dict.fromkeys(find_sources(flags.paths)):
        try:
            units += [(path, unit) for unit in open_file(path, plan).units]
        except (InputError, FileUsageError, OSError) as error:
            status = complain(error)
    return units, status


def dry_run(flags: argparse.Namespace, *, preedit: bool) -> int:
    plan = Plan.from_flags(flags, preedit=preedit)
    found, status = _read_all(flags, plan)
    # Without the cache, a segment that two files share is sent twice.
    jobs = groupby(found, key=lambda pair: plan.options.cache or pair[0])
    quotes = [quote for _, job in jobs for quote in quote_units([unit for _, unit in job], plan)]
    if found or not status:
        print_quotes(quotes, len(found))
    return status


def prefetch(flags: argparse.Namespace) -> int:
    plan = Plan.from_flags(flags)
    if not plan.options.cache:
        raise UsageError("prefetch only fills the cache, and the cache is switched off")
    render_report = renderer_for(flags.report) if flags.report else None
    _check_outputs([flags.report] if flags.report else [], list(find_sources(flags.paths)))
    found, status = _read_all(flags, plan)
    outcomes = translate_units([unit for _, unit in found], plan, "prefetch")
    rows = [Row(str(path), unit, end) for (path, unit), end in zip(found, outcomes, strict=True)]
    if rows or not status:
        print_summary(rows, 0)
    if render_report and rows:
        write_atomically(flags.report, render_report(rows))
    return status or int(any(isinstance(outcome, Failure) for outcome in outcomes))


def run(flags: argparse.Namespace, *, preedit: bool) -> int:
    plan = Plan.from_flags(flags, preedit=preedit)
    render_report = renderer_for(flags.report) if flags.report else None
    sources = list(dict.fromkeys(find_sources(flags.paths)))
    named = _named_outputs(flags, sources) if flags.output else []
    _check_outputs([*named, flags.report] if flags.report else named, sources)
    rows: list[Row] = []
    written: list[Path] = []
    kept = status = 0
    try:
        for index, source in enumerate(sources):
            try:
                done = process_file(source.path, plan)
                if flags.output and named == [Path(flags.output)]:  # The user chose this very file.
                    write_atomically(named[index], done.content)
                    written.append(named[index])
                else:
                    output = named[index] if named else _beside(source.path, done, plan)
                    written.append(write_sparing_edits(output, done.content))
            except (InputError, FileUsageError, EngineError, OSError) as error:
                status = complain(error)
                continue
            rows += done.rows
            kept += done.kept
    finally:
        if written:
            print_summary(rows, kept)
        for output in written:
            print(f"Wrote {output}", file=sys.stderr)
    if render_report and written:
        write_atomically(flags.report, render_report(rows))
        print(f"Wrote {flags.report}", file=sys.stderr)
    return status or int(any(isinstance(row.outcome, Failure) for row in rows))
