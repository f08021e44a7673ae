"""Time a method through the command line and gRPC, beside the plain implementation in plain.py.

    python benchmarks/speed.py [--method M] [--sentences N]

The cache is off. Models are loaded beforehand on both sides, except in the row marked cold.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sacrebleu
from data import translations
from plain import Plain

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_proto.launch import connect, retire

EN_DE = LanguagePair("en", "de")


def timed(run):
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def through_command(texts, method, folder):
    source, output = folder / "in.txt", folder / "out.txt"
    source.write_text("\n".join(texts) + "\n", encoding="utf-8")
    flags = ["--from", "en", "--to", "de", "--engine", "t5-small", "--method", method, "--no-cache"]
    command = [sys.executable, "-m", "prephrase_connectors", "translate", source, "-o", output]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    return output.read_text(encoding="utf-8").splitlines()


def through_grpc(texts, options):
    with connect() as client:
        results = sorted(client.translate_all(list(map(Segment, texts)), EN_DE, options))
    return [result.translation.text for _, result in results]


def main(method, count, folder):
    os.environ["PREPHRASE_HOME"] = str(folder)
    rows = random.Random(1).sample(translations("wmt22.en-de", "test"), count + 5)
    texts, warm_up = [row["source"] for row in rows[5:]], [row["source"] for row in rows[:5]]
    references = [[row["reference"] for row in rows[5:]]]
    options = Options(engine="t5-small", method=method, cache=False)
    runs = {"command, cold": timed(lambda: through_command(texts, method, folder))}
    for name, run in (
        ("command", lambda batch: through_command(batch, method, folder)),
        ("gRPC", lambda batch: through_grpc(batch, options)),
    ):
        retire(connect())  # A new daemon remembers no word vectors.
        run(warm_up)
        runs[name] = timed(lambda run=run: run(texts))
    with connect() as client:
        print(f"The daemon holds {client.status().memory_bytes / 1e6:,.0f} MB.")
        retire(client)
    plain = Plain()
    plain.translate(warm_up, EN_DE, options)
    results, baseline = timed(lambda: plain.translate(texts, EN_DE, options))
    runs["plain"] = [result.translation.text for result in results], baseline
    for name, (outputs, seconds) in runs.items():
        chrf = sacrebleu.corpus_chrf(outputs, references).score
        print(f"{name:14} {seconds:6.1f} s  {baseline / seconds:5.1f}x  chrF {chrf:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--sentences", type=int, default=200)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(flags.method, flags.sentences, Path(scratch))
