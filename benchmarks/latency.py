"""How long a translator waits: a CAT tool's requests to a real `prephrase serve --http`.

    python benchmarks/latency.py SENTENCES [--segments 40] [--starts 5] [--engine t5-small]

SENTENCES is English text, one sentence a line, or JSON Lines with `source`. Every second request
has a tag pair. Cold is the first request to a new daemon, with the models on disk; warm is a new
segment once they are loaded; cached is a segment whose search has ended. The file job runs the
same engine and method, over other sentences, for as long as the requests last.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import httpx

from prephrase.errors import DaemonError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.json_lines import read_records
from prephrase_proto.client import Client
from prephrase_proto.launch import connect

LIMIT_SECONDS = 3
FILE_SEGMENTS = 300


def read_sentences(path: Path) -> list[str]:
    if ".jsonl" in path.suffixes:
        lines = [record.text("source") for record in read_records(path)]
    else:
        lines = path.read_text("utf-8").splitlines()
    return [line for line in dict.fromkeys(lines) if len(line.split()) >= 4]


def with_tags(sentence: str) -> str:
    words = sentence.split()
    words[2] = f" TAGPAIRSTART {words[2]} TAGPAIREND "
    return " ".join(words)


class Daemon:
    def __init__(self, url: str, client: Client, flags: argparse.Namespace) -> None:
        self._http = httpx.Client(base_url=url, trust_env=False, timeout=None)
        self._client, self._languages = client, LanguagePair("en", flags.to)
        self._options = Options(engine=flags.engine, method=flags.method)

    def ask(self, text: str) -> float:
        query = {"input": text, "srcLangCode": "en", "trgLangCode": self._languages.target}
        start = time.perf_counter()
        self._http.get("/MtRestService/TranslateJson", params=query).raise_for_status()
        return time.perf_counter() - start

    def settle(self) -> None:
        while self._client.status().active_calls:
            time.sleep(0.1)

    @contextmanager
    def translating(self, sentences: Sequence[str]) -> Iterator[None]:
        segments = [Segment(sentence) for sentence in sentences]
        options = replace(self._options, cache=False)

        def keep_busy(client: Client) -> None:
            with suppress(DaemonError, ValueError):  # Closing the client ends the job.
                while True:
                    list(client.translate_all(segments, self._languages, options))

        with connect() as client:
            job = threading.Thread(target=keep_busy, args=[client])
            job.start()
            while not self._client.status().active_calls:
                time.sleep(0.01)
            yield
            assert job.is_alive(), "the file job failed"
        job.join()

    def close(self) -> None:
        self._http.close()


@contextmanager
def new_daemon(flags: argparse.Namespace) -> Iterator[Daemon]:
    command = [sys.executable, "-m", "prephrase_connectors", "serve", "--http", "0"]
    command += ["--engine", flags.engine, "--method", flags.method]
    with tempfile.TemporaryDirectory() as home:
        os.environ["PREPHRASE_HOME"] = home
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                url = next(line.split()[-1] for line in process.stderr or () if "HTTP on" in line)
                with connect() as client, closing(Daemon(url, client, flags)) as daemon:
                    yield daemon
            finally:
                process.kill()


def report(state: str, load: str, seconds: Sequence[float]) -> None:
    high = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    cells = [f"{value * 1000:,.0f}" for value in (statistics.median(seconds), high, max(seconds))]
    in_time = f"{sum(value <= LIMIT_SECONDS for value in seconds)} of {len(seconds)}"
    print(f"| {' | '.join([state, load, *cells, in_time])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--segments", type=int, default=40)
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--engine", default="t5-small")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--to", default="de")
    flags = parser.parse_args()
    sentences = read_sentences(flags.sentences)
    count = flags.starts + flags.segments
    if min(flags.starts, flags.segments) < 2 or len(sentences) < count + FILE_SEGMENTS:
        parser.error(f"needs 2 or more starts and segments, and {count + FILE_SEGMENTS} sentences")
    asked = [with_tags(text) if index % 2 else text for index, text in enumerate(sentences[:count])]
    firsts, others = asked[: flags.starts], asked[flags.starts :]
    file = sentences[count : count + FILE_SEGMENTS]

    print(f"| State | Load | Median, ms | 95th percentile | Longest | Within {LIMIT_SECONDS} s |")
    print("|---|---|---|---|---|---|")
    for load in ("idle", "file job"):
        is_idle = load == "idle"
        cold = []
        for text in firsts:
            with (
                new_daemon(flags) as daemon,
                nullcontext() if is_idle else daemon.translating(file),
            ):
                cold.append(daemon.ask(text))
        report("cold", load, cold)
        with new_daemon(flags) as daemon:
            for text in firsts:
                daemon.ask(text)
            for state in ("warm", "cached"):
                daemon.settle()
                seconds = []
                with nullcontext() if is_idle else daemon.translating(file):
                    for text in others:
                        seconds.append(daemon.ask(text))
                        if is_idle:
                            daemon.settle()
                report(state, load, seconds)


if __name__ == "__main__":
    main()
