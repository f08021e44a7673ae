"""Words and sentences, in scripts with and without spaces."""

from itertools import pairwise

import regex
import sentencex

from prephrase.segment import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_KATAKANA = r"\p{Katakana}ー"
_LETTERS = rf"[\w--[{_UNSPACED}{_KATAKANA}]]+"
_TOKEN = regex.compile(rf"(?V1){_LETTERS}(?:(?<=\d)[.,]\d+)*|[{_KATAKANA}]+|(?=\S)\X")
_LINE = regex.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")


def token_spans(text: str) -> list[Span]:
    """Find words and punctuation. Scripts without spaces yield a token for each character."""
    return [Span(*match.span()) for match in _TOKEN.finditer(text)]


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def has_words(text: str) -> bool:
    return any(character.isalpha() for character in text)


def line_spans(text: str) -> list[Span]:
    """Find the lines that are not blank, without their edge whitespace."""
    return [trimmed(text, Span(*line.span())) for line in _LINE.finditer(text) if line[0].strip()]


def sentence_spans(text: str, language: str) -> list[Span]:
    """Find sentences. What lies between the spans is whitespace."""
    spans = []
    for line in line_spans(text):
        boundaries = sentencex.get_sentence_boundaries(language, line.of(text))
        cuts = [line.start, *(line.start + found["end_index"] for found in boundaries), line.end]
        spans += [trimmed(text, Span(start, end)) for start, end in pairwise(cuts)]
    return [span for span in spans if span.start < span.end]


def trimmed(text: str, span: Span) -> Span:
    """Shrink a span so that it neither starts nor ends with whitespace."""
    inside = span.of(text)
    start = span.end - len(inside.lstrip())
    return Span(start, start + len(inside.strip()))


def splice(text: str, replacements: list[tuple[Span, str]]) -> str:
    """Replace spans, which must be in order and must not overlap."""
    parts = []
    position = 0
    for span, replacement in replacements:
        parts += [text[position : span.start], replacement]
        position = span.end
    return "".join(parts) + text[position:]
