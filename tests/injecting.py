"""The real command or daemon, with a fault put in first."""

import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent

import psutil
from running import has_exited, wait_until

from prephrase_proto.home import Address


def injected(code):
    """Like `running.COMMAND`, but its process runs `code` first."""
    start = "import runpy; runpy.run_module('prephrase_connectors', run_name='__main__')"
    return [sys.executable, "-c", f"{dedent(code)}\n{start}"]


@contextmanager
def started(command, *arguments, **options):
    with subprocess.Popen([*command, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def daemon_with(code, *flags, **options):
    with started(injected(code), "serve", *flags, **options) as process:
        wait_until(lambda: Address.read() or process.poll() is not None)
        assert process.poll() is None
        yield process


def kill_daemon():
    pid = Address.read().pid
    psutil.Process(pid).kill()
    wait_until(lambda: has_exited(pid))
