"""Which segments a reviewer should read first, and why."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from prephrase.codes import REPAIR_NOTES
from prephrase.result import Failure
from prephrase.roles import Severity
from prephrase_connectors.jobs import Row


class Urgency(IntEnum):
    NONE = 0
    CHECK = 1
    FIRST = 2


class Flag(NamedTuple):
    key: str
    label: str
    urgency: Urgency


# The most pressing comes first.
FLAGS = (
    Flag("failed", "Not translated", Urgency.FIRST),
    Flag("placeholder", "Placeholder mended", Urgency.FIRST),
    Flag("length", "Too long", Urgency.FIRST),
    Flag("term", "Term missing", Urgency.FIRST),
    Flag("critical", "Likely critical error", Urgency.FIRST),
    Flag("major", "Likely major error", Urgency.CHECK),
    Flag("minor", "Likely minor error", Urgency.NONE),
)


def flags_of(row: Row) -> list[Flag]:
    result, limit = row.outcome, row.unit.source.max_length
    if isinstance(result, Failure):
        return [FLAGS[0]]
    worst = max((error.severity for error in result.errors), default=None)
    raised = {
        "placeholder": any(note in REPAIR_NOTES for note in result.notes),
        "length": limit is not None and len(result.translation.text) > limit,
        "term": bool(result.missing_terms),
        **{severity.name.lower(): severity == worst for severity in Severity},
    }
    return [flag for flag in FLAGS if raised.get(flag.key)]


def review_order(rows: Sequence[Row], flags: Sequence[list[Flag]]) -> list[int]:
    """Order the rows' indexes by their most pressing flag, then by the lowest estimate."""

    def key(index: int) -> tuple[int, float]:
        outcome = rows[index].outcome
        estimate = None if isinstance(outcome, Failure) else outcome.estimate
        first = FLAGS.index(flags[index][0]) if flags[index] else len(FLAGS)
        return first, float("inf") if estimate is None else estimate

    return sorted(range(len(rows)), key=key)
