"""Texts that a client declares to be HTML or XML. Core protects their tags; this does the rest."""

import re
from collections.abc import Collection, Iterator

from prephrase.segment import Code, CodeKind, Segment

_INSIDE = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
_TAG = re.compile(rf"<(?P<slash>/?)(?P<name>[^\W\d][\w:.-]*+)(?P<attributes>{_INSIDE})>")
_DO_NOT_TRANSLATE = re.compile(r"""\stranslate=["']?no\b|\sclass=["']?[\w -]{0,200}\bnotranslate""")
_SYNTAX = re.compile(rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<{_INSIDE}>|&#?\w++;", re.S)
_SYNTAX_OR_STRAY = re.compile(rf"{_SYNTAX.pattern}|[<&]", re.S)
_ESCAPES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_OWN_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


def _kept_elements(text: str, names: Collection[str]) -> Iterator[tuple[int, int]]:
    """Find the outermost elements whose content must stay as it is."""
    name, start, depth = "", 0, 0
    for tag in _TAG.finditer(text):
        if tag["attributes"].endswith("/"):
            continue
        if depth and tag["name"] == name:
            depth += -1 if tag["slash"] else 1
            if not depth:
                yield start, tag.end()
        elif depth or tag["slash"]:
            continue
        elif tag["name"] in names or _DO_NOT_TRANSLATE.search(tag["attributes"]):
            name, start, depth = tag["name"], tag.start(), 1


class Plain:
    """A text in no declared format: it goes in and comes out as it is."""

    def __init__(self, text: str) -> None:
        self.segment = Segment(text)

    def write(self, translation: Segment) -> str:
        return translation.text


class Markup(Plain):
    def __init__(self, text: str, ignored_tags: Collection[str] = ()) -> None:
        self._syntax = set(_SYNTAX.findall(text))
        self._kept: dict[str, str] = {}
        parts: list[str | Code] = []
        position = 0
        for start, end in _kept_elements(text, ignored_tags):
            code = Code(CodeKind.PLACEHOLDER, str(len(self._kept)))
            self._kept[code.id] = text[start:end]
            parts += [text[position:start], code]
            position = end
        self.segment = Segment.from_parts([*parts, text[position:]])

    def _escaped(self, match: re.Match[str]) -> str:
        """An engine writes plain text, and may well turn "and" into "&"."""
        found = match[0]
        is_markup = found in self._syntax or _OWN_ENTITY.fullmatch(found)
        return found if is_markup else found.translate(_ESCAPES)

    def write(self, translation: Segment) -> str:
        return "".join(
            _SYNTAX_OR_STRAY.sub(self._escaped, part)
            if isinstance(part, str)
            else self._kept[part.id]
            for part in translation.parts()
        )
