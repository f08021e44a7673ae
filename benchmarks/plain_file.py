"""Time `--method none` through the daemon, cache included, beside the bare batched engine.

    python benchmarks/plain_file.py CORPUS.jsonl [--segments 400] [--repeats 3]

The corpus has English `source` rows. The engine is t5-small, loaded before the clock starts. Each
repeat has a new daemon and an empty cache, and the figures are medians.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.json_lines import read_records
from prephrase_models.engines import choose_engine
from prephrase_models.registry import Models
from prephrase_models.runtime import WORKERS
from prephrase_proto.launch import connect, retire

EN_DE = LanguagePair("en", "de")
PLAIN = Options(engine="t5-small", method="none")
WARM_UP = Segment("This loads the model.")
BATCH = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--segments", type=int, default=400)
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    texts = dict.fromkeys(record.text("source") for record in read_records(flags.corpus))
    segments = [Segment(text) for text in texts][: flags.segments]
    ordered = sorted(segments, key=lambda segment: -len(segment.text))
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    engine = Models().engine(choose_engine(PLAIN, EN_DE))
    engine.translate([WARM_UP], EN_DE)

    times = defaultdict(list)
    for _ in range(flags.repeats):
        start = time.perf_counter()
        with ThreadPoolExecutor(WORKERS) as workers:
            list(workers.map(lambda batch: engine.translate(batch, EN_DE), batches))
        times["bare engine"].append(time.perf_counter() - start)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ["PREPHRASE_HOME"] = home
            client = connect()
            try:
                client.translate(WARM_UP, EN_DE, PLAIN)
                for label in ("daemon, empty cache", "daemon, all cached"):
                    start = time.perf_counter()
                    list(client.translate_all(segments, EN_DE, PLAIN))
                    times[label].append(time.perf_counter() - start)
            finally:
                retire(client)
    for label, seconds in times.items():
        speed = median(times["bare engine"]) / median(seconds)
        print(f"{label:20} {median(seconds):7.3f} s {speed:8.2f}x")


if __name__ == "__main__":
    main()
