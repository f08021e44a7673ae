"""Runs converted models: int8 CTranslate2, on lists of tokens."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from prephrase_models.catalogue import Entry
from prephrase_models.devices import (
    CORES,
    CPU,
    Backend,
    Batches,
    Device,
    Devices,
    is_fault_of_card,
    warn_of_cpu,
)

T = TypeVar("T")
Floats = NDArray[np.float32]
Ids = Sequence[int]
Tokens = list[str]

# Whole batches side by side use the cores far better than one batch split between them.
WORKERS = min(CORES, 4)
_THREADS = {"inter_threads": WORKERS + 1, "intra_threads": max(1, CORES // WORKERS)}
_ENCODER_BATCH_TOKENS = 512
_DECODER_BATCH_TOKENS = 2560
_BATCH_ROWS = 64  # More rows of scores for a whole vocabulary would overflow the CPU's cache.
_SLACK = 10
_GPU_BATCH_TOKENS = 8192


class Decoding(NamedTuple):
    max_tokens: int
    beams: int = 1  # Also the number of outputs.
    no_repeat: int = 0  # Forbid any run of this many tokens to come twice.
    slack: int = _SLACK  # An output may also be cut this far past three times its input's length.


class Seq2Seq(Protocol):
    tokenizer: Tokenizer

    def generate(
        self, inputs: Sequence[Ids], decoding: Decoding, prefixes: Sequence[Ids] = ()
    ) -> list[list[list[int]]]:
        """Each input's outputs, best first, with their prefix and without the end token."""


class Encoder(Protocol):
    tokenizer: Tokenizer

    def encode(self, inputs: Sequence[Ids]) -> list[Floats]:
        """One vector for each token."""


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # A user's "</s>" is text, not the end of the input.
    return tokenizer


def megabytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) // 10**6


def _placement(device: Device) -> dict[str, Any]:
    if device == CPU:
        return {"max_queued_batches": -1, **_THREADS}
    # T5 overflows in float16.
    return {
        "device": "cuda",
        "device_index": device.number,
        "compute_type": "int8_float32",
        "inter_threads": 1,
        "max_queued_batches": -1,
    }


class _Placed:
    """A model with its batches. It moves to the CPU if its card fails, or fits not one input."""

    def __init__(self, kind: Any, folder: Path, device: Device, cpu_tokens: int) -> None:
        def load(device: Device) -> tuple[Any, Batches]:
            limits = (cpu_tokens, _BATCH_ROWS) if device == CPU else (_GPU_BATCH_TOKENS,)
            return kind(str(folder), **_placement(device)), Batches(*limits)

        self._load, self._device = load, device
        self._loaded = load(device)
        self._lock = threading.Lock()

    def run(self, lengths: Sequence[int], work: Callable[[Any, list[int]], Sequence[T]]) -> list[T]:
        """`work` gets the model and indexes, and answers each."""
        model, batches = loaded = self._loaded
        try:
            return batches.run(lengths, partial(work, model))
        except (RuntimeError, MemoryError) as error:
            if model.device == "cpu" or not is_fault_of_card(error):
                raise
            with self._lock:
                if self._loaded is loaded:
                    warn_of_cpu(self._device, error)
                    self._loaded = self._load(CPU)
        return self.run(lengths, work)


class Int8Translator:
    """An encoder-decoder, on tokens as its vocabulary spells them."""

    def __init__(self, folder: Path, device: Device = CPU) -> None:
        import ctranslate2

        self._model = _Placed(ctranslate2.Translator, folder, device, _DECODER_BATCH_TOKENS)
        if device != CPU:
            self.translate([["</s>"]], max_decoding_length=1)

    def translate(
        self,
        inputs: Sequence[Tokens],
        prefixes: Sequence[Tokens] = (),
        beam_size: int = 1,
        max_decoding_length: int = 500,
        slack: int = _SLACK,
        **decoding: object,
    ) -> list[list[Tokens]]:
        def work(model: Any, batch: list[int]) -> list[list[Tokens]]:
            # One output that loops would otherwise keep its whole batch running.
            limit = min(max_decoding_length, 3 * len(inputs[batch[0]]) + slack)
            results = model.translate_batch(
                [inputs[index] for index in batch],
                [prefixes[index] for index in batch] if prefixes else None,
                beam_size=beam_size,
                max_input_length=0,
                max_decoding_length=limit,
                **decoding,
            )
            return [result.hypotheses for result in results]

        return self._model.run([beam_size * len(tokens) for tokens in inputs], work)


class Int8Seq2Seq:
    def __init__(self, folder: Path, device: Device = CPU) -> None:
        self.tokenizer = load_tokenizer(folder)
        self._model = Int8Translator(folder, device)
        self._ids = self.tokenizer.get_vocab()
        self._tokens = {index: token for token, index in self._ids.items()}

    def _spell(self, rows: Sequence[Ids]) -> list[Tokens]:
        return [[self._tokens[token] for token in row] for row in rows]

    def generate(
        self, inputs: Sequence[Ids], decoding: Decoding, prefixes: Sequence[Ids] = ()
    ) -> list[list[list[int]]]:
        results = self._model.translate(
            self._spell(inputs),
            self._spell(prefixes),
            beam_size=decoding.beams,
            num_hypotheses=decoding.beams,
            max_decoding_length=decoding.max_tokens,
            slack=decoding.slack,
            no_repeat_ngram_size=decoding.no_repeat,
        )
        return [
            [[self._ids[token] for token in output if token in self._ids] for output in outputs]
            for outputs in results
        ]


def _forward(inputs: Sequence[Ids], output: str, model: Any, batch: list[int]) -> Floats:
    import ctranslate2

    values = getattr(model.forward_batch([list(inputs[index]) for index in batch]), output)
    if values.device != "cpu":
        values = values.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return np.array(values)


class Int8Encoder:
    def __init__(self, folder: Path, device: Device = CPU) -> None:
        import ctranslate2

        with ThreadPoolExecutor(1) as beside:  # LaBSE's tokenizer takes as long as its weights.
            kind, tokens = ctranslate2.Encoder, _ENCODER_BATCH_TOKENS
            model = beside.submit(_Placed, kind, folder, device, tokens)
            self.tokenizer = load_tokenizer(folder)
        self._model = model.result()
        if device != CPU:
            self.encode([[0]])

    def encode(self, inputs: Sequence[Ids]) -> list[Floats]:
        def work(model: Any, batch: list[int]) -> list[Floats]:
            states = zip(batch, _forward(inputs, "last_hidden_state", model, batch), strict=True)
            return [vectors[: len(inputs[index])].copy() for index, vectors in states]

        return self._model.run([len(ids) for ids in inputs], work)

    def pool(self, inputs: Sequence[Ids]) -> list[Floats]:
        """One vector for each input."""

        def work(model: Any, batch: list[int]) -> list[Floats]:
            return list(_forward(inputs, "pooler_output", model, batch))

        return self._model.run([len(ids) for ids in inputs], work)


class Int8Runtime:
    """Loads converted models. The speed benchmark swaps in a plain transformers runtime."""

    def __init__(self, devices: Devices | None = None) -> None:
        self._devices = devices or Devices()

    def place(self, load: Callable[[Path, Device], T], folder: Path) -> T:
        return self._devices.load(Backend.CTRANSLATE2, megabytes_in(folder), partial(load, folder))

    def seq2seq(self, entry: Entry, folder: Path) -> Seq2Seq:
        return self.place(Int8Seq2Seq, folder)

    def encoder(self, entry: Entry, folder: Path) -> Encoder:
        return self.place(Int8Encoder, folder)
