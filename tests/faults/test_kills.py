"""The daemon, the command or the watcher is killed in the middle of a paid file."""

from collections import Counter

import pytest
from injecting import injected, kill_daemon, started
from running import COMMAND, prephrase, wait_until

from prephrase_daemon.cache import Cache


def kill_once_the_rest_is_stored(job, deepl):
    """Returns the texts of the request that was under way."""
    assert job.midway.wait(60)
    (held,) = (call.texts for call in deepl.calls if job.lines[200] in call.texts)
    cache = Cache()
    wait_until(lambda: cache.contents().replies == len(job.lines) - len(held))
    cache.database.close()
    kill_daemon()
    return held


def test_a_command_outlives_its_daemon_and_repeats_only_the_request_under_way(own_home, job, deepl):
    with started(COMMAND, *job.arguments) as command:
        held = kill_once_the_rest_is_stored(job, deepl)
        job.go_on()
        assert command.wait() == 0
    assert job.output.read_text() == job.expected
    assert Counter(deepl.billed) == Counter(job.lines + held)


def test_a_command_whose_daemon_dies_twice_gives_up_and_can_be_run_again(own_home, job, deepl):
    with started(COMMAND, *job.arguments) as command:
        held = kill_once_the_rest_is_stored(job, deepl)
        wait_until(lambda: job.lines[200] in deepl.billed[len(job.lines) :])
        kill_daemon()
        assert command.wait() == 1
    assert not job.output.exists()
    job.go_on()
    assert prephrase(*job.arguments).returncode == 0
    assert job.output.read_text() == job.expected
    assert set(deepl.billed[len(job.lines) :]) == set(held)


@pytest.mark.parametrize("victim", ["arguments", "watching"])
def test_a_killed_command_or_watcher_pays_for_nothing_twice(client, job, deepl, victim):
    with started(COMMAND, *getattr(job, victim)):
        assert job.midway.wait(60)
    wait_until(lambda: not client.status().active_calls)
    assert not job.output.exists()
    with started(COMMAND, *getattr(job, victim)):
        wait_until(lambda: client.status().active_calls)  # The first reply is still under way.
        job.go_on()
        wait_until(job.output.exists)
    assert job.output.read_text() == job.expected
    assert sorted(deepl.billed) == job.lines


def test_a_kill_while_writing_leaves_the_old_output_and_in_the_end_no_litter(job, deepl):
    dies_writing = """
        import os, pathlib
        replace = pathlib.Path.replace
        pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == "a.txt" else replace(a, b)
    """
    job.go_on()
    job.output.parent.mkdir()
    job.output.write_text("old")
    with started(injected(dies_writing), *job.arguments) as command:
        assert command.wait() == 9
    assert job.output.read_text() == "old" and len(list(job.output.parent.iterdir())) == 2
    assert prephrase(*job.arguments).returncode == 0
    assert [path.read_text() for path in job.output.parent.iterdir()] == [job.expected]
    assert sorted(deepl.billed) == job.lines
