"""What needs no running cluster."""

import asyncio
import os
import pickle
import shutil
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import EN_DE, UPPER, prephrase

from prephrase.errors import EngineError, InputError, SetupError
from prephrase.options import Options
from prephrase_daemon.brief import Brief
from prephrase_daemon.cluster import open_cluster
from prephrase_daemon.cluster.assignment import Assignment
from prephrase_daemon.cluster.link import MOST_BYTES, Link
from prephrase_models import extras


@pytest.fixture
def job(tmp_path):
    (tmp_path / "a.txt").write_text("Hello\n")
    flags = ["--from", "en", "--to", "de", "--method", "none", "--engine", UPPER]
    return ["translate", tmp_path / "a.txt", *flags]


@pytest.mark.parametrize("address", ["", "auto", "local", "ray://127.0.0.1:1", "127.0.0.1:70000"])
def test_only_an_exact_address_is_taken(job, address):
    done = prephrase(*job, "--cluster", address)
    assert done.returncode == 2 and "HOST:PORT" in done.stderr


def test_an_unreachable_cluster_is_an_error_and_no_variable_names_one(job, tmp_path, monkeypatch):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = prephrase(*job, "--cluster", address)
        assert done.returncode == 1 and f"cannot reach a cluster at {address}" in done.stderr
        assert not (tmp_path / "a.de.txt").exists()
        assert "not contacted" in prephrase(*job, "--cluster", address, "--dry-run").stdout
        for name in ("PREPHRASE_CLUSTER", "RAY_ADDRESS"):
            monkeypatch.setenv(name, address)
        assert prephrase(*job).returncode == 0


def test_without_ray_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "cluster", "not-installed")
    with pytest.raises(SetupError, match="needs the cluster extra"), open_cluster("127.0.0.1:1"):
        pass


@pytest.mark.parametrize(
    "options",
    [
        Options(engine="deepl", engine_options={"key": "sesame", "url": "http://sesame.invalid"}),
        Options(engine=f"{UPPER} --token sesame", engine_options={"folder": "sesame"}),
        Options(
            engine="t5-small",
            models={"editor": "server"},
            editor_options={"url": "http://sesame.invalid", "model": "m", "key": "sesame"},
        ),
    ],
)
def test_a_worker_gets_no_secret_and_the_commands_own_cache_keys(options):
    brief = Brief(options, EN_DE)
    sent = pickle.dumps(Assignment.of(brief, False))
    assert b"sesame" not in sent
    assert pickle.loads(sent).on_this_node().signature == brief.signature


@pytest.mark.parametrize("role", ["engine", "aligner", "memory"])
def test_a_node_must_have_the_same_folders(tmp_path, role):
    (folder := tmp_path / "model").mkdir()
    (folder / "weights").write_text("1")
    options = {
        "engine": Options(engine=str(folder)),
        "aligner": Options(engine="t5-small", models={"aligner": str(folder)}),
        "memory": Options(engine="someone/some/model.gguf", memory=str(folder)),
    }[role]
    assignment = Assignment.of(Brief(options, EN_DE), False)
    assert assignment.on_this_node().choice.runs_here
    if role != "memory":  # An index's name says what it holds.
        os.utime(folder / "weights", (0, 0))
        with pytest.raises(SetupError, match="differs from yours"):
            assignment.on_this_node()
    shutil.rmtree(folder)
    with pytest.raises(SetupError, match=r"it lacks .*model"):
        assignment.on_this_node()


async def double(text, times):
    if times == 1:
        raise InputError("too few")
    return text * times if times else {}[text]


@given(st.lists(st.tuples(st.text(), st.sampled_from([0, 1, 2, 40_000])), max_size=6))
def test_calls_of_any_size_cross_a_link_and_faults_quote_no_text(calls):
    async def pump(source, target):
        while True:
            data = await source.read()
            assert len(data) <= MOST_BYTES
            target.write(data[:3])
            target.write(data[3:])

    async def run():
        near, far = Link([]), Link([double])
        pumping = asyncio.gather(pump(near, far), pump(far, near))
        asked = (near.call("double", f"secret{text}", times) for text, times in calls)
        answers = await asyncio.wait_for(asyncio.gather(*asked, return_exceptions=True), 60)
        pumping.cancel()
        await asyncio.gather(pumping, return_exceptions=True)
        return answers

    for (text, times), answer in zip(calls, asyncio.run(run()), strict=True):
        if times > 1:
            assert answer == f"secret{text}" * times
        else:
            assert isinstance(answer, InputError if times else EngineError)
            assert "secret" not in str(answer)
