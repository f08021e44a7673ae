"""Inline codes as markup that a service keeps in place. It is both XML and HTML."""

import re
from collections.abc import Iterator
from html import escape, unescape

from prephrase.segment import Code, CodeKind, Segment

_TAG = re.compile(r"<(/?)(span|img)\b([^<>]*)>", re.IGNORECASE)
_ID = re.compile(r"""id\s*=\s*["']?(\d+)""", re.IGNORECASE)


def _ids(source: Segment) -> list[str]:
    return list(dict.fromkeys(code.id for code in source.codes))


def to_markup(source: Segment) -> str:
    numbers = {name: number for number, name in enumerate(_ids(source))}

    def spell(part: str | Code) -> str:
        if isinstance(part, str):
            return escape(part, quote=False)
        if part.kind == CodeKind.CLOSE:
            return "</span>"
        attribute = f'id="{numbers[part.id]}"'
        return f"<span {attribute}>" if part.kind == CodeKind.OPEN else f"<img {attribute}/>"

    return "".join(map(spell, source.parts()))


def from_markup(markup: str, source: Segment) -> Segment:
    """Tags that the source lacks are dropped. If any are lost, the caller places them anew."""
    names = {str(number): name for number, name in enumerate(_ids(source))}
    firsts = {code.id: code for code in reversed(source.codes)}

    def parts() -> Iterator[str | Code]:
        position = 0
        opened: list[Code | None] = []
        for tag in _TAG.finditer(markup):
            yield unescape(markup[position : tag.start()])
            position = tag.end()
            number = _ID.search(tag[3])
            code = firsts[names[number[1]]] if number and number[1] in names else None
            is_pair = tag[2].lower() == "span"
            if tag[1]:
                if is_pair and opened and (code := opened.pop()):
                    yield Code(CodeKind.CLOSE, code.id)
                continue
            if is_pair:
                opened.append(code)
            if code:
                yield code
        yield unescape(markup[position:])

    return Segment.from_parts(parts())
