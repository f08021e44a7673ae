"""The HTML report, in Chromium."""

import shutil

import pytest
from running import EN_DE, UPPER, prephrase

from prephrase.codes import REPAIR_NOTES
from prephrase.result import Failure, Result
from prephrase.roles import ErrorSpan, Severity
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase_connectors.formats import Unit
from prephrase_connectors.jobs import Row
from prephrase_connectors.report import job_page

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


def row(name, source, translation, *, file="jobs/a.xlf", limit=None, **fields):
    source = source if isinstance(source, Segment) else Segment(source, max_length=limit)
    if isinstance(translation, Failure):
        return Row(file, Unit(name, source, EN_DE), translation)
    text = Segment(translation)
    result = Result(**{"translation": text, "baseline": text, "edited_source": source, **fields})
    return Row(file, Unit(name, source, EN_DE), result)


def error(start, end, severity):
    return (ErrorSpan(Span(start, end), severity, 0.9),)


ROWS = [
    row("clean", "Hello", "Hallo", estimate=0.9, baseline_estimate=0.9),
    row(
        "edited",
        "😀 The machine acts up.",
        "😀 Die Maschine streikt.",
        edited_source=Segment("😀 The machine fails."),
        baseline=Segment("😀 Die Maschine handelt."),
        baseline_errors=error(15, 22, Severity.CRITICAL),
        estimate=0.8,
        baseline_estimate=0.6,
    ),
    row("major", "Tap it", "Zapfe es", errors=error(0, 5, Severity.MAJOR), estimate=0.5),
    row("term", "The tray", "Das Tablett", missing_terms=("tray",), file="jobs/sub/b.xlf"),
    row("long", "Save", "Speichern", limit=5),
    row("mended", "Hi %s", "Hallo %s", notes=REPAIR_NOTES[:1]),
    row("failed", "Oops", Failure("the engine timed out")),
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. It must raise no error and load nothing but itself."""
    page = browser.new_page()
    problems = []
    page.on("pageerror", lambda problem: problems.append(problem))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))

    def show(content):
        path = tmp_path / "report.html"
        path.write_bytes(content if isinstance(content, bytes) else job_page.render(content))
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not problems


def listed(page):
    return page.eval_on_selector_all(".place", "cells => cells.map(c => c.firstChild.data)")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_summary_and_the_order_of_review(show):
    page = show(ROWS)
    assert texts(page, ".figure .value") == ["6", "1", "4", "1"]
    assert listed(page) == ["failed", "mended", "long", "term", "major", "edited", "clean"]
    assert texts(page, "#rows .note")[0] == "the engine timed out"
    assert sum(int(count or 0) for count in texts(page, ".column.final")) == 3
    assert texts(page, "#file option") == ["All files", "a.xlf", "sub/b.xlf"]


def test_an_edit_shows_as_a_diff_with_both_translations(show):
    page = show(ROWS)
    page.select_option("#show", "edited")
    assert (texts(page, "#rows del"), texts(page, "#rows ins")) == (["acts up"], ["fails"])
    assert texts(page, "#rows .final") == ["😀 Die Maschine streikt."]
    assert texts(page, "#rows .final .differs") == ["streikt"]
    assert texts(page, "#rows .plain .critical") == ["handelt"]
    assert texts(page, "#rows .number") == ["0.800", "+0.200"]


def test_tags_are_numbered(show):
    parts = ["Go ", Code(CodeKind.OPEN, "pt9"), "on", Code(CodeKind.CLOSE, "pt9")]
    assert texts(show([row("1", Segment.from_parts(parts), "Los")]), "#rows .code") == ["1›", "‹1"]


def test_sorting_and_filtering(show):
    page = show(ROWS)
    page.click("[data-sort=position]")
    assert listed(page) == [each.unit.id for each in ROWS]
    page.click("[data-sort=estimate]")
    assert listed(page)[:3] == ["major", "edited", "clean"]
    page.click("[data-sort=estimate]")
    assert listed(page)[:3] == ["clean", "edited", "major"]
    for words in ("acts UP", "machine fails", "handelt"):
        page.fill("#search", words)
        assert listed(page) == ["edited"]
    page.fill("#search", "")
    page.click("[data-show=length]")
    assert listed(page) == ["long"]
    page.click("[data-show=none]")
    assert listed(page) == ["clean", "edited"]
    page.select_option("#show", "first")
    page.select_option("#file", "1")
    assert listed(page) == ["term"]


def test_users_text_stays_text(show):
    markup = '</script><!--<script><img src=x onerror="alert(1)">{{ 7 * 7 }}&amp;\u2028\''
    page = show(
        [row(markup, markup, markup, file="<img src=x>", notes=(markup,), signature=markup)]
    )
    assert texts(page, "#rows :is(.place, .text, .note)") == [markup] * 4
    assert page.locator("img").count() == 0


def test_a_large_job_is_drawn_a_page_at_a_time(show):
    page = show([row(str(n), f"Line {n}.", f"Zeile {n}.", estimate=-n) for n in range(10_000)])
    assert listed(page) == [str(n) for n in range(9_999, 9_899, -1)]
    page.click("#next")
    assert texts(page, "#count") == ["101 to 200 of 10,000"]
    page.fill("#search", "zeile 1234.")
    assert listed(page) == ["1234"]


def test_a_job_with_nothing_to_do(show):
    assert texts(show([]), "h1")[0].strip() == "Nothing to translate"


def test_from_the_command_line(show, tmp_path):
    source, report = tmp_path / "notes.txt", tmp_path / "out.html"
    source.write_text("Hello {name}\n", "utf-8")
    flags = ["--from", "en", "--to", "de", "--engine", UPPER, "--method", "none"]
    assert prephrase("translate", source, *flags, "--report", report).returncode == 0
    assert tmp_path.name not in report.read_text("utf-8")
    assert texts(show(report.read_bytes()), "#rows .text") == ["Hello {name}", "HELLO {name}"]
