"""Algorithm 1 of Koretaka, Fujita and Kajiwara (2025): depth-first targeted editing."""

from prephrase.roles import EditStyle, ErrorSpan
from prephrase.search import Search, Version


async def _open_errors(search: Search, version: Version) -> list[tuple[Version, ErrorSpan]]:
    """A version's errors, the severest last."""
    errors = sorted(await search.detect(version), key=lambda e: (e.severity, e.confidence))
    return [(version, error) for error in errors]


async def targeted(search: Search) -> None:
    # A stack: when the newest version's errors run out, the search backtracks to the one before.
    open_list = await _open_errors(search, search.baseline)
    for _ in range(search.options.iterations):
        if not open_list or not search.has_budget:
            break
        version, error = open_list.pop()
        span = await search.source_span(version, error)
        edits = await search.edits(EditStyle.PARAPHRASE, version.source, span)
        if await search.judge(await search.translate_all(edits)):
            open_list += await _open_errors(search, search.best)
