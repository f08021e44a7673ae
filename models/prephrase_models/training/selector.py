"""Fits the selector's heads, from people's judgements or from reference translations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sklearn.linear_model import LogisticRegression, Ridge
from tqdm import tqdm

from prephrase.errors import InputError
from prephrase.options import Options
from prephrase.segment import Span
from prephrase.text import token_spans, tokens
from prephrase_models.catalogue import model_for
from prephrase_models.features import TRANSLATION_FEATURES, WORD_FEATURES, Features, without_style
from prephrase_models.heads import SHIPPED, Heads
from prephrase_models.registry import Models
from prephrase_models.runtime import Floats

T = TypeVar("T")

MIN_SOURCES = 50
_BLEU_SHARE = 0.3
_FOLDS = 5
_SHRINKAGE = 100.0
_GAIN_KEPT = 0.9
_CHRF_SPREAD = 4.0  # Typical, among one source's candidates; people's scores are scaled to it.
_SHARED_LETTERS = 5
_SEVERITY_RANKS = (0.12, 0.55, 0.82)


class Comparison(NamedTuple):
    """Translations of one source, each with its true quality."""

    source: str
    translations: Sequence[str]
    qualities: Sequence[float]
    starts_with_baseline: bool = False


class Marked(NamedTuple):
    source: str
    translation: str
    errors: Sequence[Span]


class Examples(NamedTuple):
    comparisons: list[Comparison]
    marked: list[Marked]


def compare_with_reference(source: str, translations: Sequence[str], reference: str) -> Comparison:
    """chrF alone would teach the selector to like padding, so BLEU has a say."""
    chrf, bleu = CHRF(), BLEU(tokenize="none", effective_order=True)
    wanted, *texts = (" ".join(tokens(without_style(text))) for text in (reference, *translations))
    scores = [
        (1 - _BLEU_SHARE) * chrf.sentence_score(text, [wanted]).score
        + _BLEU_SHARE * bleu.sentence_score(text, [wanted]).score
        for text in texts
    ]
    return Comparison(source, translations, scores, starts_with_baseline=True)


def mark_with_reference(source: str, translation: str, reference: str) -> Marked:
    """Take a word for wrong if nothing like it is in the reference."""
    stems = {word.lower()[:_SHARED_LETTERS] for word in tokens(reference)}
    words = [(span, span.of(translation).lower()) for span in token_spans(translation)]
    wrong = [span for span, w in words if w.isalnum() and w[:_SHARED_LETTERS] not in stems]
    return Marked(source, translation, wrong)


def on_chrf_scale(judged: Sequence[Comparison]) -> list[Comparison]:
    centred = [np.subtract(item.qualities, np.mean(item.qualities)) for item in judged]
    scale = _CHRF_SPREAD / (np.concatenate([[0], *centred]).std() or 1)
    return [
        item._replace(qualities=(scale * values).tolist())
        for item, values in zip(judged, centred, strict=True)
    ]


def _chunks(items: Sequence[T], label: str) -> Iterator[Sequence[T]]:
    for start in tqdm(range(0, len(items), 32), label, unit="batch", leave=False, mininterval=2):
        yield items[start : start + 32]


def _fit_selector(items: Sequence[Comparison], features: Sequence[Floats]) -> Floats:
    """Only differences within a set matter, and longer texts count for more, as in chrF."""
    inputs = np.vstack([rows - rows.mean(0) for rows in features])
    targets = np.concatenate([np.subtract(i.qualities, np.mean(i.qualities)) for i in items])
    weights = np.concatenate([[len(i.source) ** 0.5] * len(i.qualities) for i in items])
    spread = (inputs.std(0) + 1e-6) * list(TRANSLATION_FEATURES.values())
    model = Ridge(_SHRINKAGE, fit_intercept=False, positive=True)
    model.fit(inputs / spread, targets, weights / weights.mean())
    return np.asarray(model.coef_ / spread, dtype=np.float32)


def calibrate_margin(items: Sequence[Comparison], scores: Sequence[Sequence[float]]) -> float:
    """The greatest lead over the first translation that can be demanded at little cost in gain."""
    changes = []
    for item, estimates in zip(items, scores, strict=True):
        if best := int(np.argmax(estimates)):
            gain = (item.qualities[best] - item.qualities[0]) * len(item.source)
            changes.append((estimates[best] - estimates[0], gain))
    if not changes:
        return 0.0
    leads, gains = zip(*sorted(changes, reverse=True), strict=True)
    totals = np.cumsum(gains)
    return float(leads[np.argmax(totals >= _GAIN_KEPT * totals.max())])


def _margin(items: Sequence[Comparison], features: Sequence[Floats]) -> float:
    """Calibrated on scores from heads that never saw the source."""
    scores: dict[int, list[float]] = {}
    for fold in range(_FOLDS):
        seen = [index for index in range(len(items)) if index % _FOLDS != fold]
        weights = _fit_selector([items[i] for i in seen], [features[i] for i in seen])
        scores |= {i: (features[i] @ weights).tolist() for i in range(fold, len(items), _FOLDS)}
    searched = [i for i, item in enumerate(items) if item.starts_with_baseline] or list(scores)
    return calibrate_margin([items[i] for i in searched], [scores[i] for i in searched])


def _with_detector(heads: Heads, marked: Sequence[Marked], features: Features) -> Heads:
    inputs = np.vstack(
        [
            described.words
            for chunk in _chunks(marked, "errors")
            for described in features.describe([(m.source, m.translation) for m in chunk])
        ]
    )
    wrong = [
        any(word.overlaps(error) for error in item.errors)
        for item in marked
        for word in token_spans(item.translation)
    ]
    if len(set(wrong)) < 2:
        raise InputError("the corpus must have both right and wrong words to learn errors from")
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    model = LogisticRegression().fit((inputs - mean) / spread, wrong)
    chances = model.predict_proba((inputs - mean) / spread)[:, 1]
    # Severity is a rank: the share of all text that lies in translations with no worse a word.
    sizes = [len(tokens(item.translation)) for item in marked]
    worst = [part.max(initial=0) for part in np.split(chances, np.cumsum(sizes)[:-1])]
    levels = np.quantile(np.repeat(worst, sizes), _SEVERITY_RANKS)
    weights = model.coef_[0] / spread
    return replace(
        heads,
        detector=_named(WORD_FEATURES, weights),
        detector_bias=_short(model.intercept_[0] - weights @ mean),
        severity_from=[_short(level) for level in levels],
    )


def _named(names: Iterable[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, map(_short, weights), strict=True))


def _short(value: float) -> float:
    return round(float(value), 4) or 0.0


def train_heads(examples: Examples, trained_on: str) -> Heads:
    """Fit the selector, and the detector too if any errors are marked."""
    items = [item for item in examples.comparisons if len(set(item.qualities)) > 1]
    if len(items) < MIN_SOURCES:
        raise InputError(
            f"only {len(items)} source(s) have translations of differing quality; "
            f"the selector needs {MIN_SOURCES} or more"
        )
    features = Models().features(model_for("estimator", Options()))
    rows = [
        rows
        for chunk in _chunks(items, "comparisons")
        for rows in features.of_sets([(item.source, item.translations) for item in chunk])
    ]
    heads = replace(
        Heads.load(SHIPPED),
        trained_on=trained_on,
        selector=_named(TRANSLATION_FEATURES, _fit_selector(items, rows)),
        margin=_short(_margin(items, rows)),
    )
    if any(item.errors for item in examples.marked):
        return _with_detector(heads, examples.marked, features)
    return heads
