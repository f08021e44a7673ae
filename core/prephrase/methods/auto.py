"""The default: safe edits for each sentence, with calls spent where they are likely to pay."""

import zlib
from collections.abc import Sequence
from itertools import zip_longest

from prephrase.concurrency import each
from prephrase.frames import framings
from prephrase.roles import EditStyle, ErrorSpan, Severity
from prephrase.search import Search, Version

_PROBES = 4  # If these change nothing, the engine is sure of the sentence.
_RULE_EDITS = 2
_PARAPHRASES = 2  # Of each kind: at the worst error, and of the whole sentence.
# By a sentence's worst error, since most of the gain is in the worst sentences.
_CANDIDATES = {None: 2, Severity.MINOR: 4, Severity.MAJOR: 7, Severity.CRITICAL: 7}
_BUDGET_SHARES = {None: 0.15, Severity.MINOR: 0.45, Severity.MAJOR: 1.15, Severity.CRITICAL: 2.0}


async def auto(search: Search) -> None:
    async def improve(sentence: Search) -> None:
        await _improve(sentence)
        search.join()

    # Another tool will send a pre-edited segment whole, so it must be tried whole.
    await each(map(improve, [search] if search.options.preedit else search.split()))
    await each(map(search.detect, dict.fromkeys((search.baseline, search.best))))


def _allowance(search: Search, worst: ErrorSpan | None) -> int:
    """How many candidates a sentence gets."""
    severity = Severity.CRITICAL if search.falls_short() else worst.severity if worst else None
    if search.options.budget is None:
        return _CANDIDATES[severity]
    share = (search.options.budget - 1) * _BUDGET_SHARES[severity]
    # The text decides how a fraction of a call is rounded, so that a rerun asks for the same.
    return int(share + zlib.crc32(search.original.encode()) / 2**32)


def _in_turn(*lists: Sequence[str]) -> list[str]:
    texts = (text for row in zip_longest(*lists) for text in row)
    return [text for text in dict.fromkeys(texts) if text]


async def _edits(search: Search, worst: ErrorSpan | None) -> list[str]:
    text = search.original
    by_rule = await search.edits(EditStyle.RULES, text, count=_RULE_EDITS)
    # Small neural editors' rewrites gain no more than rules and frames do, and are less safe.
    if not await search.has_llm_editor():
        return by_rule
    spans = [await search.source_span(search.baseline, worst), None] if worst else [None]
    asked = (search.edits(EditStyle.PARAPHRASE, text, span, _PARAPHRASES) for span in spans)
    return _in_turn(*await each(asked), by_rule)


async def _improve(search: Search) -> None:
    errors = await search.detect(search.baseline)
    worst = max(errors, key=lambda error: (error.severity, error.confidence), default=None)
    allowance = _allowance(search, worst)
    if not allowance:
        return
    edits = await _edits(search, worst)
    # A frame must be taken off the translation again, which another tool would not do.
    language = search.languages.primary().source
    framed = [] if search.options.preedit else framings(search.original, language)
    plan = _in_turn(edits, [text for text in framed if text != search.original])[:allowance]

    async def attempt(texts: list[str]) -> list[Version]:
        steps = (search.translate(t) if t in edits else search.translate_framed(t) for t in texts)
        return [version for version in await each(steps) if version]

    versions = await attempt(plan[:_PROBES])
    plain = search.baseline.translation
    frames_tell = any(v.translation != plain for v in versions if v.source not in edits)
    versions += await attempt([text for text in plan[_PROBES:] if frames_tell or text in edits])
    await search.judge(versions, await search.margin())
