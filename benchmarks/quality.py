"""Run `prephrase evaluate` on the test half of a public set.

python benchmarks/quality.py wmt22.en-de --engine t5-small [--limit N] [evaluate's flags]
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from data import translations

from prephrase_connectors.cli import main

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("set")
parser.add_argument("--part", choices=("tune", "test"), default="test")
parser.add_argument("--limit", type=int, help="a seeded sample of this many segments")
own, flags = parser.parse_known_args()
rows = translations(own.set, own.part)
if own.limit:
    rows = random.Random(0).sample(rows, min(own.limit, len(rows)))
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, f"{own.set}.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    sys.exit(main(["evaluate", str(path), *flags]))
