"""The daemon's memory, open files and threads over many segments, with a cheap program as engine.

Each round is a new client with a file of fresh segments and a few repeated ones, a stream that it
abandons, and some single requests. Every answer is checked.
"""

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Result
from prephrase.segment import Segment
from prephrase_proto.launch import connect, retire

EN_DE = LanguagePair("en", "de")
PROGRAM = "import sys\nfor line in sys.stdin: print(line.rstrip().upper())"
# The cache is small, so that it fills and has to drop entries.
OPTIONS = Options(
    "command:" + shlex.join([sys.executable, "-S", "-c", PROGRAM]), "none", cache_megabytes=5
)
SEGMENTS_A_ROUND = 1_000


class Sample(NamedTuple):
    segments: int
    megabytes: float
    files: int  # Descriptors, or handles on Windows.
    threads: int


def segments(start: int, count: int) -> list[Segment]:
    text = "Open valve {} before the pump starts, and wait for the green lamp."
    return [Segment(text.format(number)) for number in range(start, start + count)]


def run_round(start: int) -> None:
    file = segments(start, SEGMENTS_A_ROUND) + segments(0, 50)
    with connect() as client:
        answers = [(file[i], outcome) for i, outcome in client.translate_all(file, EN_DE, OPTIONS)]
        assert len(answers) == len(file)
        next(client.translate_all(segments(-start - 500, 500), EN_DE, OPTIONS))
        for segment in segments(start + 10**9, 5):
            answers.append((segment, client.translate(segment, EN_DE, OPTIONS, timeout=60)))
    for segment, outcome in answers:
        assert isinstance(outcome, Result) and outcome.translation.text == segment.text.upper()


def soak(total: int, samples: int) -> Iterator[Sample]:
    with connect() as client:
        daemon = psutil.Process(client.status().pid)
        for done in range(SEGMENTS_A_ROUND, total + 1, SEGMENTS_A_ROUND):
            run_round(done - SEGMENTS_A_ROUND)
            if done % (total // samples) < SEGMENTS_A_ROUND:
                while client.status().active_calls or len(daemon.children()) > 1:  # The guardian.
                    time.sleep(0.05)
                files = daemon.num_handles() if sys.platform == "win32" else daemon.num_fds()
                yield Sample(done, daemon.memory_info().rss / 1e6, files, daemon.num_threads())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=100_000)
    total = parser.parse_args().segments
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["PREPHRASE_HOME"] = home
        print("| Segments | Memory, MB | Open files | Threads |\n|---|---|---|---|")
        try:
            for sample in soak(total, 10):
                print("| {:,} | {:.1f} | {} | {} |".format(*sample), flush=True)
        finally:
            retire(connect())


if __name__ == "__main__":
    main()
