"""Watched folders, through the real daemon. Most tests move a clock instead of waiting."""

import os
import subprocess
import sys

import pytest
from running import COMMAND, UPPER, prephrase, program_engine, read_rows, wait_until

from prephrase.errors import UsageError
from prephrase.options import Options
from prephrase_connectors.formats import Reading
from prephrase_connectors.jobs import Plan, process_file
from prephrase_connectors.watch import watcher as watcher_module
from prephrase_connectors.watch.inbox import FIRST_RETRY_SECONDS, SETTLE_SECONDS
from prephrase_connectors.watch.watcher import open_watcher

PLAN = Plan(Options(engine=UPPER, method="none"), Reading("en", "de"))
FLAGS = ["--from", "en", "--to", "de", "--engine", UPPER, "--method", "none"]
XLIFF = (
    '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
    '<trans-unit id="1"><source>Hello</source></trans-unit></body></file></xliff>'
)


class Desk:
    """Two folders, a clock, and a record of the files that went to the daemon."""

    def __init__(self, root):
        self.inbox, self.outbox = root / "in", root / "out"
        self.inbox.mkdir()
        self.now = 0
        self.processed = []
        self.while_processing = lambda: None

    def process(self, path, plan):
        self.processed.append(path.name)
        done = process_file(path, plan)
        self.while_processing()
        return done

    def put(self, name, text):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def open(self, plan=PLAN, report=None):
        return open_watcher(self.inbox, self.outbox, plan, report, lambda: self.now)

    def step(self, watcher, seconds=0):
        self.now += seconds
        for arrival in watcher.inbox.scan():
            watcher.handle(arrival)

    def settle(self, watcher):
        self.step(watcher)
        self.step(watcher, SETTLE_SECONDS)
        return self.results()

    def run(self, plan=PLAN):
        with self.open(plan) as watcher:
            return self.settle(watcher)

    def results(self):
        files = (path for path in self.outbox.rglob("*") if path.is_file())
        return {p.relative_to(self.outbox).as_posix(): p.read_text("utf-8") for p in files}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    monkeypatch.setattr(watcher_module, "process_file", desk.process)
    return desk


def test_each_version_is_processed_once_across_restarts(desk):
    path = desk.put("sub/für.txt", "one\n")
    assert desk.run() == {"sub/für.txt": "ONE\n"}
    os.utime(path, (1, 1))
    (desk.outbox / "sub/für.txt").unlink()  # Someone collected it.
    assert desk.run() == {}
    desk.put("sub/für.txt", "two\n")
    assert desk.run() == {"sub/für.txt": "TWO\n"}
    assert len(desk.processed) == 2


def test_a_file_is_left_alone_while_it_grows(desk):
    with desk.open() as watcher:
        for end in (10, 50, 90):
            desk.put("a.xlf", XLIFF[:end])
            desk.step(watcher, SETTLE_SECONDS)
        assert desk.processed == []
        desk.put("a.xlf", XLIFF)
        assert "HELLO" in desk.settle(watcher)["a.xlf"]


def test_a_result_is_dropped_if_its_source_changed_meanwhile(desk):
    desk.put("a.txt", "half\n")
    desk.while_processing = lambda: desk.put("a.txt", "half\nwhole\n")
    with desk.open() as watcher:
        assert desk.settle(watcher) == {}
        desk.while_processing = lambda: None
        assert desk.settle(watcher) == {"a.txt": "HALF\nWHOLE\n"}


def test_temporary_files_are_ignored_and_renames_cost_nothing(desk):
    for name in ("~$a.txt", ".#a.txt", "._a.txt", "a.txt~", ".git/a.txt", "a.docx"):
        desk.put(name, "no\n")
    partial = desk.put("a.txt.crdownload", "one\n")
    with desk.open() as watcher:
        assert desk.settle(watcher) == {}
        path = partial.rename(desk.inbox / "a.txt")
        assert desk.settle(watcher) == {"a.txt": "ONE\n"}
        path.rename(desk.inbox / "b.txt")
        assert desk.settle(watcher) == {"a.txt": "ONE\n", "b.txt": "ONE\n"}
    assert desk.processed == ["a.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_links_are_not_followed(desk, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/a.txt").write_text("secret\n")
    (desk.inbox / "file.txt").symlink_to(tmp_path / "private/a.txt")
    (desk.inbox / "folder").symlink_to(tmp_path / "private")
    assert desk.run() == {}


