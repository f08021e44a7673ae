"""Full, read-only and locked places. Faults are injected, as permissions do not bind root."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from injecting import injected, started
from running import EN_DE, UPPER, pid_of_daemon, prephrase, wait_until

from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_proto.launch import connect

REFUSES = """
    import errno, os
    real = os.open
    def refuse(path, *rest, **more):
        if str(path).startswith({folder!r}) and {when}:
            raise OSError(errno.{cause}, os.strerror(errno.{cause}))
        return real(path, *rest, **more)
    os.open = refuse
"""
OPEN_ELSEWHERE = """
    import pathlib
    replace = pathlib.Path.replace
    def refuse(old, new):
        if new.name == "a.txt":
            raise PermissionError(13, "Access is denied")
        return replace(old, new)
    pathlib.Path.replace = refuse
"""


def refusing(folder, cause, when="True"):
    return injected(REFUSES.format(folder=str(folder), cause=cause, when=when))


def start_failing(job, arguments, flag):
    """Its output folder is full for as long as `flag` exists, and retries come soon."""
    job.output.parent.mkdir()
    command = refusing(job.output.parent, "ENOSPC", f"os.path.exists({str(flag)!r})")
    command[-1] = (
        "import prephrase_connectors.watch.inbox as i; i.FIRST_RETRY_SECONDS = 0.2" + command[-1]
    )
    return started(command, *arguments, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("cause", "words"), [("EROFS", "Read-only"), ("ENOSPC", "No space")])
def test_an_output_that_cannot_be_written_is_found_before_paying(job, deepl, cause, words):
    job.go_on()
    job.output.parent.mkdir()
    command = [*refusing(job.output.parent, cause), *job.arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and f"{job.output}: cannot write it: {words}" in run.stderr
    assert not deepl.calls


@pytest.mark.parametrize("cache", [[], ["--no-cache"]])
def test_a_disk_that_fills_during_the_job_loses_nothing(job, deepl, tmp_path, cache):
    with start_failing(job, [*job.arguments, *cache], tmp_path / "full") as command:
        assert job.midway.wait(60)
        (tmp_path / "full").touch()
        job.go_on()
        message = command.stderr.read()
        assert command.wait() == 1 and "No space" in message
    assert not list(job.output.parent.iterdir())
    if cache:
        kept = Path(message.partition("the result is in ")[2].partition(" instead")[0])
    else:
        assert prephrase(*job.arguments).returncode == 0
        kept = job.output
    assert kept.read_text() == job.expected and sorted(deepl.billed) == job.lines


def test_a_watcher_keeps_a_result_until_there_is_room(job, deepl, tmp_path):
    with start_failing(job, [*job.watching, "--no-cache"], tmp_path / "full") as watcher:
        assert job.midway.wait(60)
        (tmp_path / "full").touch()
        job.go_on()
        assert any("No space" in line for line in watcher.stderr)
        (tmp_path / "full").unlink()
        wait_until(job.output.exists)
    assert job.output.read_text() == job.expected and sorted(deepl.billed) == job.lines


def test_an_output_that_is_open_elsewhere_stays_and_the_result_goes_beside_it(job):
    job.go_on()
    job.output.parent.mkdir()
    job.output.write_text("open")
    command = [*injected(OPEN_ELSEWHERE), *job.arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "a-2.txt" in run.stderr
    found = {path.name: path.read_text() for path in job.output.parent.iterdir()}
    assert found == {"a.txt": "open", "a-2.txt": job.expected}


def test_no_daemon_starts_in_a_full_folder_and_the_cause_is_named(own_home, job):
    command = [*refusing(own_home, "ENOSPC", "'.lock' not in str(path)"), *job.arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and f"cannot write in {own_home}: No space" in run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
def test_a_daemon_that_cannot_write_buys_nothing_but_translates_for_free(own_home, deepl):
    daemon, free = psutil.Process(pid_of_daemon()), Options(UPPER, "none")
    with connect() as client:

        def translate(text, options):
            ((_, outcome),) = client.translate_all([Segment(text)], EN_DE, options)
            return outcome

        translate("before", deepl.plain)
        usual = daemon.rlimit(psutil.RLIMIT_FSIZE)
        daemon.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        assert "is the disk full?" in translate("during", deepl.plain).message
        assert translate("during", free).translation.text == "DURING"
        daemon.rlimit(psutil.RLIMIT_FSIZE, usual)
        assert translate("before", deepl.plain).cached
        translate("after", deepl.plain)
        assert translate("after", deepl.plain).cached
    assert deepl.billed == ["before", "after"]
