"""Corpus scores as sums of each segment's statistics, which makes resampling cheap."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from prephrase.languages import primary_language

Statistics = NDArray[np.float64]  # A row for each segment.

_RESAMPLES = 1000
_BLEU_TOKENIZERS = {"ja": "ja-mecab", "zh": "zh", "ko": "char", "th": "char"}
_COMET = "Unbabel/wmt22-comet-da"


class Gain(NamedTuple):
    """A difference from the baseline, with its 95% interval and a two-sided p-value."""

    score: float
    gain: float
    low: float
    high: float
    p: float


class Scorer(NamedTuple):
    name: str
    signature: str
    statistics: Callable[[Sequence[str]], Statistics]
    score: Callable[[Statistics], float]  # Of one row, or of a sum of rows.

    def compare(self, baseline: Statistics, system: Statistics) -> Gain:
        """Paired bootstrap: both systems are scored on the same resampled segments."""
        random, count = np.random.default_rng(0), len(baseline)
        gains = np.empty(_RESAMPLES)
        for index in range(_RESAMPLES):
            draws = np.bincount(random.integers(count, size=count), minlength=count)
            gains[index] = self.score(draws @ system) - self.score(draws @ baseline)
        score = self.score(system.sum(0))
        low, high = np.percentile(gains, [2.5, 97.5])
        p = 2 * (min((gains <= 0).sum(), (gains >= 0).sum()) + 1) / (_RESAMPLES + 1)
        gain = score - self.score(baseline.sum(0))
        return Gain(score, gain, float(low), float(high), min(float(p), 1.0))


def _sacrebleu(name: str, metric: Metric, references: Sequence[str]) -> Scorer:
    # sacrebleu's own significance tests use these same two methods.
    def statistics(texts: Sequence[str]) -> Statistics:
        return np.array(metric._extract_corpus_statistics(texts, [references]), dtype=np.float64)

    def score(row: Statistics) -> float:
        return float(metric._compute_score_from_stats(row.tolist()).score)

    metric.corpus_score([""], [[""]])  # The signature needs the number of references.
    return Scorer(name, str(metric.get_signature()), statistics, score)


def chrf(references: Sequence[str]) -> Scorer:
    return _sacrebleu("chrF", CHRF(), references)


def _comet(sources: Sequence[str], references: Sequence[str]) -> Scorer:
    from comet import download_model, load_from_checkpoint

    model = load_from_checkpoint(download_model(_COMET))

    def statistics(texts: Sequence[str]) -> Statistics:
        rows = zip(sources, texts, references, strict=True)
        samples = [{"src": source, "mt": text, "ref": wanted} for source, text, wanted in rows]
        scores = model.predict(samples, gpus=0, progress_bar=False).scores
        return np.array([[100 * score, 1] for score in scores], dtype=np.float64)

    return Scorer("COMET", _COMET, statistics, lambda row: float(row[0] / row[1]))


def scorers(
    sources: Sequence[str], references: Sequence[str], language: str, warn: Callable[[str], None]
) -> list[Scorer]:
    """chrF first, then BLEU, and COMET where it is installed."""
    tokenizer = _BLEU_TOKENIZERS.get(primary_language(language), "13a")
    found = [chrf(references), _sacrebleu("BLEU", BLEU(tokenize=tokenizer, force=True), references)]
    if find_spec("comet"):
        try:
            found.append(_comet(sources, references))
        except (ImportError, KeyError, OSError):  # COMET reports a failed download as KeyError.
            warn(f"COMET is left out: {_COMET} could not be loaded.")
    return found
