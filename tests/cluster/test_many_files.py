"""Many files in one command, on the daemon."""

import subprocess
import sys
from pathlib import Path

import pytest
from running import COMMAND, UPPER, prephrase, read_rows, wait_until
from shared_data import ROOT

from prephrase.errors import UsageError
from prephrase_connectors.file_places import check_outputs, find_sources

PLAIN = ["--from", "en", "--to", "de", "--method", "none"]


@pytest.fixture
def deepl(own_home, deepl):
    return deepl


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(100):
        (tmp_path / "in" / f"{number:03}.txt").write_text(f"One {number}\nTwo {number}\n")
    return tmp_path / "in"


def test_small_files_share_requests_and_a_slow_or_bad_one_holds_up_none(deepl, folder, tmp_path):
    (folder / "050.xlf").write_text("<xliff")
    out, report = tmp_path / "out", tmp_path / "report.jsonl"
    deepl.faults = ["hang"]
    flags = [*PLAIN, "--engine", "deepl", "-o", out, "--report", report]
    with subprocess.Popen([*COMMAND, "translate", folder, *flags], stderr=subprocess.PIPE) as job:
        try:
            wait_until((out / "099.txt").exists)
            assert len(list(out.glob("*.txt"))) < 100
        finally:
            deepl.released.set()
        said = job.communicate()[1].decode()
    assert job.returncode == 1 and "050.xlf" in said and "1 of 101 files were not done" in said
    sources = [
        line for file in sorted(folder.glob("*.txt")) for line in file.read_text().splitlines()
    ]
    assert [row["source"] for row in read_rows(report)] == sources
    assert sorted(deepl.billed) == sorted(sources)
    assert all((out / f.name).read_text() == f.read_text().upper() for f in folder.glob("*.txt"))


def test_a_wrong_key_is_named_once_and_not_tried_for_every_file(deepl, folder, monkeypatch):
    monkeypatch.setenv("PREPHRASE_DEEPL_KEY", "wrong")
    done = prephrase("translate", folder, *PLAIN, "--engine", "deepl")
    assert done.returncode == 1 and done.stderr.count("refused the key") == 1
    assert sum(len(call.texts) for call in deepl.calls) < 200


def test_nothing_is_bought_for_an_output_that_cannot_be_written(deepl, folder, tmp_path):
    (tmp_path / "file").touch()
    flags = [*PLAIN, "--engine", "deepl", "-o", tmp_path / "file" / "out"]
    done = prephrase("translate", folder / "000.txt", *flags)
    assert done.returncode == 1 and "cannot write" in done.stderr and not deepl.calls


def test_a_language_flag_that_a_file_overrules_is_mentioned():
    manual = ROOT / "examples" / "manual.xlf"
    for language, is_mentioned in (("fr", True), ("de-AT", False)):
        done = prephrase("translate", manual, "--to", language, "--engine", UPPER, "--dry-run")
        assert (f"--to {language} is not used" in done.stderr) == is_mentioned


def test_wildcards_brackets_and_repeated_names(tmp_path):
    for name in ("x [1]/a.txt", "x [1]/~$a.txt", "y/a.txt", "y/b1.txt", "y/.git/c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def found(*names):
        sources = find_sources([tmp_path / name for name in names])
        return [source.path.relative_to(tmp_path).as_posix() for source in sources]

    assert found("*/a.txt") == ["x [1]/a.txt", "y/a.txt"]
    assert found("x [1]/*.txt") == ["x [1]/a.txt"]
    assert found("y/b[1].txt") == ["y/b[1].txt"]  # Missing, and so reported later; never b1.txt.
    assert found("y", "y/../y/a.txt") == ["y/a.txt", "y/b1.txt"]


def test_outputs_that_differ_only_in_case_collide_on_a_mac(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UsageError, match="another output"):
        check_outputs([Path("out/É.txt"), Path("out/e\u0301.txt")], [])
