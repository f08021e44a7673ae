"""Frames: edits of the punctuation around a sentence, which leave all its words alone.

A neural engine words a sentence differently when it looks like a list item or a heading. That gives
a search other translations to choose from, with no risk to the source's meaning.
"""

from typing import NamedTuple

import regex

from prephrase.segment import Segment, Span

_JAPANESE_END = regex.compile(r"(?<=[\w）])(?: ?。)?$")
_PLAIN_START = regex.compile(r"[\w\"“‘'(]")
_PLAIN_END = regex.compile(r"(?<=\w\w\)?)\.?$")
_BULLET = regex.compile(r"^[\s•·・*\p{Pd}¡]*")
_ENDING = regex.compile(r"(?r)[\s.:;,!。：；，！、]*$")
_TELLTALES = "•*¡!！"


class Frame(NamedTuple):
    bullet: str = ""
    ending: str | None = None  # In place of the full stop, or None to leave the end alone.

    def around(self, text: str) -> str:
        """The text itself, where this frame does not suit it."""
        if self.ending is not None:
            text = _PLAIN_END.sub(self.ending or ("" if text[-1] == "." else "."), text, count=1)
        return self.bullet + text if _PLAIN_START.match(text) else text


def without_frame(translation: Segment, plain: str) -> Segment | None:
    """Give a translation the edges of the plain one. None if the frame left other traces."""
    text = translation.text
    start, end = _edge(_BULLET, text), _edge(_ENDING, text)
    if start.end >= end.start:
        return None
    body = text[start.end : end.start]
    opening, closing = _edge(_BULLET, plain), _edge(_ENDING, plain)
    if plain[opening.end : opening.end + 1].isupper():
        body = body[0].title()[0] + body[1:]
    unframed = opening.of(plain) + body + closing.of(plain)
    if any(unframed.count(mark) > plain.count(mark) for mark in _TELLTALES):
        return None
    codes = tuple(
        code._replace(offset=opening.end + min(max(code.offset - start.end, 0), len(body)))
        for code in translation.codes
    )
    return Segment(unframed, codes)


def _edge(pattern: regex.Pattern[str], text: str) -> Span:
    match = pattern.search(text)
    return Span(*match.span()) if match else Span(0, 0)


# The most rewarding first.
FRAMES = (
    Frame("• ", ""),
    Frame("- "),
    Frame("– ", ":"),
    Frame("* ", ","),
    Frame("• "),
    Frame("- ", "!"),
    Frame("", ";"),
    Frame("", ""),
    Frame("• ", ";"),
    Frame("", "!"),
    Frame("* "),
    Frame("", ":"),
)


def framings(text: str, language: str) -> list[str]:
    """The text in each frame that suits its language. Some may be the text itself."""
    if language == "ja":
        # Bullets and other endings made an engine pad its translations.
        endings = ("" if text.endswith("。") else "。", "、")
        return [_JAPANESE_END.sub(ending, text, count=1) for ending in endings]
    return [frame.around(text) for frame in FRAMES]
