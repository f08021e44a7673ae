"""Running the real command, and small real programs as engines."""

import json
import shlex
import subprocess
import sys
import time

import psutil

from prephrase.languages import LanguagePair
from prephrase_proto.launch import connect, retire, running_daemon

EN_DE = LanguagePair("en", "de")
COMMAND = [sys.executable, "-m", "prephrase_connectors"]


def prephrase(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def program_engine(code):
    return "command:" + shlex.join([sys.executable, "-X", "utf8", "-S", "-c", code])


def line_engine(expression):
    """An engine that answers each `line` with the value of a Python expression."""
    lines = "sys.stdin.read().splitlines()"
    return program_engine(f"import sys, time\nfor line in {lines}: print({expression})")


ECHO = line_engine("line")
UPPER = line_engine("line.upper()")


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.05)
    return value


def pid_of_daemon():
    with connect() as client:
        return client.status().pid


def has_exited(pid):
    try:
        process = psutil.Process(pid)  # Its files stay open until its last thread ends.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def stop_daemon():
    if client := running_daemon():
        retire(client)
