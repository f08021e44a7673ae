"""Runs converted models: int8 CTranslate2, on lists of tokens."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from prephrase_models.catalogue import Entry
from prephrase_models.devices import CORES, CPU, Backend, Batches, Device, Devices

T = TypeVar("T")
Floats = NDArray[np.float32]
Ids = Sequence[int]
Tokens = list[str]

# Whole batches side by side use the cores far better than one batch split between them.
WORKERS = min(CORES, 4)
_THREADS = {"inter_threads": WORKERS + 1, "intra_threads": max(1, CORES // WORKERS)}
_ENCODER_BATCH_TOKENS = 512
_DECODER_BATCH_TOKENS = 2048
_GPU_BATCH_TOKENS = 8192


class Decoding(NamedTuple):
    max_tokens: int
    beams: int = 1  # Also the number of outputs.
    no_repeat: int = 0  # Forbid any run of this many tokens to come twice.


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
    return {"device": "cuda", "device_index": device.number, "compute_type": "int8_float32"}


def _batches(cpu_tokens: int, device: Device) -> Batches:
    return Batches(cpu_tokens if device == CPU else _GPU_BATCH_TOKENS)


class Int8Translator:
    """An encoder-decoder, on tokens as its vocabulary spells them."""

    def __init__(self, folder: Path, device: Device = CPU) -> None:
        import ctranslate2

        self._model = ctranslate2.Translator(str(folder), **_placement(device))
        self._decoding = _batches(_DECODER_BATCH_TOKENS, device)
        if device != CPU:
            self.translate([["</s>"]], max_decoding_length=1)

    def translate(
        self,
        inputs: Sequence[Tokens],
        prefixes: Sequence[Tokens] = (),
        beam_size: int = 1,
        **decoding: object,
    ) -> list[list[Tokens]]:
        def work(batch: list[int]) -> list[list[Tokens]]:
            results = self._model.translate_batch(
                [inputs[index] for index in batch],
                [prefixes[index] for index in batch] if prefixes else None,
                beam_size=beam_size,
                max_input_length=0,
                **decoding,
            )
            return [result.hypotheses for result in results]

        return self._decoding.run([beam_size * len(tokens) for tokens in inputs], work)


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
            no_repeat_ngram_size=decoding.no_repeat,
        )
        return [
            [[self._ids[token] for token in output if token in self._ids] for output in outputs]
            for outputs in results
        ]


class Int8Encoder:
    def __init__(self, folder: Path, device: Device = CPU) -> None:
        import ctranslate2

        self.tokenizer = load_tokenizer(folder)
        self._model = ctranslate2.Encoder(str(folder), **_placement(device))
        self._batches = _batches(_ENCODER_BATCH_TOKENS, device)
        self._host = None if device == CPU else ctranslate2.Device.cpu
        if device != CPU:
            self.encode([[0]])

    def _forward(self, inputs: Sequence[Ids], batch: list[int], output: str) -> Floats:
        values = getattr(self._model.forward_batch([list(inputs[i]) for i in batch]), output)
        return np.array(values if self._host is None else values.to_device(self._host))

    def encode(self, inputs: Sequence[Ids]) -> list[Floats]:
        def work(batch: list[int]) -> list[Floats]:
            states = zip(batch, self._forward(inputs, batch, "last_hidden_state"), strict=True)
            return [vectors[: len(inputs[index])].copy() for index, vectors in states]

        return self._batches.run([len(ids) for ids in inputs], work)

    def pool(self, inputs: Sequence[Ids]) -> list[Floats]:
        """One vector for each input."""
        lengths = [len(ids) for ids in inputs]
        return self._batches.run(lengths, lambda b: list(self._forward(inputs, b, "pooler_output")))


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
