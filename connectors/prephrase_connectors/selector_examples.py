"""What the selector learns from: people's judgements, or a search scored against references."""

import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from prephrase.errors import EngineError, InputError
from prephrase.result import Result
from prephrase.segment import Span
from prephrase_connectors.corpus import as_units, read_corpus
from prephrase_connectors.formats.document import Pair
from prephrase_connectors.jobs import Plan, translate_units
from prephrase_connectors.json_lines import Record, is_json_lines, read_records
from prephrase_models.training import selector
from prephrase_models.training.selector import Comparison, Examples, Marked

# A dozen weights need no more, and with a paid engine each pair costs money.
_MOST_SOURCES = 2_000
_PAIRS_AT_ONCE = 500


def _score(record: Record) -> float:
    score = record.fields.get("score")
    if not isinstance(score, int | float) or not math.isfinite(score):
        raise InputError(f'{record.place}: "score" must be there, as a number')
    return score


def _spans(record: Record) -> list[Span]:
    try:
        return [Span(int(span["start"]), int(span["end"])) for span in record.fields["spans"]]
    except (TypeError, KeyError, ValueError):
        raise InputError(f'{record.place}: each of "spans" needs a start and an end') from None


def from_judgements(records: Iterable[Record]) -> Examples:
    groups = defaultdict(list)
    for record in records:
        groups[record.text("source"), str(record.fields.get("lp"))].append(record)
    chosen = random.Random(0).sample(list(groups.items()), min(len(groups), _MOST_SOURCES))
    comparisons = [
        Comparison(source, [row.text("translation") for row in rows], list(map(_score, rows)))
        for (source, _), rows in chosen
    ]
    marked = [
        Marked(source, row.text("translation"), _spans(row))
        for (source, _), rows in chosen
        for row in rows
        if "spans" in row.fields
    ]
    return Examples(selector.on_chrf_scale(comparisons), marked)


def from_search(pairs: Sequence[Pair], plan: Plan, seconds: float) -> Examples:
    plan = plan._replace(options=replace(plan.options, method="auto"))
    pairs = random.Random(0).sample(pairs, min(len(pairs), _MOST_SOURCES))
    examples, characters = Examples([], []), 0
    stop = time.monotonic() + seconds / 2  # Fitting encodes every candidate again.
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        chunk = pairs[start : start + _PAIRS_AT_ONCE]
        results = translate_units(as_units(chunk), plan, "searching")
        if not any(isinstance(result, Result) for result in results):
            raise EngineError(f"no segment was translated: {results[0][0]}")
        for pair, result in zip(chunk, results, strict=True):
            characters += result.spend.characters
            if isinstance(result, Result):
                source, plain, wanted = pair.source.text, result.baseline.text, pair.reference.text
                texts = [plain, *result.candidates]
                examples.comparisons.append(selector.compare_with_reference(source, texts, wanted))
                examples.marked.append(selector.mark_with_reference(source, plain, wanted))
        if time.monotonic() > stop:
            break
    print(f"Sent to the engine: {characters:,} characters.", file=sys.stderr)
    return examples


def read_examples(path: Path, plan: Plan, seconds: float) -> Examples:
    first = next(read_records(path), None) if is_json_lines(path) else None
    if first and "score" in first.fields:
        return from_judgements(read_records(path))
    return from_search(read_corpus(path, plan.reading), plan, seconds)
