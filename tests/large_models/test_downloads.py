"""The real preparer against a hub that fails. Most use a GGUF file, which is kept as it comes."""

import errno
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from large_models import tiny
from running import COMMAND, wait_until

from prephrase.errors import SetupError
from prephrase_models import extras
from prephrase_models.catalogue import Entry, engine_model
from prephrase_models.download import CHUNK
from prephrase_models.preparer import _Preparer
from prephrase_models.runtime import Int8Encoder
from prephrase_models.store import Store
from prephrase_proto.launch import connect

MODEL = engine_model("maker/model/model.gguf")
WEIGHTS = random.Random(0).randbytes(3 * CHUNK + 5)
LATE = 2 * CHUNK + 100


@pytest.fixture(autouse=True)
def published(hub, own_store, monkeypatch):
    monkeypatch.delitem(extras.EXTRA_OF_KIND, "gguf")
    hub.models[MODEL.hub] = {"model.gguf": WEIGHTS, "other.gguf": b"unwanted"}


def left_in(store):
    return {path.name for path in store.iterdir() if path.suffix != ".lock"}


def interrupt(hub):
    hub.faults = [("drop", LATE), "refuse"]
    with pytest.raises(SetupError, match=r"cannot download the model maker/model: .*try again"):
        Store().fetch(MODEL)
    assert not Store().has(MODEL)
    hub.downloads.clear()


def preparer_of(parent):
    def found():
        children = psutil.Process(parent).children()
        return [child for child in children if "prephrase_models.preparer" in child.cmdline()]

    return wait_until(found)[0]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_dropped_download_resumes_and_leaves_only_the_model(hub, own_store, tmp_path):
    interrupt(hub)
    file = Store().fetch(MODEL)
    assert file.read_bytes() == WEIGHTS
    assert hub.downloads == [("model.gguf", CHUNK)]
    assert left_in(own_store) == {file.parent.name}
    assert not list((tmp_path / "hub").rglob("*.gguf"))


def test_it_starts_afresh_if_the_model_has_changed(hub):
    interrupt(hub)
    hub.models[MODEL.hub]["model.gguf"] = WEIGHTS[::-1]
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS[::-1]


def test_it_starts_afresh_if_the_server_cannot_resume(hub):
    interrupt(hub)
    hub.has_ranges = False
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS


def test_a_stall_hangs_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    hub.answers = False
    with pytest.raises(SetupError, match="the hub cannot be reached"):
        Store().fetch(MODEL)
    hub.answers, hub.faults = True, [("stall", LATE)]
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS
    assert hub.downloads[:2] == [("model.gguf", 0), ("model.gguf", 2 * CHUNK)]


def test_a_model_too_large_for_the_disk_is_refused_before_it_is_fetched(hub):
    hub.inflation = 10**9
    needed = f"needs {len(WEIGHTS) * 1000:,} MB more"
    with pytest.raises(SetupError, match=f"too full: it {needed}.*PREPHRASE_MODELS"):
        Store().fetch(MODEL)
    assert hub.downloads == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_meanwhile_is_named(hub, own_store):
    interrupt(hub)
    [part] = own_store.rglob("*.part")
    part.unlink()
    part.symlink_to("/dev/full")
    with pytest.raises(SetupError, match="is too full; make room"):
        Store().fetch(MODEL)
    assert not Store().has(MODEL)


def test_a_model_folder_that_cannot_be_made_is_named(own_store):
    own_store.write_bytes(b"")
    with pytest.raises(SetupError, match="cannot write in the model folder"):
        Store().fetch(MODEL)


def test_a_damaged_model_is_mended_or_named(hub, own_store):
    file = Store().fetch(MODEL)
    file.write_bytes(WEIGHTS[:100])
    assert not Store().has(MODEL)
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS
    assert {path.name for path in file.parent.iterdir()} == {"model.gguf", "sizes.json"}
    file.unlink()
    hub.faults = ["refuse"]
    with pytest.raises(SetupError, match=r"model\.gguf is missing; cannot download"):
        Store().fetch(MODEL)


def test_damage_that_keeps_the_size_is_explained_on_loading():
    with pytest.raises(SetupError, match=r"cannot load the model model: .*delete .*model-"):
        Store().load(MODEL, Int8Encoder)


