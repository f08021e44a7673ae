"""Time interactive requests, and a plain file job beside the bare engine.

    python benchmarks/service.py CORPUS.jsonl [--requests 20] [--file 400] [--seconds 3]

The corpus has English `source` rows, and no sentence is used twice unless a row says "cached".
Every second interactive segment gets a tag pair. The models must be downloaded already.
"""

import argparse
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import psutil

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.json_lines import read_records
from prephrase_proto.client import Client
from prephrase_proto.launch import connect, retire

EN_DE = LanguagePair("en", "de")
OPTIONS = Options(engine="t5-small")
PLAIN = replace(OPTIONS, method="none")
COLD_STARTS = 5


@contextmanager
def fresh_daemon() -> Iterator[Client]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["PREPHRASE_HOME"] = home
        client = connect()
        try:
            yield client
        finally:
            retire(client)


def tagged(texts: Iterator[str], count: int) -> list[Segment]:
    segments = []
    for index, text in enumerate(islice(texts, count)):
        words = text.split()
        if index % 2 == 0:
            words[len(words) // 2] = f"<b>{words[len(words) // 2]}</b>"
        segments.append(Segment(" ".join(words)))
    return segments


def ask(client: Client, segments: list[Segment], seconds: float) -> list[float]:
    """Each request's time; infinite if it was not answered by its deadline."""
    times = []
    for segment in segments:
        start = time.perf_counter()
        try:
            client.translate(segment, EN_DE, OPTIONS, timeout=seconds)
            times.append(time.perf_counter() - start)
        except TimeoutError:
            times.append(float("inf"))
    return times


def show(label: str, times: list[float]) -> None:
    high = sorted(times)[-(len(times) // 20) - 1]
    missed = times.count(float("inf"))
    print(f"{label:26} median {statistics.median(times):6.3f} s   p95 {high:6.3f} s", end="")
    print(f"   missed {missed} of {len(times)}", flush=True)


def settle(client: Client) -> None:
    while client.status().background_segments:
        time.sleep(0.1)


@contextmanager
def file_job(client: Client, segments: list[Segment]) -> Iterator[None]:
    done = threading.Event()

    def keep_busy() -> None:
        while not done.is_set():
            for _ in client.translate_all(segments, EN_DE, replace(OPTIONS, cache=False)):
                if done.is_set():
                    break

    thread = threading.Thread(target=keep_busy)
    thread.start()
    try:
        time.sleep(1)
        yield
    finally:
        done.set()
        thread.join()


def interactive(texts: Iterator[str], flags: argparse.Namespace) -> None:
    cold = []
    for segment in tagged(texts, COLD_STARTS):
        with fresh_daemon() as client:
            cold += ask(client, [segment], flags.seconds)
    show("cold, no model loaded", cold)
    with fresh_daemon() as client:
        show("while the models load", ask(client, tagged(texts, 4), flags.seconds))
        settle(client)
        known = tagged(texts, flags.requests)
        show("warm, idle", ask(client, known, flags.seconds))
        settle(client)
        show("cached, idle", ask(client, known, flags.seconds))
        with file_job(client, [Segment(text) for text in islice(texts, flags.file)]):
            show("warm, under a file job", ask(client, tagged(texts, len(known)), flags.seconds))
            show("cached, under a file job", ask(client, known, flags.seconds))


def plain_file(texts: Iterator[str], flags: argparse.Namespace) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from prephrase_models.engines import choose_engine
    from prephrase_models.registry import Models
    from prephrase_models.runtime import WORKERS

    warm_up, *segments = (Segment(text) for text in islice(texts, flags.file + 1))
    engine = Models().engine(choose_engine(PLAIN, EN_DE))
    engine.translate([warm_up], EN_DE)
    ordered = sorted(segments, key=lambda segment: -len(segment.text))
    batches = [ordered[start : start + 32] for start in range(0, len(ordered), 32)]
    start, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(WORKERS) as workers:
        list(workers.map(lambda batch: engine.translate(batch, EN_DE), batches))
    bare = time.perf_counter() - start
    print(f"{'bare engine':26} {bare:6.2f} s   CPU {time.process_time() - cpu:6.2f} s")
    with fresh_daemon() as client:
        client.translate(warm_up, EN_DE, PLAIN)
        daemon = psutil.Process(client.status().pid)
        for label in ("--method none", "the same again, cached"):
            start, cpu = time.perf_counter(), sum(daemon.cpu_times()[:2])
            list(client.translate_all(segments, EN_DE, PLAIN))
            seconds = time.perf_counter() - start
            cpu = sum(daemon.cpu_times()[:2]) - cpu
            print(f"{label:26} {seconds:6.2f} s   CPU {cpu:6.2f} s   speed {bare / seconds:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--requests", type=int, default=20, help="0 skips the interactive part")
    parser.add_argument("--file", type=int, default=400)
    parser.add_argument("--seconds", type=float, default=3)
    flags = parser.parse_args()
    texts = iter(dict.fromkeys(record.text("source") for record in read_records(flags.corpus)))
    plain_file(texts, flags)
    if flags.requests:
        interactive(texts, flags)


if __name__ == "__main__":
    main()
