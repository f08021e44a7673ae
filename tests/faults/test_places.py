"""Stale address files, ports in use, and an upgrade under a running daemon."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from injecting import kill_daemon, started
from running import COMMAND, has_exited, pid_of_daemon, prephrase, wait_until

import prephrase_daemon
from prephrase_proto.home import Address


def test_whoever_has_a_dead_daemons_port_and_process_id_is_left_alone(own_home):
    pid_of_daemon()
    kill_daemon()
    with socket.create_server(("127.0.0.1", 0)) as other:
        Address(other.getsockname()[1], "token", os.getpid()).publish()
        assert pid_of_daemon() != os.getpid()
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_daemon_whose_address_is_spoilt_or_deleted_gives_way(own_home):
    for spoil in (lambda path: path.write_text('{"port": '), Path.unlink):
        old = pid_of_daemon()
        spoil(Address.path())
        assert pid_of_daemon() != old
        wait_until(lambda old=old: has_exited(old))


def test_files_are_translated_although_the_port_for_cat_tools_is_in_use(own_home, job):
    job.go_on()
    own_home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as other:
        (own_home / "settings.toml").write_text(f"http = {other.getsockname()[1]}")
        assert prephrase(*job.arguments).returncode == 0
    assert "another program uses the port" in (own_home / "daemon.log").read_text()
    assert job.output.read_text() == job.expected


def test_an_upgrade_lets_the_running_job_finish_on_the_old_code(
    own_home, job, deepl, tmp_path, monkeypatch
):
    installed = tmp_path / "site" / "prephrase_daemon"
    shutil.copytree(prephrase_daemon.__path__[0], installed)
    monkeypatch.setenv("PYTHONPATH", str(installed.parent))
    (tmp_path / "b.txt").write_text("another file")
    with started(COMMAND, *job.arguments) as command:
        assert job.midway.wait(60)
        old = Address.read().pid
        with (installed / "jobs.py").open("a") as file:
            file.write("# The next release.\n")
        assert prephrase("translate", tmp_path / "b.txt", *deepl.flags).returncode == 0
        assert Address.read().pid != old and not has_exited(old)
        job.go_on()
        assert command.wait() == 0
    wait_until(lambda: has_exited(old))
    assert job.output.read_text() == job.expected
    assert sorted(deepl.billed) == ["another file", *job.lines]


def test_a_module_that_an_upgrade_replaces_is_still_imported_as_it_was(tmp_path):
    shutil.copytree(prephrase_daemon.__path__[0], tmp_path / "prephrase_daemon")
    (tmp_path / "prephrase_daemon" / "late.py").write_text("print('old')")
    code = (
        "from prephrase_daemon.own_code import keep_own_code; keep_own_code()\n"
        "open('prephrase_daemon/late.py', 'w').write('print(2)')\n"
        "import prephrase_daemon.late"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "old\n"


def test_finding_a_running_daemon_imports_nothing_heavy(client):
    code = "import sys, prephrase_proto.launch as launch; launch.connect(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"psutil", "numpy", "prephrase_daemon"}.intersection(modules)
