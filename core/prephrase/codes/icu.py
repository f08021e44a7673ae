"""Find the plural and select blocks of ICU messages."""

import re
from typing import NamedTuple

from prephrase.segment import Span

_SELECTOR = r"\s*+[^\s{}]++\s*+\{"
_HEAD = re.compile(
    rf"\{{\s*+[^\s{{}},]++\s*+,\s*+(plural|selectordinal|select)\s*+,"
    rf"(?:\s*+offset\s*+:\s*+\d++)?{_SELECTOR}"
)
_NEXT_BRANCH = re.compile(rf"\}}{_SELECTOR}")
_END = re.compile(r"\}\s*+\}")
_SPECIAL = re.compile(r"'[{}#]'|[{}#]")


class Block(NamedTuple):
    """An outermost block, with the blocks inside it."""

    span: Span
    syntax: list[Span]  # Everything that is not the text of a branch.
    counts: list[Span]  # Each `#` that stands for the number.


def find_blocks(text: str) -> list[Block]:
    """Find the well-formed blocks in one pass."""
    if "plural" not in text and "select" not in text:
        return []
    blocks = []
    syntax: list[Span] = []
    counts: list[Span] = []
    # For each open brace: whether it starts a branch, and whether `#` is a number there.
    stack: list[tuple[bool, bool]] = []
    position = 0
    while special := _SPECIAL.search(text, position):
        start, position = special.span()
        in_branch, in_plural = stack[-1] if stack else (False, False)
        if special[0] == "{":
            if head := _HEAD.match(text, start):
                stack.append((True, in_plural or head[1] != "select"))
                position = head.end()
                syntax.append(Span(start, position))
            elif stack:
                stack.append((False, False))
        elif special[0] == "#" and in_plural:
            counts.append(Span(start, position))
        elif special[0] == "}" and stack:
            if not in_branch:
                stack.pop()
            elif found := _END.match(text, start) or _NEXT_BRANCH.match(text, start):
                position = found.end()
                syntax.append(Span(start, position))
                if found.re is _END:
                    stack.pop()
                if not stack:
                    blocks.append(Block(Span(syntax[0].start, position), syntax, counts))
                    syntax, counts = [], []
            else:
                stack, syntax, counts = [], [], []
    return blocks
