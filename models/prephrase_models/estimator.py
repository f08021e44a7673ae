"""Quality estimates and error spans from how well two texts' words cover each other."""

from collections.abc import Sequence

import numpy as np

from prephrase.roles import Bitext, CandidateSet, ErrorSpan, Severity
from prephrase.text import token_spans, tokens
from prephrase_models.word_vectors import WordVectors

_SEVERITY_BELOW = ((0.4, Severity.CRITICAL), (0.5, Severity.MAJOR), (0.6, Severity.MINOR))


class CoverageEstimator:
    margin = 0.005

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors

    def score(self, batch: Sequence[CandidateSet]) -> list[list[float]]:
        texts = [tuple(tokens(t)) for item in batch for t in (item.source, *item.translations)]
        encoded = iter(self._vectors(texts))
        scores = []
        for item in batch:
            source = next(encoded).vectors
            matches = [source @ next(encoded).vectors.T for _ in item.translations]
            scores.append(
                [float(m.max(0).mean() + m.max(1).mean()) / 2 if m.size else 0 for m in matches]
            )
        return scores

    def detect(self, batch: Sequence[Bitext]) -> list[list[ErrorSpan]]:
        texts = [tuple(tokens(t)) for item in batch for t in (item.source, item.translation)]
        encoded = iter(self._vectors(texts))
        found = []
        for item in batch:
            source, target = next(encoded), next(encoded)
            support = (source.vectors @ target.vectors.T).max(0, initial=0)
            by_word = np.maximum.reduceat(support, target.starts) if len(support) else support
            errors = []
            for span, match in zip(token_spans(item.translation), by_word, strict=True):
                severity = next((s for limit, s in _SEVERITY_BELOW if match < limit), None)
                if severity and span.of(item.translation).isalnum():
                    errors.append(ErrorSpan(span, severity, float(1 - match)))
            found.append(errors)
        return found
