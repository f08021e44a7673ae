"""Engines that hang, die, throttle or answer nonsense, behind the real daemon."""

from dataclasses import replace

import psutil
import pytest
from injecting import daemon_with, kill_daemon, started
from running import COMMAND, EN_DE, has_exited, line_engine, program_engine, wait_until

from prephrase.options import Options
from prephrase.result import Failure
from prephrase.segment import Segment
from prephrase_proto.launch import connect

TEXTS = [f"line {number:03}" for number in range(300)]
# It starts a child, as a shell script would, and both hang.
HANGS = program_engine(
    "import os, subprocess, sys\n"
    "child = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(300)'])\n"
    "print(os.getpid(), child.pid, file=open('pids', 'w'), flush=True)\n"
    "child.wait()"
)


def failures(client, options, texts=TEXTS):
    """The messages by text. Every other segment must have its own translation."""
    outcomes = dict(client.translate_all([*map(Segment, texts)], EN_DE, options))
    assert len(outcomes) == len(texts)
    failed = {texts[i]: each.message for i, each in outcomes.items() if isinstance(each, Failure)}
    for index, text in enumerate(texts):
        assert text in failed or outcomes[index].translation.text == text.upper()
    return failed


def program(engine, folder):
    return Options(engine, "none", engine_options={"folder": str(folder)})


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("__import__('os')._exit(3)", "exit status 3"),
        ("sys.exit()", "answered 1 line(s) with 0"),
        ("''", "empty"),
        ("'la ' * 99", "repeats itself"),
        ("[print('la ' * 999) for _ in iter(int, 1)]", "does not stop printing"),
    ],
)
def test_only_the_line_that_upsets_a_program_fails(client, tmp_path, fault, words):
    engine = line_engine(f"{fault} if '123' in line else line.upper()")
    failed = failures(client, program(engine, tmp_path))
    assert failed.keys() == {"line 123"} and words in failed["line 123"]


def test_a_broken_program_is_not_started_for_every_line(client, tmp_path):
    engine = program_engine("open('runs', 'a').write('x'); raise SystemExit(1)")
    assert len(failures(client, program(engine, tmp_path))) == len(TEXTS)
    assert len((tmp_path / "runs").read_text()) < len(TEXTS) / 4


def test_a_program_that_hangs_on_one_line_or_on_all(own_home, tmp_path):
    """The time limit is shortened, but only for a run that is going to hang."""
    impatient = """
        from prephrase_models.engines import command
        run = command.run_program
        command.run_program = lambda a, data, f, limit: run(a, data, f, limit * (b"!" not in data))
    """
    options = program(line_engine("time.sleep(300) if '!' in line else line.upper()"), tmp_path)
    with daemon_with(impatient), connect() as client:
        assert not failures(client, options, ["first"])
        failed = failures(client, options, [*TEXTS[:20], "stop!", *TEXTS[20:30]])
        assert failed.keys() == {"stop!"} and "no answer within" in failed["stop!"]
        options = program(line_engine("time.sleep(300)"), tmp_path)
        assert len(failures(client, options, [f"{text}!" for text in TEXTS])) == len(TEXTS)


@pytest.mark.parametrize("victim", ["command", "daemon"])
def test_a_hung_program_and_its_child_end_with_their_job(own_home, tmp_path, victim):
    (tmp_path / "a.txt").write_text("hello\n")
    flags = ["--from", "en", "--to", "de", "--method", "none", "--engine", HANGS]
    record = tmp_path / "pids"
    with started(COMMAND, "translate", "a.txt", *flags, cwd=tmp_path) as command:
        pids = wait_until(lambda: record.exists() and [*map(int, record.read_text().split())])
        if victim == "daemon":
            psutil.Process(command.pid).suspend()  # So that it cannot cancel, nor start another.
            kill_daemon()
    wait_until(lambda: all(map(has_exited, pids)))


def test_a_service_that_throttles_or_is_out_of_order_is_waited_for(client, deepl):
    deepl.faults = ["throttle", "outage", None, "throttle"]
    assert not failures(client, deepl.plain)
    assert sorted(deepl.billed) == TEXTS


@pytest.mark.parametrize("fault", ["hang", "drop", "garbage", "short", "empty"])
def test_a_spoilt_request_fails_alone_and_only_a_second_run_buys_it_again(client, deepl, fault):
    deepl.faults = [fault]
    timeout = {"timeout": "3"} if fault == "hang" else {}
    options = replace(deepl.plain, engine_options=deepl.options | timeout)
    failed = failures(client, options)
    assert sorted(failed) in [sorted(call.texts) for call in deepl.calls]
    assert sorted(deepl.billed) == TEXTS
    assert not failures(client, options)
    assert sorted(deepl.billed[len(TEXTS) :]) == sorted(failed)


def test_endless_repetition_from_a_service_is_neither_delivered_nor_cached(client, deepl):
    deepl.translate = lambda text: "la " * 99 if "123" in text else text.upper()
    assert failures(client, deepl.plain).keys() == {"line 123"}
    deepl.translate = str.upper
    assert not failures(client, deepl.plain)
    assert deepl.billed[len(TEXTS) :] == ["line 123"]


def test_a_throttled_request_is_dropped_when_its_job_is_killed(client, job, deepl):
    deepl.lasting_fault, deepl.retry_after = "throttle", "2"
    with started(COMMAND, *job.arguments):
        wait_until(lambda: len(deepl.calls) >= 4)  # As many as are sent at once.
    wait_until(lambda: not client.status().active_calls)
    deepl.lasting_fault = None
    # This waits its turn behind the throttled requests.
    assert not failures(client, deepl.plain, job.lines[:1])
    assert deepl.billed == job.lines[:1]
