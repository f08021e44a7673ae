"""The state and the steps that every method shares, for one piece of text."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from prephrase.codes import Piece
from prephrase.errors import EngineError, OutOfBudgetError
from prephrase.guards.edits import edit_fault
from prephrase.guards.translation import harms, runs_away
from prephrase.options import Options
from prephrase.roles import (
    Bitext,
    CandidateSet,
    EditRequest,
    EditStyle,
    ErrorSpan,
    Roles,
    TokenPair,
)
from prephrase.segment import Segment, Span
from prephrase.terms import TermUse
from prephrase.text import token_spans, tokens


class Version(NamedTuple):
    """A wording of the source, and what the engine made of it."""

    source: str
    translation: Segment


class Search:
    """`best` is a valid answer at every moment after `start`, so a search can stop anywhere."""

    baseline: Version
    best: Version

    def __init__(
        self,
        piece: Piece,
        segment: Segment,
        terms: Sequence[TermUse],
        roles: Roles,
        options: Options,
    ) -> None:
        self.piece, self.options, self.terms = piece, options, terms
        self.original = piece.text
        self._segment, self._roles = segment, roles
        self._protected = (*piece.protected, *(use.written for use in terms))
        self.sent: set[str] = set()
        self.weighed: list[Version] = []
        self.estimates: dict[Version, float] = {}
        self.errors: dict[Version, list[ErrorSpan]] = {}
        self.notes: list[str] = []
        self.has_budget = True

    async def start(self) -> None:
        self.baseline = self.best = await self._send(self.original)
        self.weighed.append(self.baseline)

    async def _send(self, source: str) -> Version:
        request = self.piece.with_codes(source) if self._roles.engine_takes_codes else None
        request = (request or Segment(source))._replace(
            before=self._segment.before, after=self._segment.after
        )
        translation = await self._roles.translate(request, candidate=source != self.original)
        self.sent.add(source)
        if not translation.text.strip():
            raise EngineError("the engine returned an empty translation")
        return Version(source, translation)

    async def translate(self, edited: str) -> Version | None:
        """None if the engine fails on this edit, or may not be asked."""
        try:
            return await self._send(edited)
        except OutOfBudgetError:
            self.has_budget = False
        except EngineError as error:
            self.notes.append(f"A rewrite could not be tried: {error}.")
        return None

    async def translate_all(self, edits: Sequence[str]) -> list[Version]:
        return [version for version in await asyncio.gather(*map(self.translate, edits)) if version]

    async def detect(self, version: Version) -> list[ErrorSpan]:
        if version not in self.errors:
            bitext = Bitext(version.source, version.translation.text, self._roles.languages)
            self.errors[version] = await self._roles.detect(bitext)
        return self.errors[version]

    async def source_span(self, version: Version, error: ErrorSpan) -> Span:
        """Carry an error in the translation to the source words behind it."""
        source, target = version.source, version.translation.text
        words = token_spans(source)
        wrong = [i for i, span in enumerate(token_spans(target)) if span.overlaps(error.span)]
        alignment = await self._roles.align(TokenPair(tuple(tokens(source)), tuple(tokens(target))))
        strength = alignment.weights[:, wrong].sum(axis=1)
        first = last = int(strength.argmax())
        # Grow from the strongest word, so that one stray link cannot stretch the span.
        linked = {row for row, column in alignment.links if column in wrong}
        while near := linked & {first - 1, first - 2, last + 1, last + 2}:
            first, last = min(first, *near), max(last, *near)
        return Span(words[first].start, words[last].end)

    async def edits(
        self, style: EditStyle, text: str, span: Span | None = None, count: int = 1
    ) -> list[str]:
        """New rewrites of `text` that pass the guards. Nothing else may reach the engine."""
        request = EditRequest(
            text,
            self.original,
            self._roles.languages.primary().source,
            span,
            count,
            self._protected,
            frozenset({text, *self.sent}),
            self._segment.before,
            self._segment.after,
        )
        proposed = dict.fromkeys(edit.strip() for edit in await self._roles.rewrite(style, request))
        fresh = (edit for edit in proposed if edit not in request.avoid)
        sound = [edit for edit in fresh if not edit_fault(self.original, edit, self._protected)]
        return sound[:count]

    async def margin(self) -> float:
        return await self._roles.margin()

    async def judge(self, versions: Sequence[Version], margin: float = 0.0) -> bool:
        """Score against the original source, and say whether one of `versions` is the new best."""
        plain = self.baseline.translation.text
        new = [v for v in versions if not harms(self.original, plain, v.translation.text)]
        if not new:
            return False
        weighed = [*self.weighed, *new]
        texts = tuple(version.translation.text for version in weighed)
        scores = await self._roles.score(CandidateSet(self.original, texts, self._roles.languages))
        self.weighed, self.estimates = weighed, dict(zip(weighed, scores, strict=True))

        def rank(version: Version) -> tuple[bool, int, float]:
            text = version.translation.text
            lead = margin if text == plain else 0.0
            return (
                not runs_away(self.original, text),
                self._met(text),
                self.estimates[version] + lead,
            )

        incumbent = self.best
        rivals = [version for version in new if version.translation != incumbent.translation]
        self.best = max([incumbent, *rivals], key=rank)  # The first wins a tie.
        return self.best is not incumbent

    def _met(self, translation: str) -> int:
        """How many of the client's requirements a translation meets. They outrank any score."""
        limit = self._segment.max_length
        fits = limit is None or len(translation) <= limit
        terms = sum(use.is_met_by(translation) for use in self.terms)
        return (fits + self.piece.intact(translation)) * (len(self.terms) + 1) + terms
