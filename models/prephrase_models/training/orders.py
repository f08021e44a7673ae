"""Source words in target order, from word alignments: section 4.2 of Zhu et al. (2023)."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from tqdm import tqdm

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import TokenPair
from prephrase.words import words
from prephrase_models.preorderer import Order
from prephrase_models.registry import Models
from prephrase_models.training.corpus import Gold, Sentence

_CHUNK = 128


class Reordered(NamedTuple):
    words: Sequence[str]
    order: Order

    def moved(self) -> list[str]:
        return [self.words[index] for index in self.order]


def order_from(links: Iterable[tuple[int, int]]) -> Order:
    """A word goes to the middle one of its links. Words without a link are dropped."""
    targets = defaultdict(list)
    for source, target in links:
        targets[source].append(target)
    return sorted(targets, key=lambda source: (median(targets[source]), source))


def gold_order(gold: Gold, own_words: Sequence[str]) -> Order:
    """Carry links over to our words, as the corpus may cut the same characters differently."""
    ends = accumulate(len("".join(token.split())) for token in gold.tokens)
    word_at = [index for index, word in enumerate(own_words) for _ in word]
    bounds = [0, *ends]
    return order_from(
        (word, target)
        for source, target in gold.links
        for word in set(word_at[bounds[source] : bounds[source + 1]])
    )


def reference_orders(
    sentences: Sequence[Sentence], languages: LanguagePair, options: Options, seconds: float
) -> list[Order | None]:
    """None for the sentences that have no gold links and that there was no time to align."""
    orders = [
        gold_order(each.gold, words(each.source, languages.source)) if each.gold else None
        for each in sentences
    ]
    pending = [index for index, order in enumerate(orders) if order is None]
    if not pending:
        return orders
    aligner = Models().aligner(options)
    stop = time.monotonic() + seconds
    with tqdm(None, "aligning", len(pending), leave=False, mininterval=5, unit=" pairs") as bar:
        for start in range(0, len(pending), _CHUNK):
            chunk = pending[start : start + _CHUNK]
            pairs = [TokenPair(*map(words, sentences[index][:2], languages)) for index in chunk]
            for index, alignment in zip(chunk, aligner.align(pairs), strict=True):
                orders[index] = order_from(alignment.links)
            bar.update(len(chunk))
            if time.monotonic() > stop:
                break
    return orders
