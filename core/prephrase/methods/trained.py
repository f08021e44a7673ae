"""Methods whose editor the user trains."""

from prephrase.roles import EditStyle
from prephrase.search import Search


async def seq2seq(search: Search) -> None:
    """Seq2seq-B: the best few paraphrases of a beam search."""
    count = search.options.iterations
    edits = await search.edits(EditStyle.SEQ2SEQ, search.original, count=count)
    await search.judge(await search.translate_all(edits))


async def preorder(search: Search) -> None:
    """Offer the source with its words in the target language's order."""
    edits = await search.edits(EditStyle.REORDER, search.original)
    await search.judge(await search.translate_all(edits), await search.margin())
