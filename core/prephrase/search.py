"""The state and the steps that every method shares, for one piece of text."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from prephrase.codes import Piece
from prephrase.concurrency import each
from prephrase.errors import EngineError, OutOfBudgetError
from prephrase.frames import without_frame
from prephrase.guards.edits import fault_in
from prephrase.guards.translation import harms, is_untranslated, runs_away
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
from prephrase.text import sentence_spans, splice, token_spans, tokens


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
        self.languages = roles.languages
        self._segment, self._roles = segment, roles
        self._protected = (*piece.protected, *(use.written for use in terms))
        self.sent: set[str] = set()
        self._sentences: list[tuple[Span, Span, Search]] = []
        self.weighed: list[Version] = []
        self.estimates: dict[Version, float] = {}
        self.errors: dict[Version, list[ErrorSpan]] = {}
        self.notes: list[str] = []
        self.has_budget = True

    async def start(self) -> None:
        self._begin(await self._send(self.original))

    def _begin(self, baseline: Version) -> None:
        self.baseline = self.best = baseline
        self.sent.add(baseline.source)
        self.weighed.append(baseline)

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

    async def translate_framed(self, framed: str) -> Version | None:
        version = await self.translate(framed)
        bare = version and without_frame(version.translation, self.baseline.translation.text)
        return Version(framed, bare) if bare else None

    async def translate_all(self, edits: Sequence[str]) -> list[Version]:
        return [version for version in await each(map(self.translate, edits)) if version]

    @property
    def engine_calls(self) -> int:
        return max(len(search.sent) for search in (self, *(s for _, _, s in self._sentences)))

    def split(self) -> list["Search"]:
        """A search for each sentence, if the plain translation has as many; else just this one."""
        source, plain = self.original, self.baseline.translation.text
        sources = sentence_spans(source, self.languages.primary().source)
        targets = sentence_spans(plain, self.languages.primary().target)
        if self._segment.max_length is not None or not 1 < len(sources) == len(targets):
            return [self]
        pairs = list(zip(sources, targets, strict=True))
        scale = len(plain) / len(source)
        if not all(0.6 < len(t.of(plain)) / len(s.of(source)) / scale < 1.7 for s, t in pairs):
            return [self]  # One sentence was split and two were joined.
        for span, target in pairs:
            text = span.of(source)
            context = Segment(
                text,
                before=f"{self._segment.before} {source[: span.start]}".strip(),
                after=f"{source[span.end :]} {self._segment.after}".strip(),
            )
            terms = [use for use in self.terms if use.written in text]
            search = Search(Piece(text), context, terms, self._roles, self.options)
            search._protected = self._protected
            search._begin(Version(text, Segment(target.of(plain))))
            self._sentences.append((span, target, search))
        return [search for _, _, search in self._sentences]

    def _joined(self, chosen: dict["Search", Version]) -> Version:
        parts = [(s, t, chosen.get(search, search.best)) for s, t, search in self._sentences]
        source = splice(self.original, [(span, version.source) for span, _, version in parts])
        translations = [(span, version.translation.text) for _, span, version in parts]
        return Version(source, Segment(splice(self.baseline.translation.text, translations)))

    def join(self) -> None:
        """Take over the best that the searches from `split` have found so far."""
        searches = [search for _, _, search in self._sentences]
        if not searches:
            return
        joined, plain = self._joined({}), self.baseline.translation.text
        is_sound = self._met(joined.translation.text) >= self._met(plain)
        self.best = joined if is_sound and joined.source != self.original else self.baseline
        others = (self._joined({s: version}) for s in searches for version in s.weighed[1:])
        self.weighed = [self.baseline, *others]
        self.notes = [note for search in searches for note in search.notes]
        if scored := [search for search in searches if search.estimates]:
            self.estimates[joined] = fmean(s.estimates[s.best] for s in scored)
            self.estimates[self.baseline] = fmean(s.estimates[s.baseline] for s in scored)

    async def detect(self, version: Version) -> list[ErrorSpan]:
        if version not in self.errors:
            bitext = Bitext(version.source, version.translation.text, self.languages)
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
            self.languages.primary().source,
            span,
            count,
            self._protected,
            frozenset({text, *self.sent}),
            self._segment.before,
            self._segment.after,
        )
        proposed = dict.fromkeys(edit.strip() for edit in await self._roles.rewrite(style, request))
        fresh = (edit for edit in proposed if edit not in request.avoid)
        return [edit for edit in fresh if not fault_in(style, request, edit)][:count]

    async def has_llm_editor(self) -> bool:
        return await self._roles.has_llm_editor()

    async def margin(self) -> float:
        return await self._roles.margin()

    async def judge(self, versions: Sequence[Version], margin: float = 0.0) -> bool:
        """Score against the original source, and say whether one of `versions` is the new best."""
        plain = self.baseline.translation.text
        languages = self.languages.primary()
        new = [
            v for v in versions if not harms(self.original, plain, v.translation.text, languages)
        ]
        if not new:
            return False
        weighed = [*self.weighed, *new]
        texts = tuple(version.translation.text for version in weighed)
        scores = await self._roles.score(CandidateSet(self.original, texts, self.languages))
        self.weighed, self.estimates = weighed, dict(zip(weighed, scores, strict=True))

        def rank(version: Version) -> tuple[bool, tuple[int, int], float]:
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

    def falls_short(self) -> bool:
        """Whether the best translation is plainly broken, or misses a client's requirement."""
        text = self.best.translation.text
        is_broken = runs_away(self.original, text) or is_untranslated(self.original, text)
        return is_broken or self._met(text) < (2, len(self.terms))

    def _met(self, translation: str) -> tuple[int, int]:
        """How many of the client's limits and terms a translation meets. They outrank any score."""
        limit = self._segment.max_length
        fits = limit is None or len(translation) <= limit
        terms = sum(use.is_met_by(translation) for use in self.terms)
        return fits + self.piece.intact(translation), terms
