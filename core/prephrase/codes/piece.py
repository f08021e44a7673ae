"""One run of prose, and the way from its translation back to a segment with codes."""

from collections.abc import Awaitable, Callable
from itertools import compress
from typing import NamedTuple

from prephrase.codes import repair
from prephrase.codes.masking import Masks
from prephrase.codes.matching import Matching
from prephrase.codes.placing import place
from prephrase.codes.stand_ins import locate
from prephrase.codes.structure import is_sound
from prephrase.codes.unmasking import unmask
from prephrase.errors import EngineError
from prephrase.roles import Alignment, TokenPair
from prephrase.segment import Code, Segment

Align = Callable[[TokenPair], Awaitable[Alignment]]

REPAIR_NOTES = (
    "The engine lost a placeholder. It was put back; check its place.",
    "The engine repeated a placeholder. The repeat was removed.",
    "The engine reordered placeholders that are filled in by position. "
    "They were put back in source order; check the meaning.",
)


class Piece(NamedTuple):
    text: str  # Plain text for the search and the engine, with stand-ins for placeholders.
    codes: tuple[Code, ...] = ()  # The inner tags, numbered from 1.
    masks: Masks | None = None

    @property
    def protected(self) -> tuple[str, ...]:
        """What an edit must keep unchanged."""
        return tuple(stand_in.word for stand_in in self.masks.stand_ins) if self.masks else ()

    def intact(self, translation: str) -> bool:
        """Tell whether every placeholder can go back just where the engine put it."""
        return not self.notes(translation)

    def notes(self, translation: str) -> tuple[str, ...]:
        """Say what `finish` has to mend in this translation, for a reviewer to check."""
        if not self.masks:
            return ()
        located = locate(self.masks.stand_ins, translation)
        found = [(located[each.word], each.is_ordered) for each in self.masks.stand_ins]
        ordered = [spans[0] for spans, is_ordered in found if spans and is_ordered]
        faults = (
            any(not spans for spans, _ in found),
            any(len(spans) > 1 for spans, _ in found),
            ordered != sorted(ordered),
        )
        return tuple(compress(REPAIR_NOTES, faults))

    def with_codes(self, version: str) -> Segment:
        """Carry the inner codes over to an edited text. An engine that takes tags is sent this."""
        if not self.masks or not self.codes:
            return Segment(version)
        source = Segment(self.text, self.codes)
        if version == self.text:
            return source
        matching = Matching(source, version, self.masks.stand_ins)
        return place(matching, matching.weights_by_spelling(), self.masks.halves)

    def as_source(self, version: str) -> Segment:
        """Give an edited text the source's own tags and placeholders."""
        if not self.masks:
            return Segment(version)
        if version == self.text:
            return self.masks.original
        return unmask(self.with_codes(version), self.text, self.masks)

    async def finish(self, version: str, translation: Segment, align: Align) -> Segment:
        """Give the engine's translation of `version` the source's own tags and placeholders."""
        masks = self.masks
        if not translation.text.strip():
            raise EngineError("the engine gave an empty translation")
        if not masks:
            return Segment(translation.text.strip())
        if translation.text.strip() == version:
            return self.as_source(version)

        source = self.with_codes(version)
        target = repair.with_clean_stand_ins(version, translation, masks.stand_ins)
        found = locate(masks.stand_ins, target.text)
        if lost := [each for each in masks.stand_ins if not found[each.word]]:
            matching = Matching(Segment(version), target.text, masks.stand_ins)
            weights = (await align(matching.tokens)).weights
            target = repair.with_lost_stand_ins(target, lost, matching, weights)
        if not source.codes:
            return unmask(Segment(target.text), self.text, masks)

        if is_usable := is_sound(source, target, masks.halves):
            target = repair.with_spaces(source, target)
        matching = Matching(source, target.text, masks.stand_ins)
        if not is_usable or repair.strays(matching, target):
            if matching.needs_model:
                weights = (await align(matching.tokens)).weights
            else:
                weights = matching.weights_by_spelling()
            target = place(matching, weights, masks.halves)
        return unmask(target, self.text, masks)
