"""Which processor each model runs on, and how work shrinks when its memory runs out."""

import logging
import os
import platform
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple, TypeVar

import psutil

from prephrase_models.cores import usable_cores
from prephrase_models.cublas import load_cublas

T = TypeVar("T")

CORES = usable_cores()
_SHARE_OF_A_CARD = 0.9
_SHARE_OF_A_MAC = 0.6  # Its graphics share the memory with everything else.
_WORKING_MEGABYTES = 300
_SIGNS_OF_FULL = (
    "out of memory",
    "cublas_status_alloc_failed",
    "cudaerrorinvaliddevice",  # CTranslate2's next call, after an allocation has failed.
)


class Backend(Enum):
    CTRANSLATE2 = auto()
    TORCH = auto()
    LLAMA = auto()


class Device(NamedTuple):
    kind: str  # cpu, cuda or mps (Metal), as torch spells them.
    number: int = 0
    title: str = "CPU"
    megabytes: int = 0  # What models may use.

    def __str__(self) -> str:
        return f"cuda:{self.number}" if self.kind == "cuda" else self.kind


CPU = Device("cpu")


def _cuda_cards() -> list[Device]:
    query = [
        "nvidia-smi",
        "--query-gpu=index,uuid,memory.free,name",
        "--format=csv,noheader,nounits",
    ]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True)
        rows = [line.split(", ", 3) for line in answer.stdout.splitlines()]
        if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            rows = [row for name in visible.split(",") for row in rows if name.strip() in row[:2]]
        os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # The order of nvidia-smi.
        return [
            Device("cuda", number, name, int(_SHARE_OF_A_CARD * int(free)))
            for number, (_, _, free, name) in enumerate(rows)
        ]
    except (OSError, subprocess.SubprocessError, ValueError):
        return []


@cache
def accelerators() -> Sequence[Device]:
    """Found without importing torch."""
    if sys.platform == "darwin" and platform.machine() == "arm64":
        megabytes = int(_SHARE_OF_A_MAC * psutil.virtual_memory().total / 1e6)
        return [Device("mps", 0, "Apple Metal", megabytes)]
    return _cuda_cards()


def drives(backend: Backend, device: Device) -> bool:
    """Whether the installed build of a library can use a device."""
    if backend is Backend.CTRANSLATE2:
        import ctranslate2

        cards = ctranslate2.get_cuda_device_count() if device.kind == "cuda" else 0
        return device.number < cards and load_cublas()
    if backend is Backend.LLAMA:
        import llama_cpp

        return bool(llama_cpp.llama_supports_gpu_offload())
    import torch

    return bool((torch.cuda if device.kind == "cuda" else torch.backends.mps).is_available())


def remedy(backend: Backend, device: Device) -> str | None:
    """What to install, if a library could use the device and does not."""
    if drives(backend, device) or (backend is Backend.CTRANSLATE2 and device.kind != "cuda"):
        return None
    if backend is Backend.CTRANSLATE2 and not load_cublas():
        return "cuBLAS 12; run: pip install nvidia-cublas-cu12, then: prephrase stop"
    return {
        Backend.CTRANSLATE2: "a CUDA build of CTranslate2, and a driver for CUDA 12 or later",
        Backend.LLAMA: "a GPU build of llama-cpp-python; see docs/models.md",
        Backend.TORCH: "a GPU build of torch; see https://pytorch.org/get-started",
    }[backend]


class Devices:
    """Puts each model on the accelerator with the most room, or else on the CPU."""

    def __init__(self) -> None:
        self.most_megabytes: int | None = None  # The user's budget for each accelerator.
        self._taken: dict[Device, int] = {}
        self._lock = threading.Lock()

    def _room(self, device: Device) -> int:
        limit = device.megabytes if self.most_megabytes is None else self.most_megabytes
        return min(limit, device.megabytes) - self._taken.get(device, 0)

    def load(self, backend: Backend, megabytes: int, load: Callable[[Device], T]) -> T:
        """`load` must run the model once, since a missing driver library shows only then."""
        megabytes += _WORKING_MEGABYTES
        cards = accelerators() if self.most_megabytes != 0 else ()
        usable = [card for card in cards if drives(backend, card)]
        if cards and not usable and (missing := remedy(backend, cards[0])):
            logging.warning("The CPU is used, since %s needs %s", cards[0].title, missing)
        with self._lock:
            device = max(usable, key=self._room, default=CPU)
            device = device if self._room(device) >= megabytes else CPU
            self._taken[device] = self._taken.get(device, 0) + megabytes
        if device != CPU:
            try:
                return load(device)
            except (RuntimeError, ValueError) as error:
                warn_of_cpu(device, error)
                with self._lock:
                    self._taken[device] -= megabytes
        return load(CPU)


def is_out_of_memory(error: Exception) -> bool:
    """CTranslate2, cuBLAS, and torch on Metal, raise a plain RuntimeError."""
    return isinstance(error, MemoryError) or any(s in str(error).lower() for s in _SIGNS_OF_FULL)


def is_fault_of_card(error: Exception) -> bool:
    """Some cards refuse only certain shapes, so a first run proves little."""
    return is_out_of_memory(error) or any(name in str(error) for name in ("CUDA", "cuda", "cuBLAS"))


def warn_of_cpu(device: Device, error: Exception) -> None:
    logging.warning("The CPU is used, since %s failed: %s", device.title, str(error))


class Batches:
    """Groups items by length, so that little padding is computed, within a limit that learns."""

    def __init__(self, most_tokens: int, most_items: int = sys.maxsize) -> None:
        self.most_tokens, self._most_items = most_tokens, most_items

    def run(self, lengths: Sequence[int], work: Callable[[list[int]], Sequence[T]]) -> list[T]:
        """`work` gets indexes, the longest item's first, and answers each."""
        answers: list[Any] = [None] * len(lengths)
        # Longest first, so that the last batch, which is seldom full, is the cheapest.
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        start = 0
        while start < len(order):
            longest = max(lengths[order[start]], 1)
            size = min(max(self.most_tokens // longest, 1), self._most_items)
            batch = order[start : start + size]
            try:
                for index, answer in zip(batch, work(batch), strict=True):
                    answers[index] = answer
                start += size
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self.most_tokens = len(batch) * longest // 2
        return answers
