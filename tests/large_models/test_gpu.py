"""A real NVIDIA card against the CPU, with tiny models. Two tests fill its memory for a moment."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from large_models import tiny
from large_models.test_translators import LESSONS, trained
from running import EN_DE, prephrase

from prephrase.languages import LanguagePair
from prephrase.roles import CandidateSet
from prephrase.segment import Segment
from prephrase_models.devices import Backend, Device, accelerators, drives
from prephrase_models.engines.translator import open_translator
from prephrase_models.runtime import Int8Encoder

CARD = next((card for card in accelerators() if card.kind == "cuda"), Device("cuda"))
pytestmark = pytest.mark.skipif(
    not (CARD.megabytes and drives(Backend.CTRANSLATE2, CARD) and drives(Backend.TORCH, CARD)),
    reason="needs an NVIDIA card, cuBLAS 12 and a CUDA build of torch",
)
INPUTS = [[2, *(5 + (size >> bit) % 2 for bit in range(size)), 3] for size in range(1, 60)]


@contextmanager
def card_filled():
    """As when another program takes the memory after the models were placed."""
    import torch

    held, size = [], 2**30
    while size >= 2**19:
        try:
            held.append(torch.empty(size, dtype=torch.uint8, device=str(CARD)))
        except torch.OutOfMemoryError:
            size //= 2
    try:
        yield
    finally:
        held.clear()
        torch.cuda.empty_cache()


@pytest.fixture
def encoders(tmp_path):
    folder = tiny.prepared(tiny.bert(tmp_path / "model", 2, 65_536), "otalign", layers=2)
    return Int8Encoder(folder), Int8Encoder(folder, CARD)


def assert_alike(found, expected):
    a, b = np.concatenate(found), np.concatenate(expected)
    assert a.dtype == b.dtype
    assert ((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min() > 0.98


def test_vectors_agree_with_the_cpus_from_many_threads(encoders, caplog):
    cpu, gpu = encoders
    expected = cpu.encode(INPUTS)
    with ThreadPoolExecutor(6) as threads:
        for found in threads.map(gpu.encode, [INPUTS] * 30):
            assert_alike(found, expected)
    assert "The CPU is used" not in caplog.text


def test_a_full_card_loses_no_vector(encoders, caplog):
    cpu, gpu = encoders
    inputs = [[2, *[5, 6] * 250, 3]] * 4
    with card_filled():
        found = gpu.encode(inputs)
    assert_alike(found, cpu.encode(inputs))
    assert "The CPU is used" in caplog.text


@pytest.mark.parametrize("family", ["marian", "m2m100", "nllb", "mbart50", "madlad"])
def test_each_family_translates_on_the_card(family, tmp_path, caplog):
    trained(family, tmp_path / family)
    engine = open_translator(family, tiny.prepared(tmp_path / family, "translator"), CARD)
    for source, target, text, translation in LESSONS:
        found = engine.translate([Segment(text)], LanguagePair(source, target))
        assert found == [Segment(translation)]
    assert "The CPU is used" not in caplog.text


def test_metricx_agrees_with_the_cpu_even_on_a_full_card(tmp_path, caplog):
    from prephrase_models.estimators.metricx import MetricX

    tiny.metricx(tmp_path / "model")
    folder = tiny.prepared(tmp_path / "model", "metricx")
    cpu, gpu = MetricX(folder), MetricX(folder, CARD)
    texts = tuple(lesson[3] for lesson in LESSONS)
    short, long = ([CandidateSet("The house is red. " * n, texts, EN_DE)] for n in (1, 200))
    assert gpu.score(short)[0] == pytest.approx(cpu.score(short)[0], abs=0.25)
    assert "The CPU is used" not in caplog.text
    with card_filled():
        assert gpu.score(long)[0] == pytest.approx(cpu.score(long)[0], abs=0.25)
    assert "The CPU is used" in caplog.text


def test_the_daemon_takes_the_card_by_default(tmp_path, own_home, own_store):
    import torch

    trained("marian", tmp_path / "mine")
    (tmp_path / "a.txt").write_text("Good morning. The cat sleeps.\n")
    free_before, _ = torch.cuda.mem_get_info(CARD.number)
    flags = ["--from", "en", "--to", "fr", "--engine", "mine", "--method", "none", "-o", "b.txt"]
    run = prephrase("translate", "a.txt", *flags, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "b.txt").read_text() == "Bonjour. Le chat dort.\n"
    assert "CPU" not in (own_home / "daemon.log").read_text()
    assert free_before - torch.cuda.mem_get_info(CARD.number)[0] > 100e6
