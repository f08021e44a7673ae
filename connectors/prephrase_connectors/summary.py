"""The few lines that end a job."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from textwrap import shorten

from prephrase.result import Failure, Quote, Result
from prephrase_connectors.jobs import Row

_EXAMPLES = 3
_LISTED_NOTES = 3
_LISTED_FAILURES = 5


def _say(line: str) -> None:
    print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)


def print_summary(rows: Sequence[Row], kept: int) -> None:
    results = [(row.unit, row.outcome) for row in rows if isinstance(row.outcome, Result)]
    edited = [(unit, result) for unit, result in results if result.edited]
    counts = [f"{len(results):,} translated", f"{len(edited):,} of them from an edited source"]
    counts += [f"{kept:,} left as they were"] if kept else []
    counts += [f"{len(rows) - len(results):,} failed"] if len(rows) > len(results) else []
    _say(f"Segments: {', '.join(counts)}.")
    if kept and not rows:
        _say("Every segment has a target already; --retranslate replaces the unconfirmed ones.")
    for unit, result in edited[:_EXAMPLES]:
        _say("")
        for label, segment in (
            ("source", unit.source),
            ("edited", result.edited_source),
            ("before", result.baseline),
            ("after", result.translation),
        ):
            _say(f"  {label:7}{shorten(segment.text, 200)}")
    if edited:
        _say("")
    if any(set("•–*") & set(r.edited_source.text) - set(u.source.text) for u, r in edited):
        _say("A bullet added to a source only steers the engine, and stays out of the translation.")
    if missing := sum(bool(result.missing_terms) for _, result in results):
        _say(f"{missing:,} segment(s) lack an approved term; --report lists them.")
    notes = Counter(note for _, result in results for note in result.notes)
    for note, number in notes.most_common(_LISTED_NOTES):
        _say(f"{number:,} segment(s): {note}")
    _print_failures(rows)
    _print_spend(rows)


def _print_failures(rows: Sequence[Row]) -> None:
    failed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if isinstance(row.outcome, Failure):
            failed[row.file, row.outcome.message].append(row.unit.id)
    for (file, message), ids in failed.items():
        more = f" and {len(ids) - _LISTED_FAILURES:,} more" if ids[_LISTED_FAILURES:] else ""
        _say(f"Failed: {file}, segment {', '.join(ids[:_LISTED_FAILURES])}{more}: {message}")


def _amount(characters: int, dollars: float) -> str:
    cost = "under US$0.01" if dollars < 0.005 else f"about US${dollars:,.2f}"
    return f"{characters:,} characters" + (f" ({cost})" if dollars else "")


def _print_spend(rows: Sequence[Row]) -> None:
    results = [row.outcome for row in rows if isinstance(row.outcome, Result)]
    if rows:
        characters = sum(row.outcome.spend.characters for row in rows)
        amount = _amount(characters, sum(row.outcome.spend.dollars for row in rows))
        cached = sum(result.cached for result in results)
        saved = f"; {cached:,} segment(s) came from the cache" if cached else ""
        _say(f"Sent to {results[0].engine if results else 'the engine'}: {amount}{saved}.")


def print_quotes(quotes: Sequence[Quote], segments: int) -> None:
    """The answer to --dry-run. It is the command's data, so it goes to stdout."""
    cached = sum(quote.cached_segments for quote in quotes)
    print(f"Segments: {segments:,} to translate; the cache has results for {cached:,}.")
    for engine in dict.fromkeys(quote.engine for quote in quotes):
        parts = [quote for quote in quotes if quote.engine == engine]
        rate, left = (parts[0].price or 0) / 1e6, parts[0].left_today
        plain, most = sum(part.plain for part in parts), sum(part.most or 0 for part in parts)
        print(f"Plain translation would send {engine} {_amount(plain, plain * rate)}.")
        if parts[0].most is None:
            print("Rewrites would add to that, without a limit; --budget sets one.")
        elif most > plain:
            print(f"With rewrites, at most {_amount(most, most * rate)}.")
        if parts[0].price is None:
            print(f"For the cost in money, set price under [{engine}] in the settings file.")
        if left is not None:
            verdict = "; the job would stop there" if left < plain else ""
            print(f"The daily cap leaves {left:,} characters for today{verdict}.")
    print("Nothing was sent.")
