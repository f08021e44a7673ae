"""The real command on a real Ray cluster. The head stands for the user's computer, and idles."""

import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import count

import pytest
from fake_services import KEY
from local_cluster import local_cluster
from running import COMMAND, line_engine, pid_of_daemon, prephrase, read_rows, wait_until
from shared_data import ROOT

pytest.importorskip("ray")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray clusters need Linux")

EN_DE = ["--from", "en", "--to", "de"]
PLAIN = [*EN_DE, "--method", "none"]
ANIMALS = {"dog": "Hund", "bird": "Vogel", "zebra": "Zebra", "bear": "Bär", "lion": "Löwe"}
PLACES = {"garden": "Garten", "forest": "Wald", "house": "Haus", "river": "Fluss"}
SENTENCES = [f"The {animal} sleeps in the {place}." for animal in ANIMALS for place in PLACES]
NUMBERS = count()


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.variables.items():
            patch.setenv(name, value)
        cluster.add("head", cpus=0)
        yield cluster


def add_node(cluster, **settings):
    return cluster.add(f"n{next(NUMBERS)}", **settings)


def working_nodes(cluster):
    return [node for node in cluster.nodes[1:] if node.is_alive]


@pytest.fixture
def nodes(cluster, own_home):
    while len(working_nodes(cluster)) < 2:
        add_node(cluster)
    return working_nodes(cluster)


