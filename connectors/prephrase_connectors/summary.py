"""The few lines that end a job."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from textwrap import shorten

from prephrase.result import Quote, Result
from prephrase.segment import Segment
from prephrase_connectors.jobs import Row

_EXAMPLES = 3
_LISTED_NOTES = 3
_LISTED_FAILURES = 5


def _say(line: str) -> None:
    print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)


def _amount(characters: int, dollars: float) -> str:
    cost = "under US$0.01" if dollars < 0.005 else f"about US${dollars:,.2f}"
    return f"{characters:,} characters" + (f" ({cost})" if dollars else "")


class Summary:
    """Takes a file at a time and keeps only counts, so a job of any size fits in memory."""

    def __init__(self) -> None:
        self.files = self.failed = 0
        self._translated = self._edited = self._kept = self._cached = self._lacking_terms = 0
        self._characters, self._dollars, self._engine = 0, 0.0, "the engine"
        self._has_bullets = False
        self._examples: list[tuple[Segment, Result]] = []
        self._notes: Counter[str] = Counter()
        self._failures: list[str] = []

    def add(self, rows: Sequence[Row], kept: int) -> None:
        self.files += 1
        self._kept += kept
        failed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for file, unit, outcome in rows:
            self._characters += outcome.spend.characters
            self._dollars += outcome.spend.dollars
            if isinstance(outcome, Result):
                self._add_result(unit.source, outcome)
            else:
                failed[file, outcome.message].append(unit.id)
        for (file, message), ids in failed.items():
            self.failed += len(ids)
            more = f" and {len(ids) - _LISTED_FAILURES:,} more" if ids[_LISTED_FAILURES:] else ""
            listed = ", ".join(ids[:_LISTED_FAILURES])
            self._failures.append(f"Failed: {file}, segment {listed}{more}: {message}")

    def _add_result(self, source: Segment, result: Result) -> None:
        if not self._translated:
            self._engine = result.engine
        self._translated += 1
        self._cached += result.cached
        self._lacking_terms += bool(result.missing_terms)
        if result.notes:
            self._notes.update(result.notes)
        if result.edited:
            self._edited += 1
            added = set(result.edited_source.text) - set(source.text)
            self._has_bullets |= not added.isdisjoint("•–*")
            if len(self._examples) < _EXAMPLES:
                self._examples.append((source, result))

    def print(self, *, preedit: bool) -> None:
        done, edited = (
            ("read", "pre-edited") if preedit else ("translated", "from an edited source")
        )
        counts = [f"{self._translated:,} {done}", f"{self._edited:,} of them {edited}"]
        counts += [f"{self._kept:,} left as they were"] if self._kept else []
        counts += [f"{self.failed:,} failed"] if self.failed else []
        _say(f"Segments: {', '.join(counts)}.")
        self._print_examples()
        if self._lacking_terms:
            _say(f"{self._lacking_terms:,} segment(s) lack an approved term; --report lists them.")
        for note, number in self._notes.most_common(_LISTED_NOTES):
            _say(f"{number:,} segment(s): {note}")
        for line in self._failures:
            _say(line)
        if self._translated or self.failed:
            saved = f"; {self._cached:,} segment(s) came from the cache" if self._cached else ""
            _say(f"Sent to {self._engine}: {_amount(self._characters, self._dollars)}{saved}.")
        elif self._kept:
            _say("Every segment has a target already; --retranslate replaces the unconfirmed ones.")

    def _print_examples(self) -> None:
        for source, result in self._examples:
            _say("")
            for label, segment in (
                ("source", source),
                ("edited", result.edited_source),
                ("before", result.baseline),
                ("after", result.translation),
            ):
                _say(f"  {label:7}{shorten(segment.text, 200)}")
        if self._examples:
            _say("")
        if self._has_bullets:
            _say(
                "A bullet added to a source only steers the engine, "
                "and stays out of the translation."
            )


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
