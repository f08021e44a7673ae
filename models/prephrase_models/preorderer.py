"""Puts a sentence's words in the target language's order. No word can be invented or repeated."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from prephrase_models.runtime import Decoding, Floats, Int8Encoder, Int8Seq2Seq
from prephrase_models.trained import HEAD_FILE, INT8, Record

Words = Sequence[str]
Order = list[int]  # Indexes of words. Those that the target language has no use for are left out.

MAX_WORDS = 120  # A longer sentence keeps its order.
SUBWORDS_A_WORD = 4
_PASSES = 3


class Ordering(Protocol):
    def __call__(self, sentences: Sequence[Words]) -> list[Order]: ...


def subwords(tokenizer: Tokenizer, words: Words) -> tuple[list[int], list[int]]:
    """The ids of a sentence, and where each word ends in them."""
    ids: list[int] = []
    ends = []
    for word in words:
        ids += tokenizer.encode(word, add_special_tokens=False).ids[-SUBWORDS_A_WORD:]
        ends.append(len(ids) - 1)
    return [*ids, *tokenizer.encode("").ids], ends  # With the end token.


def best_order(precedes: Floats) -> Order:
    """The order that agrees best with the chance of each word coming before each other one."""
    lead = precedes - precedes.T
    order: Order = np.argsort(-lead.sum(1), kind="stable").tolist()
    for _ in range(_PASSES):
        for word in list(order):
            order.remove(word)
            order.insert(int(np.cumsum([0, *lead[order, word]]).argmax()), word)
    return order


class PermutationModel:
    """Judges of each word whether it stays, and of each two whether they swap."""

    def __init__(self, folder: Path) -> None:
        self._encoder = Int8Encoder(folder)
        with np.load(folder / HEAD_FILE) as head:
            self._head = dict(head)

    def __call__(self, sentences: Sequence[Words]) -> list[Order]:
        encoded = [subwords(self._encoder.tokenizer, words) for words in sentences]
        states = self._encoder.encode([ids for ids, _ in encoded])
        return [self._order(each[ends]) for each, (_, ends) in zip(states, encoded, strict=True)]

    def _layer(self, name: str, values: Floats) -> Floats:
        result: Floats = values @ self._head[f"{name}.weight"].T + self._head[f"{name}.bias"]
        return result

    def _order(self, vectors: Floats) -> Order:
        stays = self._layer("stays", vectors)[:, 0] > 0
        kept = np.flatnonzero(stays) if stays.any() else np.arange(len(vectors))
        first, second, passed = np.split(self._layer("sides", vectors), 3, axis=1)
        passed = passed.cumsum(0)
        pairs = (first - passed)[kept, None] + (second + passed)[None, kept]
        swaps = (1 + np.tanh(self._layer("swaps", pairs.clip(min=0))[..., 0] / 2)) / 2
        precedes = np.triu(1 - swaps, 1) + np.triu(swaps, 1).T
        return [int(kept[index]) for index in best_order(precedes)]


def snapped(written: Words, words: Words) -> Order:
    """Hold free text to the source's own words, each used once at most."""
    places = defaultdict(list)
    for index, word in enumerate(words):
        places[word].append(index)
    order = [places[word].pop(0) for word in written if places[word]]
    return order or list(range(len(words)))


class RewritingModel:
    """The paper's pre-orderer: a sequence-to-sequence model that writes the words out again."""

    def __init__(self, folder: Path) -> None:
        self._model = Int8Seq2Seq(folder)

    def __call__(self, sentences: Sequence[Words]) -> list[Order]:
        tokenizer = self._model.tokenizer
        inputs = [tokenizer.encode(" ".join(words)).ids for words in sentences]
        outputs = self._model.generate(inputs, Decoding(max(map(len, inputs), default=0) + 4))
        texts = tokenizer.decode_batch([best for best, *_ in outputs])
        return [snapped(text.split(), words) for text, words in zip(texts, sentences, strict=True)]


class Preorderer:
    def __init__(self, folder: Path) -> None:
        self.record = Record.load(folder, "preorder")
        model = PermutationModel if (folder / INT8 / HEAD_FILE).exists() else RewritingModel
        self._model: Ordering = model(folder / INT8)

    def __call__(self, sentences: Sequence[Words]) -> list[Order]:
        fitting = [tuple(words) for words in sentences if 1 < len(words) <= MAX_WORDS]
        orders = dict(zip(fitting, self._model(fitting), strict=True))
        return [orders.get(tuple(words), list(range(len(words)))) for words in sentences]
