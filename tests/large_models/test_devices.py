"""Placement and shrinking, with pretended cards."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase_models import devices
from prephrase_models.cores import usable_cores
from prephrase_models.devices import CPU, Backend, Batches, Device, Devices
from prephrase_models.runtime import _Placed

SMALL, LARGE = Device("cuda", 0, "small", 4_000), Device("cuda", 1, "large", 16_000)


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(devices, "accelerators", lambda: [SMALL, LARGE])
    monkeypatch.setattr(devices, "drives", lambda backend, _: backend is not Backend.LLAMA)
    return Devices()


def place(cards, megabytes, backend=Backend.TORCH):
    return cards.load(backend, megabytes, lambda device: device)


def test_each_model_goes_where_there_is_most_room(two_cards):
    assert [place(two_cards, size) for size in (14_000, 3_000, 3_000, 500)] == [
        LARGE,
        SMALL,
        CPU,
        LARGE,
    ]
    assert place(two_cards, 1, Backend.LLAMA) == CPU


def test_the_users_budget_holds(two_cards):
    two_cards.most_megabytes = 0
    assert place(two_cards, 1) == CPU


def test_a_card_that_fails_gives_way_to_the_cpu_and_keeps_its_room(two_cards):
    def load(device):
        if device != CPU:
            raise RuntimeError("Library libcublas.so.12 is not found")
        return device

    assert two_cards.load(Backend.CTRANSLATE2, 15_000, load) == CPU
    assert place(two_cards, 15_000) == LARGE


def test_hidden_cards_are_left_out(monkeypatch):
    listing = subprocess.CompletedProcess([], 0, "0, GPU-a, 1000, One\n1, GPU-b, 2000, Two, Ti\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: listing)
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert devices._cuda_cards() == [Device("cuda", 0, "Two, Ti", 1800)]


@given(st.lists(st.integers(0, 100), max_size=50), st.integers(100, 2000))
def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(lengths, room):
    def work(batch):
        if len(batch) * max(lengths[index] for index in batch) > room:
            raise RuntimeError("CUDA failed with error out of memory")
        return batch

    assert Batches(8192).run(lengths, work) == list(range(len(lengths)))


def test_another_failure_is_not_taken_for_lack_of_memory():
    def work(batch):
        raise RuntimeError("broken")

    with pytest.raises(RuntimeError, match="broken"):
        Batches(100).run([1, 1], work)


def test_without_cublas_the_cpu_is_used_and_the_log_names_the_remedy(monkeypatch, caplog):
    monkeypatch.setattr(devices, "accelerators", lambda: [LARGE])
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 2)
    monkeypatch.setattr(devices, "load_cublas", lambda: False)
    assert place(Devices(), 1, Backend.CTRANSLATE2) == CPU
    assert "pip install nvidia-cublas-cu12" in caplog.text
    assert devices.remedy(Backend.CTRANSLATE2, Device("mps")) is None
    monkeypatch.setattr(devices, "load_cublas", lambda: True)
    assert place(Devices(), 1, Backend.CTRANSLATE2) == LARGE
    assert devices.remedy(Backend.CTRANSLATE2, LARGE) is None


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="builds a library")
def test_the_cublas_that_pip_installed_is_then_found_by_name(tmp_path):
    name, folder = "libcublas.so.12", tmp_path / "nvidia" / "cublas" / "lib"
    folder.mkdir(parents=True)
    build = ["cc", "-shared", "-xc", os.devnull, f"-Wl,-soname,{name}", "-o", folder / name]
    subprocess.run(build, check=True)
    script = (
        f"import ctypes, sys; sys.path.insert(0, {str(tmp_path)!r});"
        "from prephrase_models.cublas import load_cublas;"
        f"print(load_cublas()); ctypes.CDLL({name!r})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


@pytest.mark.parametrize(
    ("allowed", "files", "cores"),
    [
        (32, {}, 16),
        (4, {}, 4),
        (32, {"cpu.max": "max 100000\n"}, 16),
        (32, {"cpu.max": "250000 100000\n"}, 3),
        (32, {"cpu.max": "10000 100000\n"}, 1),
        (32, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        (32, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
    ],
)
def test_cores_keep_within_affinity_and_container(allowed, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical=True: 32 if logical else 16)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(allowed), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


@pytest.mark.parametrize(
    ("message", "moves"),
    [
        ("CUDA failed with error out of memory", True),
        ("parallel_for failed: cudaErrorInvalidDevice: invalid device ordinal", True),
        ("cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED", True),
        ("No position encodings are defined for positions >= 512", False),
    ],
)
def test_a_card_that_fails_later_gives_way_to_the_cpu(message, moves, tmp_path, caplog):
    def load(folder, device="cpu", **_):
        return SimpleNamespace(device=device)

    def work(model, batch):
        if model.device == "cuda":
            raise RuntimeError(message)
        return batch

    model = _Placed(load, tmp_path, LARGE, 100)
    if moves:
        assert [model.run([3, 1, 2], work) for _ in range(2)] == [[0, 1, 2]] * 2
    else:
        with pytest.raises(RuntimeError, match=message):
            model.run([3, 1, 2], work)
    assert caplog.text.count(message) == moves
