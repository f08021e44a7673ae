"""The shape of Table 1 in Koretaka et al. (2025): methods by engines by test sets.

Each cell comes from `prephrase evaluate`. The metric is COMET where that is installed, else chrF.
* marks p < 0.05 against the baseline; #+ and #- count such gains and losses, and #w the wins.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from data import read, translations
from tabulate import tabulate

SIGNIFICANCE = 0.05


def test_set(name, segments, scratch):
    """A file as it is, or a sample of a named set's test half."""
    if Path(name).is_file():
        return Path(name)
    rows = translations(name, "test")
    rows = random.Random(0).sample(rows, min(segments, len(rows)))
    path = scratch / f"{name}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def evaluate(path, engine, flags, report):
    """Each method's row, or nothing if the engine cannot translate this set."""
    command = [sys.executable, "-m", "prephrase_connectors", "evaluate", path, "--report", report]
    command += ["--engine", engine, "--profile", flags.profile, "--method", flags.methods]
    report.unlink(missing_ok=True)
    subprocess.run(command, stdout=sys.stderr)
    return {row["method"]: row for row in read(report)} if report.exists() else {}


def rows_of(engine, results, methods, metric):
    best = [max((row[metric]["score"] for row in rows.values()), default=0) for rows in results]
    for method in methods:
        cells = [rows[method][metric] if rows else None for rows in results]
        clear = [cell["gain"] for cell in cells if cell and cell["p"] < SIGNIFICANCE]
        texts = [f"{c['score']:.2f}{'*' * (c['p'] < SIGNIFICANCE)}" if c else "-" for c in cells]
        wins = sum(cell["score"] == top for cell, top in zip(cells, best, strict=True) if cell)
        counts = [sum(gain > 0 for gain in clear), sum(gain < 0 for gain in clear), wins]
        yield [engine, "baseline" if method == "none" else method, *texts, *counts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="files with references, or names like wmt22.en-de")
    parser.add_argument("--engine", action="append", required=True, help="may be repeated")
    parser.add_argument("--profile", default="paper")
    parser.add_argument("--methods", default="word-sub,untargeted,targeted")
    parser.add_argument("--segments", type=int, default=10_000, help="most from each named set")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [test_set(name, flags.segments, Path(scratch)) for name in flags.sets]
        report = Path(scratch, "report.jsonl")
        results = {e: [evaluate(path, e, flags, report) for path in paths] for e in flags.engine}
    done = [rows["none"] for each in results.values() for rows in each if rows]
    if not done:
        sys.exit("No engine could translate any set.")
    metric = "COMET" if all("COMET" in row for row in done) else "chrF"
    methods = ["none", *flags.methods.split(",")]
    table = [row for e, each in results.items() for row in rows_of(e, each, methods, metric)]
    headers = ["Engine", f"Method ({metric})", *(path.stem for path in paths), "#+", "#-", "#w"]
    print(tabulate(table, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
