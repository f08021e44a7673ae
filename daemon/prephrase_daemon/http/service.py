"""What every dialect asks of the daemon: translations within a time limit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from prephrase.concurrency import each
from prephrase.errors import InputError, PrephraseError, SetupError
from prephrase.languages import LanguagePair, primary_language, standard_tag
from prephrase.options import Options, Term
from prephrase.result import Result
from prephrase.roles import TokenPair
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Segment
from prephrase_daemon.jobs import Job, supported_pairs
from prephrase_daemon.roles import ModelRoles
from prephrase_daemon.workshop import Workshop
from prephrase_models.catalogue import model_for

MAX_TEXTS = 1_000
MAX_CHARACTERS = 200_000

_SHARE = 0.95  # Of the time limit; the rest is for sending the answer.
_SHORT_SHARE = 0.7  # When more work follows, or the answer may be held up.

# Some clients ask only for listed pairs. These are listed for an engine that names none itself.
_COMMON_LANGUAGES = (
    "af ar bg bn ca cs cy da de el en en-GB en-US es et eu fa fi fr ga gl he hi hr hu id is it ja "
    "ko lt lv mk ms mt nb nl pl pt pt-BR pt-PT ro ru sk sl sq sr sv sw ta th tr uk ur vi zh "
    "zh-Hans zh-Hant"
).split()


class Choices(NamedTuple):
    """What the user has set. Nothing in a request can change it."""

    options: Options
    glossary: Callable[[LanguagePair], tuple[Term, ...]]
    source: str | None
    target: str | None
    seconds: float
    memory: Callable[[LanguagePair], str] = lambda _: ""


def _check_size(segments: Sequence[Segment]) -> None:
    lengths = [len(segment.text) for segment in segments]
    if len(lengths) > MAX_TEXTS:
        raise InputError(f"the request is over the limit of {MAX_TEXTS:,} texts")
    if sum(lengths) > MAX_CHARACTERS:
        raise InputError(f"the request is over the limit of {MAX_CHARACTERS:,} characters")
    if max(lengths, default=0) > MAX_SEGMENT_CHARACTERS:
        raise InputError(f"a text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters")


class Service:
    """Serves one request, which arrived at `start` on the monotonic clock."""

    def __init__(self, workshop: Workshop, choices: Choices, start: float) -> None:
        self._workshop, self._choices, self._start = workshop, choices, start

    def _deadline(self, share: float) -> float:
        return self._start + self._choices.seconds * share

    async def pairs(self) -> list[LanguagePair]:
        if pairs := await supported_pairs(self._workshop, self._choices.options):
            # A client that has plain English must find it, where a service lists only en-GB.
            return list(dict.fromkeys([*pairs, *(pair.primary() for pair in pairs)]))
        own = [standard_tag(code) for code in (self._choices.source, self._choices.target) if code]
        every = (LanguagePair(*two) for two in permutations(sorted({*_COMMON_LANGUAGES, *own}), 2))
        return [pair for pair in every if len(set(pair.primary())) == 2]

    async def languages(self, source: str, target: str) -> LanguagePair:
        """Fill in a language that the client left out. Short texts are too little to guess from."""
        target = target or self._choices.target or ""
        if not target:
            raise InputError("the target language is missing")
        source = ("" if source.lower() == "auto" else source) or self._choices.source or ""
        if not source:
            wanted = primary_language(standard_tag(target))
            sources = {pair.source for pair in await self.pairs() if pair.target == wanted}
            if len(sources) != 1:
                raise InputError("name the source language, in the request or with serve --from")
            source = sources.pop()
        return LanguagePair.parse(source, target)

    async def open(self, languages: LanguagePair, *, urgent: bool = True) -> Job:
        terms = await asyncio.to_thread(self._choices.glossary, languages)
        memory = await asyncio.to_thread(self._choices.memory, languages)
        options = replace(self._choices.options, glossary=terms, memory=memory)
        opening = asyncio.create_task(Job.open(self._workshop, options, languages, urgent=urgent))
        try:
            await asyncio.wait([opening], timeout=self._deadline(_SHARE) - time.monotonic())
            if not opening.done() and self._workshop.models.store.preparing:
                raise SetupError(
                    "a model is being downloaded (first use only); try again in a while"
                )
            return await opening
        finally:
            opening.cancel()  # A download goes on, and would outlast any client's patience.

    async def translate(
        self, segments: Sequence[Segment], languages: LanguagePair, *, will_align: bool = False
    ) -> list[Result]:
        _check_size(segments)
        job = await self.open(languages)
        # Loading the encoder's vocabulary holds Python's lock, and so the whole daemon, a while.
        encoder = model_for("aligner", self._choices.options)
        is_cold = encoder.name not in self._workshop.models.loaded
        deadline = self._deadline(_SHORT_SHARE if will_align or is_cold else _SHARE)
        distinct = list(dict.fromkeys(segments))
        results = await each(job.translate(segment, deadline) for segment in distinct)
        result_of = dict(zip(distinct, results, strict=True))
        return [result_of[segment] for segment in segments]

    async def prefetch(self, segments: Sequence[Segment], languages: LanguagePair) -> None:
        _check_size(segments)
        (await self.open(languages, urgent=False)).prefetch(segments)

    async def links(self, pair: TokenPair) -> Sequence[tuple[int, int]]:
        """The word alignment, or no links if it cannot be had in time."""
        roles = ModelRoles(self._workshop, self._choices.options, urgent=True)
        with suppress(TimeoutError, PrephraseError):
            async with asyncio.timeout(self._deadline(_SHARE) - time.monotonic()):
                return (await roles.align(pair)).links
        return ()
