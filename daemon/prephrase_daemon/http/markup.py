"""Clients' texts. Core protects the tags that are written in them; this does the rest."""

import re
from collections.abc import Collection, Iterator, Sequence

from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase_daemon.http import weblate_tags

_INSIDE = r"""(?>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*)"""
_TAG = re.compile(rf"<(?P<slash>/?)(?P<name>[^\W\d][\w:.-]*+)(?P<attributes>{_INSIDE})>")
_DO_NOT_TRANSLATE = re.compile(r"""\stranslate=["']?no\b|\sclass=["']?[\w -]{0,200}\bnotranslate""")
_SYNTAX = re.compile(rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<{_INSIDE}>|&#?\w++;", re.S)
_SYNTAX_OR_STRAY = re.compile(rf"{_SYNTAX.pattern}|[<&]", re.S)
_ESCAPES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_OWN_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


def _kept_elements(text: str, names: Collection[str]) -> Iterator[Span]:
    """Find the outermost elements whose content must stay as it is."""
    name, start, depth = "", 0, 0
    for tag in _TAG.finditer(text):
        if tag["attributes"].endswith("/"):
            continue
        if depth and tag["name"] == name:
            depth += -1 if tag["slash"] else 1
            if not depth:
                yield Span(start, tag.end())
        elif depth or tag["slash"]:
            continue
        elif tag["name"] in names or _DO_NOT_TRANSLATE.search(tag["attributes"]):
            name, start, depth = tag["name"], tag.start(), 1


class _Text:
    """A client's text, with some of its spans held back as codes."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self._held: dict[tuple[CodeKind, str], str] = {}
        parts: list[str | Code] = []
        position = 0
        for span, code in zip(spans, weblate_tags.codes_for(text, spans), strict=True):
            self._held[code.kind, code.id] = span.of(text)
            parts += [text[position : span.start], code]
            position = span.end
        self.segment = Segment.from_parts([*parts, text[position:]])

    def _escaped(self, words: str) -> str:
        return words

    def write(self, translation: Segment) -> str:
        return "".join(
            self._escaped(part) if isinstance(part, str) else self._held[part.kind, part.id]
            for part in translation.parts()
        )


class Plain(_Text):
    def __init__(self, text: str) -> None:
        marks = weblate_tags.TEXT_MARK.finditer(text)
        super().__init__(text, [Span(*mark.span()) for mark in marks])


class Markup(_Text):
    """Declared to be HTML or XML."""

    def __init__(self, text: str, ignored_tags: Collection[str] = ()) -> None:
        super().__init__(text, list(_kept_elements(text, ignored_tags)))
        self._syntax = set(_SYNTAX.findall(text))

    def _escaped(self, words: str) -> str:
        """An engine writes plain text, and may well turn "and" into "&"."""

        def mended(match: re.Match[str]) -> str:
            is_markup = match[0] in self._syntax or _OWN_ENTITY.fullmatch(match[0])
            return match[0] if is_markup else match[0].translate(_ESCAPES)

        return _SYNTAX_OR_STRAY.sub(mended, words)
