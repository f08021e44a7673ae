"""Runs methods over a test set, and measures each against plain translation."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics.ter import TER

from prephrase.errors import EngineError
from prephrase.result import Failure, Result
from prephrase.roles import CandidateSet
from prephrase.text import tokens
from prephrase_connectors.corpus import as_units
from prephrase_connectors.evaluation.metrics import Gain, Scorer, chrf, scorers
from prephrase_connectors.formats.document import Pair
from prephrase_connectors.jobs import Plan, translate_units
from prephrase_proto.launch import connect

SIGNIFICANCE = 0.05
_FEW_SEGMENTS = 100


class Setting(NamedTuple):
    method: str
    budget: float | None

    def __str__(self) -> str:
        return f"{self.method}, budget {self.budget:g}" if self.budget else self.method


class Measured(NamedTuple):
    setting: Setting
    gains: dict[str, Gain]  # By metric.
    gain_on_errors: Gain | None  # chrF where errors were detected in the plain translation.
    oracle: float  # The chrF gained by picking among the same candidates with the reference.
    wins: int
    losses: int
    changed: int
    edit_rate: float  # Source words and marks edited, in a hundred.
    calls: float
    seconds: float
    signature: str


class Comparison(NamedTuple):
    engine: str
    languages: str
    segments: int
    failed: int
    with_errors: int
    metrics: dict[str, str]  # Their signatures.
    rows: list[Measured]  # Plain translation first.
    characters: int  # Sent to the engine.

    def verdict(self) -> str:
        """Judges the first method, since the best of many would look better than it is."""
        row = self.rows[1]
        _, gain, low, high, p = row.gains["chrF"]
        interval = f"95% interval {low:+.1f} to {high:+.1f}"
        effect = "helps" if gain > 0 else "harms"
        advice = ""
        if p >= SIGNIFICANCE:
            effect = "makes no clear difference to"
            advice = " A few hundred segments would show more." * (self.segments < _FEW_SEGMENTS)
        return (
            f"Prephrase {effect} {self.engine} on this text: "
            f"{row.setting} changes chrF by {gain:+.1f} ({interval}).{advice}"
        )


def _edit_rate(pairs: Sequence[Pair], results: Sequence[Result]) -> float:
    metric, edits, words = TER(case_sensitive=True), 0.0, 0
    for pair, result in zip(pairs, results, strict=True):
        source = tokens(pair.source.text)
        words += len(source)
        if result.edited:
            edited = " ".join(tokens(result.edited_source.text))
            edits += metric.sentence_score(edited, [" ".join(source)]).num_edits
    return 100 * edits / max(words, 1)


def _oracle(pairs: Sequence[Pair], results: Sequence[Result]) -> list[str]:
    best = []
    for pair, result in zip(pairs, results, strict=True):
        texts = list({result.baseline.text, result.translation.text, *result.candidates})
        scorer = chrf([pair.reference.text] * len(texts)) if len(texts) > 1 else None
        scores = [scorer.score(row) for row in scorer.statistics(texts)] if scorer else [0]
        best.append(max(zip(scores, texts, strict=True))[1])
    return best


def _measure(
    pairs: Sequence[Pair],
    metrics: Sequence[Scorer],
    plain: Sequence[str],
    has_errors: Sequence[bool],
    setting: Setting,
    results: Sequence[Result],
    seconds: float,
) -> Measured:
    texts = [result.translation.text for result in results]
    statistics = {
        metric: (metric.statistics(plain), metric.statistics(texts)) for metric in metrics
    }
    main = metrics[0]
    before, after = statistics[main]
    changes = np.array([main.score(b) - main.score(a) for a, b in zip(before, after, strict=True)])
    subset = np.flatnonzero(has_errors)
    return Measured(
        setting,
        {metric.name: metric.compare(*both) for metric, both in statistics.items()},
        main.compare(before[subset], after[subset]) if len(subset) else None,
        main.score(main.statistics(_oracle(pairs, results)).sum(0)) - main.score(before.sum(0)),
        int((changes > 0).sum()),
        int((changes < 0).sum()),
        sum(text != baseline for text, baseline in zip(texts, plain, strict=True)),
        _edit_rate(pairs, results),
        fmean(result.engine_calls for result in results),
        seconds,
        results[0].signature,
    )


def compare(pairs: Sequence[Pair], plan: Plan, settings: Sequence[Setting]) -> Comparison:
    units = as_units(pairs)
    runs = []
    for setting in (Setting("none", None), *settings):
        options = replace(plan.options, method=setting.method, budget=setting.budget)
        start = time.perf_counter()
        outcomes = translate_units(units, plan._replace(options=options), str(setting))
        done = {i: outcome for i, outcome in enumerate(outcomes) if isinstance(outcome, Result)}
        if not done:
            raise EngineError(f"no segment was translated: {outcomes[0][0]}")
        runs.append((setting, done, time.perf_counter() - start))
    # A segment that failed anywhere is left out everywhere, so that all rows score the same text.
    kept = sorted(set.intersection(*(set(done) for _, done, _ in runs)))
    if not kept:
        raise EngineError("no segment was translated by every method")
    pairs, plain = [pairs[i] for i in kept], [runs[0][1][i].translation.text for i in kept]
    sources, references = [p.source.text for p in pairs], [p.reference.text for p in pairs]
    languages = pairs[0].languages
    with connect() as client:
        sets = [CandidateSet(s, (t,), languages) for s, t in zip(sources, plain, strict=True)]
        judged = client.score(sets, plan.options)
        has_errors = [isinstance(each, Failure) or bool(each.errors) for each in judged]
    metrics = scorers(sources, references, languages.target, partial(print, file=sys.stderr))
    measure = partial(_measure, pairs, metrics, plain, has_errors)
    return Comparison(
        runs[0][1][kept[0]].engine,
        str(languages),
        len(kept),
        len(units) - len(kept),
        sum(has_errors),
        {metric.name: metric.signature for metric in metrics},
        [measure(setting, [done[i] for i in kept], seconds) for setting, done, seconds in runs],
        sum(result.spend.characters for _, done, _ in runs for result in done.values()),
    )
