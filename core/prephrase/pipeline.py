"""One segment's way from source to result: take apart, translate, search, put together."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from prephrase.codes import take_apart
from prephrase.concurrency import each
from prephrase.errors import EngineError, InputError
from prephrase.guards.edits import CHECKED_LANGUAGES
from prephrase.guards.translation import runs_away
from prephrase.methods import SEARCHES
from prephrase.options import Options
from prephrase.result import Result
from prephrase.roles import ErrorSpan, Roles
from prephrase.search import Search, Version
from prephrase.segment import MAX_SEGMENT_CHARACTERS, MAX_SEGMENT_CODES, Segment, Span
from prephrase.terms import Glossary

MAX_EDITED_CHARACTERS = 2_000


def _check(segment: Segment) -> None:
    if len(segment.text) > MAX_SEGMENT_CHARACTERS:
        raise InputError(f"the segment is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters")
    if len(segment.codes) > MAX_SEGMENT_CODES:
        raise InputError(f"the segment is over the limit of {MAX_SEGMENT_CODES:,} inline codes")
    offsets = [0, *(code.offset for code in segment.codes), len(segment.text)]
    if offsets != sorted(offsets):
        raise InputError("the segment's codes must lie inside its text, in reading order")


class SegmentJob:
    """Call `start`, then `improve`. `result` gives the best so far at any time after `start`."""

    def __init__(
        self, segment: Segment, roles: Roles, options: Options, glossary: Glossary
    ) -> None:
        _check(segment)
        self._segment, self._roles, self._options = segment, roles, options
        self._layout = take_apart(segment)
        self._searches = [
            Search(piece, segment, glossary.uses_in(piece.text), roles, options)
            for piece in self._layout.pieces
        ]

    async def start(self) -> None:
        await each(search.start() for search in self._searches)

    async def improve(self) -> None:
        if self._options.method in SEARCHES:
            await each(map(self._improve, self._searches))

    async def _improve(self, search: Search) -> None:
        language = self._roles.languages.primary().source
        if language not in CHECKED_LANGUAGES:
            search.notes.append(f"Not edited: edits in {language!r} cannot be checked for meaning.")
        elif len(search.original) > MAX_EDITED_CHARACTERS:
            search.notes.append(f"Not edited: over {MAX_EDITED_CHARACTERS:,} characters.")
        else:
            await SEARCHES[self._options.method](search)

    async def result(self) -> Result:
        searches = self._searches
        plain, best = [s.baseline for s in searches], [s.best for s in searches]
        if any(runs_away(version.source, version.translation.text) for version in best):
            raise EngineError("the engine's translation repeats itself endlessly")
        translation = baseline = await self._assemble(plain)
        edited_source = self._segment
        if best != plain:
            translation = await self._assemble(best)
            sources = [s.piece.as_source(v.source) for s, v in zip(searches, best, strict=True)]
            edited_source = self._layout.assemble(sources)
        notes = [
            note
            for search, version in zip(searches, best, strict=True)
            for note in (*search.notes, *search.piece.notes(version.translation.text))
        ]
        limit = self._segment.max_length
        if limit is not None and len(translation.text) > limit:
            notes.append(f"Over the length limit: {len(translation.text)} of {limit} characters.")
        uses = [use for search in searches for use in search.terms]
        missing = [use.term.source for use in uses if not use.is_met_by(translation.text)]
        return Result(
            translation,
            baseline,
            Segment(edited_source.text, edited_source.codes),
            engine_calls=max((search.engine_calls for search in searches), default=0),
            errors=tuple(self._errors(best, translation.text)),
            baseline_errors=tuple(self._errors(plain, baseline.text)),
            estimate=self._estimate(best),
            baseline_estimate=self._estimate(plain),
            missing_terms=tuple(dict.fromkeys(missing)),
            notes=tuple(dict.fromkeys(notes)),
            candidates=tuple(v.translation.text for s in searches for v in s.weighed[1:]),
        )

    async def _assemble(self, versions: Sequence[Version]) -> Segment:
        finished = await each(
            search.piece.finish(version.source, version.translation, self._roles.align)
            for search, version in zip(self._searches, versions, strict=True)
        )
        return self._layout.assemble(finished)

    def _estimate(self, versions: Sequence[Version]) -> float | None:
        pairs = zip(self._searches, versions, strict=True)
        known = [search.estimates[v] for search, v in pairs if v in search.estimates]
        return fmean(known) if known else None

    def _errors(self, versions: Sequence[Version], assembled: str) -> Iterator[ErrorSpan]:
        """Find each piece's errors again in the whole text, where placeholders have moved them."""
        position = 0
        for search, version in zip(self._searches, versions, strict=True):
            text = version.translation.text
            shift = assembled.find(text, position)
            for error in sorted(search.errors.get(version, ())):
                words = error.span.of(text)
                start = shift + error.span.start if shift >= 0 else assembled.find(words, position)
                if start >= 0:
                    position = start + len(words)
                    yield error._replace(span=Span(start, position))
