"""A comparison as a table for the terminal, as a page, and as JSON Lines."""

from pathlib import Path

from tabulate import tabulate

from prephrase_connectors.evaluation.comparison import SIGNIFICANCE, Comparison, Measured
from prephrase_connectors.evaluation.metrics import Gain
from prephrase_connectors.json_lines import json_line
from prephrase_connectors.report.page import render_page


def _signed(gain: Gain | None) -> str:
    return f"{gain.gain:+.2f}{'*' if gain.p < SIGNIFICANCE else ''}" if gain else ""


def _cells(row: Measured) -> dict[str, str]:
    chrf = row.gains["chrF"]
    cells = {"Method": str(row.setting)}
    for name, gain in row.gains.items():
        cells |= {name: f"{gain.score:.2f}", f"Δ{name}": _signed(gain)}
    return cells | {
        "p": f"{chrf.p:.3f}",
        "On errors": _signed(row.gain_on_errors),
        "Oracle": f"{row.oracle:+.2f}",
        "Wins": str(row.wins),
        "Losses": str(row.losses),
        "Edit rate": f"{row.edit_rate:.1f}%",
        "Calls": f"{row.calls:.2f}",
        "Seconds": f"{row.seconds:.1f}",
    }


def _legend(comparison: Comparison) -> list[str]:
    return [
        f"* p < {SIGNIFICANCE} by paired bootstrap. The columns from p to Losses are for chrF.",
        f"On errors: the gain on the {comparison.with_errors:,} segments with a detected error.",
        "Oracle: the gain if the reference chose among the same candidates.",
        "Edit rate: source words and marks changed. Calls: versions translated, per segment.",
    ]


def _subject(comparison: Comparison) -> str:
    failed = f"; {comparison.failed:,} failed and are left out" if comparison.failed else ""
    return f"{comparison.engine}, {comparison.languages}, {comparison.segments:,} segments{failed}"


def as_text(comparison: Comparison) -> str:
    cells = [_cells(row) for row in comparison.rows]
    table = tabulate(cells, "keys", disable_numparse=True)
    parts = [_subject(comparison), table, "\n".join(_legend(comparison)), comparison.verdict()]
    return "\n\n".join(parts)


def as_page(comparison: Comparison, path: Path) -> bytes:
    plotted = [(row, row.gains["chrF"]) for row in comparison.rows[1:]]
    return render_page(
        "evaluation.html",
        name=path.name,
        subject=_subject(comparison),
        comparison=comparison,
        cells=[_cells(row) for row in comparison.rows],
        legend=_legend(comparison),
        plotted=plotted,
        lowest=min(0, *(gain.low for _, gain in plotted)) - 0.1,
        highest=max(0, *(gain.high for _, gain in plotted)) + 0.1,
    )


def as_json_lines(comparison: Comparison) -> bytes:
    def fields(row: Measured) -> dict[str, object]:
        rest = {k: v for k, v in row._asdict().items() if k not in ("setting", "gains")}
        rest["gain_on_errors"] = row.gain_on_errors and row.gain_on_errors._asdict()
        gains = {name: gain._asdict() for name, gain in row.gains.items()}
        return {**row.setting._asdict(), "segments": comparison.segments, **gains, **rest}

    return "".join(f"{json_line(fields(row))}\n" for row in comparison.rows).encode()