def test_spoilt_bytes_are_never_kept(hub, own_store):
    interrupt(hub)
    [part] = own_store.rglob("*.part")
    part.write_bytes(b"spoilt" + part.read_bytes()[6:])
    with pytest.raises(SetupError, match=r"model\.gguf arrived damaged"):
        Store().fetch(MODEL)
    assert not left_in(own_store)
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("error", "cause", "is_kept"),
    [
        (OSError(errno.ENOSPC, "full"), "is too full; make room", True),
        (Exception(f"{os.strerror(errno.ENOSPC)} (os error 28)"), "is too full; make room", True),
        (MemoryError(), "MemoryError", True),
        (RuntimeError("bad header"), "bad header", False),
    ],
)
def test_a_failed_conversion_keeps_only_a_download_worth_keeping(
    hub, own_store, monkeypatch, capfd, error, cause, is_kept
):
    def fail(source, file, kind, layers, output):
        output.mkdir()
        (output / "half.bin").write_bytes(b"half")
        raise error

    interrupt(hub)
    [download] = own_store.glob("*.download")
    with monkeypatch.context() as patch:
        patch.setattr("prephrase_models.download.fetch", lambda *_: download)
        patch.setattr("prephrase_models.convert.prepare", fail)
        _Preparer(MODEL, Store().folder_of(MODEL)).run()
    assert re.search(f"cannot convert the model maker/model: .*{cause}", capfd.readouterr().out)
    assert left_in(own_store) == ({download.name} if is_kept else set())


def test_those_who_need_a_model_at_once_share_one_download(hub):
    hub.faults = [("stall", LATE)]
    first, second = Store(), Store()
    with ThreadPoolExecutor() as pool:
        files = [pool.submit(store.fetch, MODEL) for store in (first, first, second)]
        try:
            for store in (first, second):  # The one that waits sees the progress too.
                wait_until(lambda s=store: any(p.done for p in list(s.preparing.values())))
        finally:
            hub.released.set()
    assert all(file.result().read_bytes() == WEIGHTS for file in files)
    assert hub.downloads == [("model.gguf", 0)]


@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_copy_in_the_hub_cache_is_used_and_stays(hub, tmp_path, monkeypatch, offline):
    code = f"import huggingface_hub; huggingface_hub.snapshot_download({MODEL.hub!r})"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    monkeypatch.setenv("HF_HUB_OFFLINE", offline)
    hub.downloads.clear()
    assert Store().fetch(MODEL).read_bytes() == WEIGHTS
    assert hub.downloads == []
    [theirs] = (tmp_path / "hub").rglob("snapshots/*/model.gguf")
    assert theirs.read_bytes() == WEIGHTS


@pytest.fixture
def encoder(hub, tmp_path):
    """Its last layer is not used, and is several chunks long."""
    folder = tiny.bert(tmp_path / "encoder", layers=2, inner_size=CHUNK // 64)
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    hub.models["maker/encoder"] = files | {"vocab.txt": b"unread", "tf_model.h5": b"unread"}
    return Entry("encoder", "maker/encoder", "encoder", layers=1)


def test_a_conversion_survives_a_killed_converter_and_a_killed_daemon(
    hub, encoder, own_store, own_home, tmp_path, monkeypatch
):
    """The lock that conversions share holds the preparer at that stage."""
    own_store.mkdir()
    monkeypatch.setenv("PREPHRASE_MODELS_ALIGNER", encoder.hub)
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"source_tokens": ["a", "b"], "target_tokens": ["b", "a"]}\n')
    job = [*COMMAND, "align", rows]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}

    with FileLock(own_store / "converting.lock"), connect() as client:
        daemon = psutil.Process(client.status().pid)
        with subprocess.Popen(job, **pipes) as command:
            wait_until(lambda: [p for p in client.status().preparing if p.stage == "converting"])
            preparer_of(daemon.pid).kill()
            assert "the converter died" in command.communicate()[1]
        hub.downloads.clear()
        with subprocess.Popen(job, **pipes) as command:
            wait_until(lambda: [p for p in client.status().preparing if p.stage == "converting"])
            preparer = preparer_of(daemon.pid)
            command.kill()
            daemon.kill()
        wait_until(lambda: has_ended(preparer))

    [download] = left_in(own_store)
    half = own_store / download.replace(".download", ".partial")
    half.mkdir()
    (half / "half.bin").write_bytes(b"from a converter that was killed later")
    done = subprocess.run(job, **pipes)
    assert '"links"' in done.stdout, done.stderr
    assert hub.downloads == []
    assert left_in(own_store) == {half.stem} and not list(own_store.rglob("half.bin"))


def test_unused_layers_are_not_fetched_and_the_model_is_the_same(hub, encoder, tmp_path):
    from ctranslate2.converters import TransformersConverter

    class Reference(TransformersConverter):
        def load_model(self, *arguments, **options):
            options["config"].num_hidden_layers = encoder.layers
            return super().load_model(*arguments, **options)

    folder = Store().fetch(encoder)
    Reference(str(tmp_path / "encoder")).convert(str(tmp_path / "whole"), quantization="int8")
    assert (folder / "model.bin").read_bytes() == (tmp_path / "whole/model.bin").read_bytes()
    assert not {"vocab.txt", "tf_model.h5"} & dict(hub.downloads).keys()
    size = len(hub.models[encoder.hub]["model.safetensors"])
    assert hub.downloads[-1][0] == "model.safetensors" and hub.downloads[-1][1] > size - CHUNK
