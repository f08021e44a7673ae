import functools
import subprocess
import sys

import psutil
import pytest
from running import COMMAND, UPPER, has_exited, pid_of_daemon, prephrase, wait_until

from prephrase_proto import launch
from prephrase_proto.home import Address


def test_commands_that_start_at_once_share_one_daemon(own_home):
    code = "from prephrase_proto.launch import connect; print(connect().status().pid)"
    starters = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(3)
    ]
    assert {int(starter.communicate()[0]) for starter in starters} == {Address.read().pid}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows protects the profile folder instead")
def test_only_the_user_can_read_the_token(client):
    assert Address.path().stat().st_mode & 0o077 == 0


def test_a_daemon_of_another_version_is_replaced(own_home, monkeypatch):
    old = pid_of_daemon()
    assert pid_of_daemon() == old
    monkeypatch.setattr(launch, "build_version", functools.cache(lambda: "another"))
    assert pid_of_daemon() != old
    wait_until(lambda: has_exited(old))


def test_a_killed_daemon_is_replaced(own_home):
    old = pid_of_daemon()
    psutil.Process(old).kill()
    wait_until(lambda: has_exited(old))
    assert Address.read().pid == old
    assert pid_of_daemon() != old


def test_it_exits_when_idle(own_home, monkeypatch):
    monkeypatch.setenv("PREPHRASE_IDLE_SECONDS", "1.5")
    pid = pid_of_daemon()
    wait_until(lambda: has_exited(pid))
    assert Address.read() is None


def test_serve_status_and_stop(own_home, tmp_path):
    assert prephrase("status").returncode == 1
    with subprocess.Popen([*COMMAND, "serve"], stderr=subprocess.PIPE) as server:
        wait_until(Address.read)
        (tmp_path / "a.txt").write_text("hello\n")
        flags = ["--from", "en", "--to", "de", "--method", "none", "--engine", UPPER]
        assert prephrase("translate", tmp_path / "a.txt", *flags).returncode == 0
        assert f"process {Address.read().pid}" in prephrase("status").stdout
        assert prephrase("stop").returncode == 0
    assert server.returncode == 0
