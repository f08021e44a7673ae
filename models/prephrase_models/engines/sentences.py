"""Feeding a model that was trained on single sentences."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import regex

from prephrase.languages import LanguagePair
from prephrase.segment import Segment, Span
from prephrase.text import has_words, sentence_spans, splice, trimmed

_CUTS = [regex.compile(pattern) for pattern in (r"[;:]\s", r",\s|[、，]", r"\s", r"\X")]
_UNSPACED = ("ja", "zh")


def _chunks(text: str, language: str, fits: Callable[[str], bool]) -> Iterator[Span]:
    """Sentences, with overlong ones halved at the best break near their middle."""
    pending = sentence_spans(text, language)[::-1]
    while pending:
        span = pending.pop()
        chunk = span.of(text)
        if not fits(chunk):
            inner = (len(chunk) // 5, len(chunk) * 4 // 5)
            cuts = next(c for p in _CUTS if (c := [m.end() for m in p.finditer(chunk, *inner)]))
            cut = span.start + min(cuts, key=lambda at: abs(at - len(chunk) // 2))
            halves = Span(cut, span.end), Span(span.start, cut)
            pending += [trimmed(text, half) for half in halves]
        elif has_words(chunk):
            yield span


def in_sentences(
    batch: Sequence[Segment],
    languages: LanguagePair,
    fits: Callable[[str], bool],
    translate: Callable[[list[str]], list[str]],
) -> list[Segment]:
    """A segment comes back empty if any of its sentences does."""
    source, target = languages.primary()
    layouts = [(item.text, list(_chunks(item.text, source, fits))) for item in batch]
    chunks = list(dict.fromkeys(span.of(text) for text, spans in layouts for span in spans))
    translated = dict(zip(chunks, translate(chunks), strict=True))

    def joined(text: str, spans: list[Span]) -> Segment:
        outputs = [translated[span.of(text)] for span in spans]
        if not all(outputs):
            return Segment("")
        for index, (left, right) in enumerate(pairwise(spans)):
            if left.end == right.start and target not in _UNSPACED:
                outputs[index] += " "
        return Segment(splice(text, list(zip(spans, outputs, strict=True))))

    return [joined(*layout) for layout in layouts]
