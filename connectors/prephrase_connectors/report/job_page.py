"""The HTML report on a job."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from prephrase.result import Failure, Result
from prephrase.text import tokens
from prephrase_connectors.jobs import Row
from prephrase_connectors.report.page import render_page
from prephrase_connectors.report.review import FLAGS, Flag, Urgency, flags_of, review_order
from prephrase_connectors.report.runs import Painter

_MOST_BINS = 12
_MISSING_TERM = "The approved term for “{}” is missing."


class Bin(NamedTuple):
    low: str
    high: str
    plain: int
    final: int


def _histogram(results: Sequence[Result]) -> list[Bin]:
    """Count the plain and the final estimates in bins of a round width."""
    plain = [r.baseline_estimate for r in results if r.baseline_estimate is not None]
    final = [r.estimate for r in results if r.estimate is not None]
    if not final:
        return []
    low, high = min(plain + final), max(plain + final)
    least = max((high - low) / _MOST_BINS, 0.01)
    power = math.floor(math.log10(least))
    width = next(step * 10.0**power for step in (1, 2, 5, 10) if step * 10.0**power >= least)
    before, after = (Counter(math.floor(v / width) for v in side) for side in (plain, final))
    edge = f"{{:.{max(-power, 0)}f}}".format
    return [
        Bin(edge(index * width), edge((index + 1) * width), before[index], after[index])
        for index in range(math.floor(low / width), math.floor(high / width) + 1)
    ]


def _short_names(files: Sequence[str]) -> dict[str, str]:
    """Drop the folders that all files share: the page gets sent to other people."""
    parts = [Path(file).absolute().parts for file in files]
    levels = zip(*(each[:-1] for each in parts), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {file: "/".join(each[shared:]) for file, each in zip(files, parts, strict=True)}


def _entry(row: Row, flags: list[Flag]) -> dict[str, object]:
    source, result = row.unit.source, row.outcome
    painter = Painter(source)
    entry: dict[str, object] = {
        "id": row.unit.id,
        "languages": row.unit.languages,
        "flags": [flag.key for flag in flags],
    }
    if isinstance(result, Failure):
        return entry | {"source": painter.source(source), "final": [], "notes": [result.message]}
    entry |= {
        "source": painter.source(result.edited_source),
        "final": painter.translation(result.translation, result.baseline, result.errors),
        "notes": [*map(_MISSING_TERM.format, result.missing_terms), *result.notes],
    }
    if result.estimate is not None:
        entry["estimate"] = round(result.estimate, 4)
    if result.edited:
        errors = result.baseline_errors
        entry["plain"] = painter.translation(result.baseline, result.translation, errors)
        if result.estimate is not None and result.baseline_estimate is not None:
            entry["gain"] = round(result.estimate - result.baseline_estimate, 4)
    return entry


def render(rows: Sequence[Row]) -> bytes:
    results = [row.outcome for row in rows if isinstance(row.outcome, Result)]
    names = _short_names(list(dict.fromkeys(row.file for row in rows)))
    file_numbers = {file: number for number, file in enumerate(names)}
    flags = [flags_of(row) for row in rows]
    entries = [
        _entry(row, raised) | {"file": file_numbers[row.file]}
        for row, raised in zip(rows, flags, strict=True)
    ]
    for rank, index in enumerate(review_order(rows, flags)):
        entries[index]["rank"] = rank
    urgencies = Counter(raised[0].urgency for raised in flags if raised)
    return render_page(
        "job.html",
        script="job.js",
        files=list(names.values()),
        pairs=sorted({str(row.unit.languages) for row in rows}),
        engines=sorted({result.engine for result in results} - {""}),
        signatures=sorted({result.signature for result in results} - {""}),
        date=datetime.now().strftime("%Y-%m-%d %H:%M"),
        words=sum(token[0].isalnum() for row in rows for token in tokens(row.unit.source.text)),
        translated=len(results),
        edited=sum(result.edited for result in results),
        first=urgencies[Urgency.FIRST],
        check=urgencies[Urgency.CHECK],
        flags=FLAGS,
        flag_counts=Counter(flag.key for raised in flags for flag in raised),
        bins=_histogram(results),
        entries=entries,
    )
