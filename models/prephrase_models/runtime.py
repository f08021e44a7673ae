"""The only code that runs model weights: int8 CTranslate2, on lists of token ids."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import psutil
from numpy.typing import NDArray
from tokenizers import Tokenizer

from prephrase_models.catalogue import Entry

Floats = NDArray[np.float32]
Ids = Sequence[int]

_CORES = psutil.cpu_count(logical=False) or 1
# Whole batches side by side use the cores far better than one batch split between them.
WORKERS = min(_CORES, 4)
_THREADS = {"inter_threads": WORKERS + 1, "intra_threads": max(1, _CORES // WORKERS)}
_ENCODER_BATCH_TOKENS = 512
_DECODER_BATCH_TOKENS = 2048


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

    def log_probabilities(self, inputs: Sequence[Ids], outputs: Sequence[Ids]) -> list[Floats]:
        """One value for each token of each output, and one for its end."""


class Encoder(Protocol):
    tokenizer: Tokenizer

    def encode(self, inputs: Sequence[Ids]) -> list[Floats]:
        """One vector for each token."""


def _batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Group indexes by length, so that little padding is computed."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > max_tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # A user's "</s>" is text, not the end of the input.
    return tokenizer


class Int8Seq2Seq:
    def __init__(self, folder: Path) -> None:
        import ctranslate2

        self.tokenizer = load_tokenizer(folder)
        self._model = ctranslate2.Translator(str(folder), max_queued_batches=-1, **_THREADS)
        self._ids = self.tokenizer.get_vocab()
        self._tokens = {index: token for token, index in self._ids.items()}

    def _spell(self, rows: Sequence[Ids], batch: list[int]) -> list[list[str]]:
        return [[self._tokens[token] for token in rows[index]] for index in batch]

    def generate(
        self, inputs: Sequence[Ids], decoding: Decoding, prefixes: Sequence[Ids] = ()
    ) -> list[list[list[int]]]:
        outputs: list[Any] = [None] * len(inputs)
        for batch in _batches([len(ids) for ids in inputs], _DECODER_BATCH_TOKENS):
            results = self._model.translate_batch(
                self._spell(inputs, batch),
                self._spell(prefixes, batch) if prefixes else None,
                beam_size=decoding.beams,
                num_hypotheses=decoding.beams,
                max_input_length=0,
                max_decoding_length=decoding.max_tokens,
                no_repeat_ngram_size=decoding.no_repeat,
            )
            for index, result in zip(batch, results, strict=True):
                outputs[index] = [
                    [self._ids[token] for token in hypothesis if token in self._ids]
                    for hypothesis in result.hypotheses
                ]
        return outputs

    def log_probabilities(self, inputs: Sequence[Ids], outputs: Sequence[Ids]) -> list[Floats]:
        scores: list[Any] = [None] * len(inputs)
        lengths = [max(len(a), len(b)) for a, b in zip(inputs, outputs, strict=True)]
        for batch in _batches(lengths, _ENCODER_BATCH_TOKENS):
            results = self._model.score_batch(
                self._spell(inputs, batch), self._spell(outputs, batch), max_input_length=0
            )
            for index, result in zip(batch, results, strict=True):
                scores[index] = np.array(result.log_probs, dtype=np.float32)
        return scores


class Int8Encoder:
    def __init__(self, folder: Path) -> None:
        import ctranslate2

        self.tokenizer = load_tokenizer(folder)
        self._model = ctranslate2.Encoder(str(folder), max_queued_batches=-1, **_THREADS)

    def encode(self, inputs: Sequence[Ids]) -> list[Floats]:
        vectors: list[Any] = [None] * len(inputs)
        for batch in _batches([len(ids) for ids in inputs], _ENCODER_BATCH_TOKENS):
            output = self._model.forward_batch([list(inputs[index]) for index in batch])
            for index, states in zip(batch, np.array(output.last_hidden_state), strict=True):
                vectors[index] = states[: len(inputs[index])].copy()
        return vectors


class Int8Runtime:
    """Loads converted models. The speed benchmark swaps in a plain transformers runtime."""

    def seq2seq(self, entry: Entry, folder: Path) -> Seq2Seq:
        return Int8Seq2Seq(folder)

    def encoder(self, entry: Entry, folder: Path) -> Encoder:
        return Int8Encoder(folder)
