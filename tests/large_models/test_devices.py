"""Placement and shrinking, with pretended cards."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase_models import devices
from prephrase_models.devices import CPU, Backend, Batches, Device, Devices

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
