"""Weblate hides tags and placeholders behind one and the same mark. Spacing tells them apart."""

import re
from collections.abc import Sequence

from prephrase.segment import Code, CodeKind, Span

TEXT_MARK = re.compile(r"\[X\d++X\]")
_MARK = re.compile(rf'{TEXT_MARK.pattern}|<x id="\d++"></x>')
_END_OF_CONTENT = re.compile(r"[\w.,:;!?)\]>”»]")


def codes_for(text: str, spans: Sequence[Span]) -> list[Code]:
    """A placeholder for each span, except that two marks which hug some words are a pair."""
    codes = [Code(CodeKind.PLACEHOLDER, str(index)) for index in range(len(spans))]
    unclosed: list[int] = []
    for index, (start, end) in enumerate(spans):
        if not _MARK.fullmatch(text, start, end):
            continue
        before, after = text[max(start - 1, 0) : start], text[end : end + 1]
        if after.isalnum() and not before.isalnum():
            unclosed.append(index)
        elif unclosed and not after.isalnum() and _END_OF_CONTENT.match(before):
            opener = unclosed.pop()
            codes[opener] = codes[opener]._replace(kind=CodeKind.OPEN)
            codes[index] = codes[opener]._replace(kind=CodeKind.CLOSE)
    return codes
