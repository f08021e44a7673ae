"""Time the HTML report on a large job: writing it, then opening and using it in Chromium.

python benchmarks/report.py [SEGMENTS]
"""

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from prephrase.languages import LanguagePair
from prephrase.result import Result
from prephrase.roles import ErrorSpan, Severity
from prephrase.segment import Segment, Span
from prephrase_connectors.formats import Unit
from prephrase_connectors.jobs import Row
from prephrase_connectors.report import job_page

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def rows(count: int) -> Iterator[Row]:
    """Segments of 20 words, each with an error span; every third is edited."""
    chance = random.Random(0)
    for number in range(count):
        source, plain = (" ".join(f"w{chance.randrange(9999)}" for _ in range(20)) for _ in "ab")
        change = "new " if number % 3 == 0 else ""
        estimate = chance.gauss(0.75, 0.06)
        result = Result(
            Segment(change + plain),
            Segment(plain),
            Segment(change + source),
            errors=(ErrorSpan(Span(0, 5), chance.choice(list(Severity)), 0.5),),
            estimate=estimate + 0.03 * bool(change),
            baseline_estimate=estimate,
        )
        yield Row("job.xlf", Unit(str(number), Segment(source), LanguagePair("en", "de")), result)


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{step}: {time.perf_counter() - start:.2f} s")


def main(count: int) -> None:
    job = list(rows(count))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        path = Path(folder, "report.html")
        with timed("write"):
            path.write_bytes(job_page.render(job))
        print(f"size: {path.stat().st_size / 1e6:.1f} MB")
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for step, act in (
            ("open", lambda: page.goto(path.as_uri())),
            ("sort", lambda: page.click("[data-sort=estimate]")),
            ("search", lambda: page.fill("#search", "w12")),
        ):
            with timed(step):
                act()
                page.evaluate(PAINTED)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
