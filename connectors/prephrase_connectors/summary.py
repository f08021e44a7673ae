"""The few lines that end a job."""

import sys
from collections import Counter
from collections.abc import Sequence
from textwrap import shorten

from prephrase.result import Failure, Result
from prephrase_connectors.jobs import Row

_EXAMPLES = 3
_LISTED_NOTES = 3


def _say(line: str) -> None:
    print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)


def print_summary(rows: Sequence[Row], kept: int) -> None:
    results = [(row.unit, row.outcome) for row in rows if isinstance(row.outcome, Result)]
    edited = [(unit, result) for unit, result in results if result.edited]
    counts = [f"{len(results):,} translated", f"{len(edited):,} of them from an edited source"]
    counts += [f"{kept:,} left as they were"] if kept else []
    counts += [f"{len(rows) - len(results):,} failed"] if len(rows) > len(results) else []
    _say(f"Segments: {', '.join(counts)}.")
    for unit, result in edited[:_EXAMPLES]:
        _say("")
        for label, segment in (
            ("source", unit.source),
            ("edited", result.edited_source),
            ("before", result.baseline),
            ("after", result.translation),
        ):
            _say(f"  {label:7}{shorten(segment.text, 200)}")
    if edited:
        _say("")
    if missing := sum(bool(result.missing_terms) for _, result in results):
        _say(f"{missing:,} segment(s) lack an approved term; --report lists them.")
    notes = Counter(note for _, result in results for note in result.notes)
    for note, number in notes.most_common(_LISTED_NOTES):
        _say(f"{number:,} segment(s): {note}")
    for row in rows:
        if isinstance(row.outcome, Failure):
            _say(f"Failed: {row.file}, segment {row.unit.id}: {row.outcome.message}")
