"""The evaluation data, split by document once and for all."""

import gzip
import json
import re
import zlib
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
_TAG = re.compile(r"</?[a-z][^<>]*>")


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def part_of(row):
    """Half of the documents are `tune` and half are `test`."""
    # Sets without document ids are in document order, so a run of 50 rows stands in for one.
    document = row.get("doc") or str(int(re.findall(r"\d+", row["id"])[-1]) // 50)
    return "test" if zlib.crc32(document.encode()) % 2 else "tune"


def translations(name, part):
    """Rows with `source` and `reference`, without markup, from a set such as wmt22.en-de."""
    rows = [row for row in read(DATA / "mt" / f"{name}.jsonl") if part_of(row) == part]
    for row in rows:
        for side in ("source", "reference"):
            row[side] = " ".join(_TAG.sub(_gap, row[side]).split())
        row["lp"] = name.rpartition(".")[2]
    return [row for row in rows if row["source"] and row["reference"]]


def _gap(tag):
    return " " if tag[0].endswith("/>") else ""
