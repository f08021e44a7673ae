"""The paper's methods that edit without looking at the translation."""

from prephrase.roles import EditStyle
from prephrase.search import Search


async def untargeted(search: Search) -> None:
    """LLM-NT: paraphrase the last paraphrase, again and again, and keep the best translation."""
    versions = []
    text = search.original
    for _ in range(search.options.iterations):
        edits = await search.edits(EditStyle.PARAPHRASE, text)
        if not edits or not search.has_budget:
            break
        text = edits[0]
        versions += await search.translate_all(edits)
    await search.judge(versions)


async def word_substitution(search: Search) -> None:
    """Word-Sub: the best few rewrites that each replace one word."""
    count = search.options.iterations
    edits = await search.edits(EditStyle.SUBSTITUTE, search.original, count=count)
    await search.judge(await search.translate_all(edits))
