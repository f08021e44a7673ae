"""Roles that follow a script, to pin down what a search does."""

import asyncio

import numpy as np
from running import EN_DE

from prephrase.errors import OutOfBudgetError
from prephrase.options import Options
from prephrase.pipeline import SegmentJob
from prephrase.roles import Alignment, ErrorSpan, Severity
from prephrase.segment import Segment, Span
from prephrase.terms import Glossary


class Scripted:
    """The engine writes in capitals unless `replies` says otherwise; words align in order."""

    engine_takes_codes = False

    def __init__(self, *, errors=(), swaps=(), scores=(), replies=(), calls=99, margin=0.0):
        self.languages = EN_DE
        self.errors, self.swaps = dict(errors), dict(swaps)
        self.scores, self.replies = dict(scores), dict(replies)
        self.calls, self._margin = calls, margin
        self.sent, self.asked, self.judged_against = [], [], set()

    async def translate(self, source, *, candidate):
        if len(self.sent) >= self.calls:
            raise OutOfBudgetError("spent")
        self.sent.append(source.text)
        return Segment(self.replies.get(source.text, source.text.upper()))

    async def score(self, candidates):
        self.judged_against.add(candidates.source)
        return [self.scores.get(text.lower(), 0) for text in candidates.translations]

    async def margin(self):
        return self._margin

    async def detect(self, bitext):
        text = bitext.translation.lower()
        return [
            ErrorSpan(Span(text.index(word), text.index(word) + len(word)), Severity(level), 0.5)
            for word, level in self.errors.items()
            if word in text
        ]

    async def align(self, pair):
        weights = np.eye(len(pair.source), len(pair.target), dtype=np.float32)
        return Alignment([(i, i) for i in range(min(weights.shape))], weights)

    async def has_llm_editor(self):
        return False

    async def rewrite(self, style, request):
        words = [request.span.of(request.text)] if request.span else list(self.swaps)
        self.asked.append((request.text, words[0] if request.span else None))
        known = [word for word in words if word in self.swaps and word in request.text]
        return [request.text.replace(word, self.swaps[word]) for word in known]


def search(source, roles, method="targeted", **options):
    options = Options(method=method, **options)

    async def run():
        segment = Segment(source) if isinstance(source, str) else source
        job = SegmentJob(segment, roles, options, Glossary(options.glossary))
        await job.start()
        await job.improve()
        return await job.result()

    return asyncio.run(run())
