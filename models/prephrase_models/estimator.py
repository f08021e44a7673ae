"""The lite estimator and detector: small trained heads over multilingual word vectors."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from prephrase.roles import Bitext, CandidateSet, ErrorSpan, Severity
from prephrase.segment import Span
from prephrase.text import token_spans
from prephrase_models.features import Features
from prephrase_models.heads import Heads


class Selector:
    def __init__(self, features: Features, heads: Heads) -> None:
        self._features, self._heads = features, heads
        self._selector = np.array(list(heads.selector.values()))
        self._detector = np.array(list(heads.detector.values()))
        self.margin = heads.margin

    def score(self, batch: Sequence[CandidateSet]) -> list[list[float]]:
        sets = self._features.of_sets([(item.source, item.translations) for item in batch])
        return [(rows @ self._selector).tolist() for rows in sets]

    def detect(self, batch: Sequence[Bitext]) -> list[list[ErrorSpan]]:
        described = self._features.describe([(item.source, item.translation) for item in batch])
        odds = (each.words @ self._detector + self._heads.detector_bias for each in described)
        return [
            self._spans(item.translation, (1 / (1 + np.exp(-logits))).tolist())
            for item, logits in zip(batch, odds, strict=True)
        ]

    def _spans(self, translation: str, chances: list[float]) -> list[ErrorSpan]:
        """A run of doubtful words is one error, as severe as its worst word."""
        levels = self._heads.severity_from
        errors = []
        words = zip(token_spans(translation), chances, strict=True)
        for is_doubtful, group in groupby(words, key=lambda word: word[1] >= levels[0]):
            if is_doubtful:
                spans, run = zip(*group, strict=True)
                severity = Severity(sum(max(run) >= level for level in levels))
                errors.append(ErrorSpan(Span(spans[0].start, spans[-1].end), severity, max(run)))
        return errors
