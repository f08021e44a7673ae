"""RIBES (Isozaki et al. 2010): how well two texts agree in word order, from 0 to 1."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

Words = Sequence[str]

_PRECISION_WEIGHT, _BREVITY_WEIGHT = 0.25, 0.10


def _places(phrase: Words, text: Words) -> list[int]:
    return [at for at in range(len(text)) if text[at : at + len(phrase)] == phrase]


def ranks(reference: Words, hypothesis: Words) -> list[int]:
    """Where each word stands in the reference. Neighbours tell repeated words apart."""
    reference, hypothesis = tuple(reference), tuple(hypothesis)
    found = []
    for at, word in enumerate(hypothesis):
        if word not in reference:
            continue
        contexts = (
            (start, hypothesis[start:end])
            for reach in range(len(hypothesis))
            for start, end in ((at, at + reach + 1), (at - reach, at + 1))
            if start >= 0 and end <= len(hypothesis)
        )
        for start, phrase in contexts:
            places = _places(phrase, reference)
            if len(places) == 1 == len(_places(phrase, hypothesis)):
                found.append(places[0] + at - start)
                break
    return found


def sentence_ribes(reference: Words, hypothesis: Words) -> float:
    order = ranks(reference, hypothesis)
    if len(order) < 2 and not len(order) == len(reference) == 1:
        return 0.0
    rising = fmean([a < b for a, b in combinations(order, 2)] or [True])
    precision = len(order) / len(hypothesis)
    brevity = min(1.0, math.exp(1 - len(reference) / len(hypothesis)))
    return float(rising * precision**_PRECISION_WEIGHT * brevity**_BREVITY_WEIGHT)


def ribes(references: Sequence[Words], hypotheses: Sequence[Words]) -> float:
    return fmean(sentence_ribes(*pair) for pair in zip(references, hypotheses, strict=True))
