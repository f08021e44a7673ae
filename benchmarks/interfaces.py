"""Each way into a real daemon. Every one does a feature for some texts, and is timed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import httpx
from lxml import etree

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import CandidateSet, TokenPair
from prephrase.segment import Segment
from prephrase.text import tokens
from prephrase_proto.launch import connect, retire, running_daemon

EN_DE = LanguagePair("en", "de")
ENGINE = "t5-small"
METHODS = ("none", "auto", "targeted")
FEATURES = (*METHODS, "preedit", "score", "align")
# A request's limits. Importing the daemon for them would hold the baselines to one thread.
MAX_TEXTS, MAX_CHARACTERS = 1_000, 200_000
PREPHRASE = [sys.executable, "-m", "prephrase_connectors"]


def timed(run):
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def _method(feature):
    return feature if feature in METHODS else "auto"


def _flags(feature):
    return ["--engine", ENGINE, "--method", _method(feature)]


def _write_xliff(path, texts):
    units = "".join(
        f'<trans-unit id="{number}"><source>{escape(text.source)}</source></trans-unit>\n'
        for number, text in enumerate(texts)
    )
    path.write_text(
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        '<file original="job" datatype="plaintext" source-language="en" target-language="de">\n'
        f"<body>\n{units}</body></file></xliff>\n",
        encoding="utf-8",
    )


def _read_xliff(path, feature):
    side = "source" if feature == "preedit" else "target"
    return [element.text for element in etree.parse(path).iter(f"{{*}}{side}")]


def _token_pair(text):
    return TokenPair(tuple(tokens(text.source)), tuple(tokens(text.reference)))


def _row(text):
    return {
        "source": text.source,
        "translation": text.reference,
        "lp": f"en-{text.language}",
        **dict(zip(("source_tokens", "target_tokens"), _token_pair(text), strict=True)),
    }


def _run(*arguments):
    return subprocess.run([*PREPHRASE, *arguments], check=True, capture_output=True).stdout


@contextmanager
def new_home():
    """An empty cache and no daemon."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["PREPHRASE_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            if client := running_daemon():
                retire(client)


@contextmanager
def _running(arguments, announcement):
    """Yield the line in which a command says that it is ready."""
    with tempfile.NamedTemporaryFile(dir=os.environ["PREPHRASE_HOME"], delete=False) as log:
        process = subprocess.Popen([*PREPHRASE, *arguments], stdout=log, stderr=log)
    try:
        while announcement not in (said := Path(log.name).read_text("utf-8")):
            assert process.poll() is None, said
            time.sleep(0.05)
        yield next(line for line in said.splitlines() if announcement in line)
    finally:
        process.kill()
        process.wait()


@contextmanager
def command(feature, *flags):
    def run(texts):
        if feature in ("score", "align"):
            path = home / "rows.jsonl"
            path.write_text("".join(json.dumps(_row(text)) + "\n" for text in texts), "utf-8")
            return timed(lambda: _run(feature, path).splitlines())
        source, output = home / "in.xlf", home / "out.xlf"
        _write_xliff(source, texts)
        action = "preedit" if feature == "preedit" else "translate"
        _, seconds = timed(lambda: _run(action, source, "-o", output, *_flags(feature), *flags))
        return _read_xliff(output, feature), seconds

    with new_home() as home:
        yield run


@contextmanager
def grpc(feature):
    options = Options(engine=ENGINE, method=_method(feature), preedit=feature == "preedit")

    def run(texts):
        if feature == "score":
            sets = [
                CandidateSet(text.source, (text.reference,), LanguagePair("en", text.language))
                for text in texts
            ]
            return timed(lambda: list(client.score(sets)))
        if feature == "align":
            pairs = list(map(_token_pair, texts))
            return timed(lambda: list(client.align(pairs)))
        segments = [Segment(text.source) for text in texts]
        results, seconds = timed(lambda: sorted(client.translate_all(segments, EN_DE, options)))
        return [result.translation.text for _, result in results], seconds

    with new_home(), connect() as client:
        yield run


@contextmanager
def http(feature):
    """LibreTranslate's dialect, with no time limit, so that each search runs to its end."""

    def ask(sources):
        size = min(MAX_TEXTS, MAX_CHARACTERS * len(sources) // sum(map(len, sources)) * 9 // 10)
        answers = []
        for start in range(0, len(sources), size):
            request = {"q": sources[start : start + size], "source": "en", "target": "de"}
            response = client.post("/libretranslate/translate", json=request).raise_for_status()
            answers += response.json()["translatedText"]
        return answers

    serve = ["serve", "--http", "0", "--http-seconds", "3600", *_flags(feature)]
    with (
        new_home(),
        _running(serve, "HTTP on") as line,
        httpx.Client(base_url=line.split()[-1], trust_env=False, timeout=None) as client,
    ):
        yield lambda texts: timed(lambda: ask([text.source for text in texts]))


@contextmanager
def watcher(feature):
    """From a file's arrival to that of its translation."""

    def deliver(name):
        (home / name).rename(inbox / name)
        while not (outbox / name).exists():
            assert not any(outbox.glob("*.error.txt"))
            time.sleep(0.01)

    def run(texts):
        name = f"{time.monotonic_ns()}.xlf"
        _write_xliff(home / name, texts)
        _, seconds = timed(lambda: deliver(name))
        return _read_xliff(outbox / name, feature), seconds

    with new_home() as home:
        inbox, outbox = home / "in", home / "out"
        inbox.mkdir()
        flags = [*_flags(feature), *(["--preedit"] if feature == "preedit" else [])]
        with _running(["watch", inbox, outbox, *flags], "atching"):
            yield run


INTERFACES = {
    "command": (command, FEATURES),
    "gRPC": (grpc, FEATURES),
    "HTTP": (http, METHODS),
    "watcher": (watcher, (*METHODS, "preedit")),
}