def write_lines(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextmanager
def started(log, *arguments):
    with log.open("w") as output:
        job = subprocess.Popen([*COMMAND, "translate", *map(str, arguments)], stderr=output)
    try:
        yield job
    finally:
        job.kill()
        job.wait()


def assert_on_no_node(cluster, *secrets):
    for path in cluster.folder.rglob("*"):
        data = path.read_bytes() if path.is_file() else b""
        assert not [secret for secret in secrets if secret.encode() in data], path


def test_the_search_gives_the_daemons_output_and_fills_the_users_cache(cluster, nodes, tmp_path):
    # It leaves the last noun in English, unless the sentence looks like a list item.
    engine = line_engine(
        "(lambda w, d: f'Der {d[w[1]]} schläft im {w[-1] if line[0] == \"T\" else d[w[-1]]}.')"
        f"(line.strip('•-–* .,:;!').split(), {ANIMALS | PLACES})"
    )
    for number in range(4):
        write_lines(tmp_path / "in" / f"{number}.txt", SENTENCES[number::4])
    job = ["translate", tmp_path / "in", *EN_DE, "--engine", engine]
    done = prephrase(*job, "-o", tmp_path / "far", "--cluster", cluster.address)
    assert done.returncode == 0 and "Cluster: 2 worker(s)." in done.stderr, done.stderr
    assert ", 0 of them from an edited source" not in done.stderr
    assert prephrase(*job, "-o", tmp_path / "near", "--no-cache").returncode == 0
    assert contents(tmp_path / "far") == contents(tmp_path / "near")
    assert "0 characters; 20 segment(s) came from the cache" in prephrase(*job).stderr
    assert_on_no_node(cluster, "zebra", "Zebra", "sleeps in")
    assert not any(list(node.home.iterdir()) for node in nodes)


def test_each_files_budget_and_the_cap_hold_across_workers(cluster, nodes, deepl, tmp_path):
    deepl.translate = lambda _: "Nichts davon."  # So bad that every search wants many rewrites.
    files = [write_lines(tmp_path / "in" / f"{n}.txt", SENTENCES[n::2]) for n in range(2)]
    report, plain = tmp_path / "report.jsonl", sum(map(len, SENTENCES))
    flags = [*EN_DE, "--engine", "deepl", "--cluster", cluster.address]
    done = prephrase("translate", *files, *flags, "--report", report)
    assert done.returncode == 0, done.stderr
    assert [row["source"] for row in read_rows(report)] == SENTENCES[::2] + SENTENCES[1::2]
    for number in range(2):
        words = list(PLACES)[number::2]
        sent = sum(len(text) for text in deepl.billed if any(word in text for word in words))
        assert sent <= 1.5 * sum(map(len, SENTENCES[number::2]))
    assert plain < deepl.characters
    assert f"Sent to deepl: {deepl.characters:,} characters" in done.stderr

    cap = deepl.characters + 20 * 100
    many = write_lines(tmp_path / "many.txt", [f"Line number {n:08}" for n in range(600)])
    done = prephrase("prefetch", many, *flags, "--method", "none", "--daily-cap", cap)
    assert done.returncode == 1 and "500 failed" in done.stderr and "daily cap" in done.stderr
    pid_of_daemon()
    assert deepl.characters == cap and f"deepl today: {cap:,}" in prephrase("status").stdout


def test_a_local_engine_runs_on_the_workers_until_ctrl_c(cluster, nodes, tmp_path):
    small = write_lines(tmp_path / "a.txt", SENTENCES)
    large = write_lines(tmp_path / "b.txt", [f"{SENTENCES[0]} {n}" for n in range(20_000)])
    flags, log = [*PLAIN, "--engine", "t5-small"], tmp_path / "log"
    with started(log, small, large, *flags, "--cluster", cluster.address) as job:
        wait_until(lambda: (tmp_path / "a.de.txt").exists() or job.poll() is not None, 200)
        assert [len(node.workers()) for node in nodes] == [1, 1], log.read_text()
        job.send_signal(signal.SIGINT)
        assert job.wait(60) == 130
    wait_until(lambda: not any(node.workers() for node in nodes))
    assert "Hund" in (tmp_path / "a.de.txt").read_text("utf-8")
    assert "Traceback" not in log.read_text() and not (tmp_path / "b.de.txt").exists()


def test_nodes_die_and_join_and_nothing_is_bought_twice(cluster, nodes, deepl, tmp_path):
    lines = [f"Confidential line {number}" for number in range(1_500)]
    for number in range(3):
        write_lines(tmp_path / "in" / f"{number}.txt", lines[number::3])
    deepl.faults, deepl.lasting_fault = [None] * 3, "hang"
    flags = [*PLAIN, "--engine", "deepl", "--no-cache", "--cluster", cluster.address]
    with started(log := tmp_path / "log", tmp_path / "in", "-o", tmp_path / "out", *flags) as job:
        wait_until(lambda: len(deepl.calls) > 3)
        nodes[0].kill()
        newcomer = add_node(cluster, gpus=2)  # Ray takes our word for them.
        wait_until(lambda: len(newcomer.workers()) == 2)
        nodes[1].kill()
        wait_until(lambda: log.read_text().count("lost the worker") == 2)
        deepl.lasting_fault = None
        deepl.released.set()
        assert job.wait(120) == 0, log.read_text()
    assert Counter(deepl.billed) == Counter(lines)
    assert f"Sent to deepl: {deepl.characters:,} characters" in log.read_text()
    expected = {name: data.upper() for name, data in contents(tmp_path / "in").items()}
    assert contents(tmp_path / "out") == expected
    assert_on_no_node(cluster, KEY, "Confidential", "CONFIDENTIAL")


def test_unfit_nodes_are_named_and_the_last_loss_ends_the_job(cluster, own_home, deepl, tmp_path):
    for node in working_nodes(cluster):
        node.kill()
    older, broken = tmp_path / "older" / "prephrase", tmp_path / "none" / "prephrase_proto"
    shutil.copytree(ROOT / "core" / "prephrase", older)
    (older / "extra.py").write_text("# Another build.")
    write_lines(broken.parent / "prephrase_proto.py", ["import prephrase_is_absent"])
    for package in (older, broken):
        add_node(cluster, PYTHONPATH=str(package.parent))
    good = add_node(cluster)
    deepl.lasting_fault = "hang"
    flags = [*PLAIN, "--engine", "deepl", "--cluster", cluster.address]
    with started(log := tmp_path / "log", write_lines(tmp_path / "a.txt", ["Hi"]), *flags) as job:
        wait_until(lambda: deepl.calls and "is not installed" in log.read_text())
        wait_until(lambda: "and this command is" in log.read_text())
        good.kill()
        wait_until(lambda: "no worker left" in log.read_text())
        deepl.released.set()
        assert job.wait(60) == 1
    assert "Traceback" not in log.read_text() and not (tmp_path / "a.de.txt").exists()