def test_an_edited_output_is_never_overwritten_or_copied(desk):
    desk.put("a.txt", "one\n")
    desk.run()
    (desk.outbox / "a.txt").write_text("Eins\n")
    desk.put("copy.txt", "one\n")
    desk.put("a.txt", "two\n")
    assert sorted(desk.run().items()) == [
        ("a-2.txt", "TWO\n"),
        ("a.txt", "Eins\n"),
        ("copy.txt", "ONE\n"),
    ]


def test_a_bad_file_gets_a_note_until_it_is_mended(desk):
    desk.put("bad.xlf", "<xliff>\n<file></xliff>")
    desk.put("good.txt", "fine\n")
    with desk.open() as watcher:
        results = desk.settle(watcher)
        assert results["good.txt"] == "FINE\n"
        assert "line 2" in results["bad.xlf.error.txt"]
        desk.step(watcher, 10_000)
        assert desk.processed.count("bad.xlf") == 1
        desk.put("bad.xlf", XLIFF)
        assert desk.settle(watcher).keys() == {"bad.xlf", "good.txt"}


def test_failed_segments_are_listed_and_the_rest_written(desk):
    desk.put("a.txt", f"fine\n{'long ' * 11_000}\n")
    results = desk.run()
    assert results["a.txt"].startswith("FINE\n")
    assert "Segment 2: the segment is over the limit" in results["a.txt.error.txt"]


def test_a_file_waits_for_an_engine_that_is_down(desk, tmp_path):
    switch = tmp_path / "up"
    engine = program_engine(
        f"open({str(switch)!r})\nfor line in open(0): print(line.strip() + '!')"
    )
    desk.put("a.txt", "one\n")
    with desk.open(PLAN._replace(options=Options(engine=engine, method="none"))) as watcher:
        assert desk.settle(watcher).keys() == {"a.txt.error.txt"}
        switch.touch()
        desk.step(watcher, FIRST_RETRY_SECONDS)
        assert desk.results() == {"a.txt": "one!\n"}


def test_a_share_that_drops_out_and_returns(desk, tmp_path, capsys):
    desk.put("a.txt", "one\n")
    with desk.open() as watcher:
        desk.settle(watcher)
        desk.inbox.rename(tmp_path / "away")
        desk.settle(watcher)
        (tmp_path / "away").rename(desk.inbox)
        desk.put("b.txt", "two\n")
        assert desk.settle(watcher).keys() == {"a.txt", "b.txt"}
    assert desk.processed == ["a.txt", "b.txt"]
    assert capsys.readouterr().err.count("Cannot read") == 1


def test_a_share_that_blinks_during_translation(desk, tmp_path):
    desk.put("#1 job.txt", "one\n")
    desk.while_processing = lambda: desk.inbox.rename(tmp_path / "away")
    with desk.open() as watcher:
        assert desk.settle(watcher) == {}
        (tmp_path / "away").rename(desk.inbox)
        desk.while_processing = lambda: None
        desk.step(watcher, FIRST_RETRY_SECONDS)
    assert desk.results() == {"#1 job.txt": "ONE\n"}


def test_in_inside_out_never_writes_into_in(desk, tmp_path):
    desk.outbox = tmp_path
    desk.put("a.txt", "one\n")
    desk.put("in/b.txt", "two\n")
    assert desk.run() == {"a.txt": "ONE\n", "in/a.txt": "one\n", "in/in/b.txt": "two\n"}


def test_preediting_leaves_targets_empty(desk):
    desk.put("a.xlf", XLIFF)
    assert desk.run(PLAN._replace(preedit=True)) == {"a.xlf": XLIFF}


def test_wrong_folders_are_refused(desk):
    assert prephrase("watch", desk.inbox, desk.inbox).returncode == 2
    assert "no such folder" in prephrase("watch", desk.inbox / "x", desk.outbox).stderr
    with desk.open(), pytest.raises(UsageError, match="already being watched"):
        desk.run()


def test_the_command_with_out_inside_in(desk, tmp_path):
    desk.outbox = desk.inbox / "done"
    desk.put("early.txt", "one\n")
    report = tmp_path / "report.jsonl"
    command = [*COMMAND, "watch", desk.inbox, desk.outbox, *FLAGS, "--report", report]
    with subprocess.Popen(command) as process:
        try:
            wait_until(report.exists)
            desk.put("new/late.txt", "two\n")
            wait_until(lambda: len(read_rows(report)) > 1)
        finally:
            process.terminate()
    assert desk.results() == {"early.txt": "ONE\n", "new/late.txt": "TWO\n"}
    assert [row["translation"] for row in read_rows(report)] == ["ONE", "TWO"]
    assert process.returncode == 0 or sys.platform == "win32"
