"""Search methods. Each is a coroutine for one piece of text; the daemon batches their calls."""

from collections.abc import Awaitable, Callable, Mapping

from prephrase.methods.auto import auto
from prephrase.methods.baselines import untargeted, word_substitution
from prephrase.methods.targeted import targeted
from prephrase.methods.trained import preorder, seq2seq
from prephrase.search import Search

Method = Callable[[Search], Awaitable[None]]

SEARCHES: Mapping[str, Method] = {
    "auto": auto,
    "targeted": targeted,
    "untargeted": untargeted,
    "word-sub": word_substitution,
    "seq2seq": seq2seq,
    "preorder": preorder,
}
