"""Measure the aligner, estimator and detector against people's labels, through the commands.

    python benchmarks/roles.py align|order|spans [tune]

Word alignments are halved: the first half of each file is for tuning. For judgements the `dev`
files are the test; neither they nor the WMT and TED `train` files trained the shipped heads.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from data import DATA, read

JUDGED = [
    *(
        f"{name}.{pair}"
        for name in ("wmt21-mqm", "ted-mqm", "bio-mqm")
        for pair in ("en-de", "zh-en")
    ),
    "wmt24-esa.en-zh",
]


def through(command, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        program = [sys.executable, "-m", "prephrase_connectors", command, path]
        output = subprocess.run(program, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def error_rate(rows, field):
    right = total = 0
    for row in rows:
        links, sure, possible = (set(map(tuple, row[key])) for key in (field, "sure", "possible"))
        right += len(links & sure) + len(links & possible)
        total += len(links) + len(sure)
    return 100 * (1 - right / total)


def align(tune):
    for path in sorted(DATA.glob("align/*.jsonl")):
        rows = read(path)
        rows = through("align", rows[: len(rows) // 2] if tune else rows[len(rows) // 2 :])
        peer = f"{error_rate(rows, 'awesome_align'):.1f}" if "awesome_align" in rows[0] else "none"
        print(f"{path.stem:16} AER {error_rate(rows, 'links'):.1f}; awesome-align {peer}")


def scored(name, tune):
    rows = read(next(DATA.glob(f"qe/{name}.{'train' if tune else 'dev'}.jsonl*")))
    return through("score", rows[:800] if tune else rows)


def order(tune):
    """Pairs of different translations that the raters did not tie."""
    for name in JUDGED:
        groups = defaultdict(list)
        for row in scored(name, tune):
            groups[row["segment"]].append(row)
        gaps = np.array(
            [
                (a["score"] - b["score"], a["estimate"] - b["estimate"])
                for rows in groups.values()
                for a, b in combinations(rows, 2)
                if a["score"] != b["score"] and a["translation"] != b["translation"]
            ]
        )
        right = (np.sign(gaps.prod(axis=1)) + 1) / 2
        clear = np.abs(gaps[:, 0]) >= 5
        print(
            f"{name:16} {right.mean():.1%} of {len(right)} pairs; "
            f"{right[clear].mean():.1%} of the {clear.sum()} that differ by 5 points or more"
        )


def characters(row, field):
    marked = np.zeros(len(row["translation"]), dtype=bool)
    for span in row[field]:
        marked[span["start"] : span["end"]] = True
    return marked


def spans(tune):
    generator = random.Random(0)
    for name in JUDGED:
        rows = scored(name, tune)
        gold, ours = (np.concatenate([characters(r, f) for r in rows]) for f in ("spans", "errors"))
        hits = []
        for row in (row for row in rows if row["spans"] and row["errors"]):
            worst = max(row["errors"], key=lambda error: error["confidence"])
            wrong, size = characters(row, "spans"), worst["end"] - worst["start"]
            starts = worst["start"], generator.randint(0, len(wrong) - size)
            hits.append([wrong[start : start + size].mean() for start in starts])
        scores = [
            2 * (gold & marks).sum() / (gold.sum() + marks.sum()) for marks in (ours, gold | True)
        ]
        print(
            f"{name:16} character F1 {scores[0]:.3f}; marking all {scores[1]:.3f}, nothing 0; "
            "the worst span is {:.1%} errors, a random one {:.1%}".format(*np.mean(hits, axis=0))
        )


if __name__ == "__main__":
    {"align": align, "order": order, "spans": spans}[sys.argv[1]]("tune" in sys.argv)
