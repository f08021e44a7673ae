"""What a job would cost, found without sending the engine anything."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.pipeline import SegmentJob
from prephrase.result import Quote
from prephrase.roles import Roles
from prephrase.segment import Segment
from prephrase_daemon.brief import Brief, numbered
from prephrase_daemon.workshop import Workshop


class _Listener:
    """Takes the engine's place, and notes what the start of a search asks of it."""

    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self.languages = brief.languages
        self.engine_takes_codes = bool(brief.choice.service and brief.choice.service.takes_codes)
        self.asked: list[tuple[bytes, int]] = []

    async def translate(self, source: Segment, *, candidate: bool) -> Segment:
        self.asked.append((self._brief.reply_key(source), self._brief.choice.billed(source)))
        return source

    async def listen(self, segments: Sequence[Segment]) -> None:
        options, glossary = self._brief.options, self._brief.glossary
        for segment in segments:
            with suppress(InputError):  # The job would refuse it too.
                await SegmentJob(segment, cast(Roles, self), options, glossary).start()


def quote(
    workshop: Workshop, options: Options, languages: LanguagePair, segments: Sequence[Segment]
) -> Quote:
    """Blocks, so it must run off the event loop."""
    brief = Brief(options, languages)

    def cached(keys: list[bytes]) -> Sequence[bytes | None]:
        return workshop.cache.read(keys) if options.cache else [None] * len(keys)

    segments = [numbered(segment)[0] for segment in segments]
    results = cached([brief.result_key(segment) for segment in segments])
    new = [segment for segment, result in zip(segments, results, strict=True) if not result]
    listener = _Listener(brief)
    asyncio.run(listener.listen(new))
    lengths = dict(listener.asked) if options.cache else {}
    replies = zip(lengths.values(), cached(list(lengths)), strict=True)
    everything = sum(length for _, length in listener.asked)
    plain = sum(length for length, reply in replies if not reply) if options.cache else everything

    budget, cap = 1 if options.method == "none" else brief.options.budget, brief.options.daily_cap
    sent = workshop.ledger.sent_today().get(brief.choice.label, 0)
    return Quote(
        brief.choice.label,
        len(segments) - len(new),
        plain,
        None if budget is None else plain + min(int((budget - 1) * everything), 2**62),
        brief.choice.price,
        None if cap is None else max(cap - sent, 0),
    )
