"""The default: safe edits for each sentence, with calls spent where they are likely to pay."""

from itertools import zip_longest

from prephrase.concurrency import each
from prephrase.frames import FRAMES
from prephrase.roles import EditStyle
from prephrase.search import Search, Version

_USUAL_CANDIDATES = 8
_PROBES = 3  # If these change nothing, the engine is sure of this sentence.
_RULE_EDITS = 3


async def auto(search: Search) -> None:
    async def improve(sentence: Search) -> None:
        await _improve(sentence)
        search.join()

    # Another tool will send a pre-edited segment whole, so it must be tried whole.
    await each(map(improve, [search] if getattr(search.options, "preedit", False) else search.split()))
    await each(map(search.detect, dict.fromkeys((search.baseline, search.best))))


async def _allowance(search: Search) -> int:
    """How many candidates this sentence gets."""
    budget = search.options.budget
    if budget is None:
        return _USUAL_CANDIDATES
    return round(budget - 1)


async def _improve(search: Search) -> None:
    allowance = await _allowance(search)
    if not allowance:
        return
    errors = await search.detect(search.baseline)
    worst = max(errors, key=lambda error: error.confidence, default=None)
    span = await search.source_span(search.baseline, worst) if worst else None
    edits = await search.edits(EditStyle.RULES, search.original, span, _RULE_EDITS)
    framed = [] if getattr(search.options, "preedit", False) else [f.around(search.original) for f in FRAMES]
    mixed = (text for pair in zip_longest(framed, edits) for text in pair)
    plan = [text for text in dict.fromkeys(mixed) if text and text != search.original][:allowance]

    async def attempt(texts: list[str]) -> list[Version]:
        steps = (search.translate(t) if t in edits else search.translate_framed(t) for t in texts)
        return [version for version in await each(steps) if version]

    versions = await attempt(plan[:_PROBES])
    if any(v.translation != search.baseline.translation for v in versions if v.source not in edits):
        versions += await attempt(plan[_PROBES:])
    else:
        versions += await attempt([text for text in plan[_PROBES:] if text in edits])
    await search.judge(versions, await search.margin())
