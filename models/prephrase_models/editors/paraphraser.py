"""Rewrites from an instruction-tuned T5."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import sentence_spans, splice, token_spans
from prephrase_models.runtime import Decoding, Seq2Seq

_WORD = re.compile(r"\S+")
_BEAMS = 4
_WORDS_BEFORE, _WORDS_AFTER = 4, 3
_MAX_CHARACTERS = 500


def _window(text: str, span: Span, sentence: Span) -> Span:
    """The span with a few words on each side. In more text the model only copies the span."""
    words = [word for word in token_spans(text) if word.overlaps(sentence)]
    starts = [w.start for w in words if w.end <= span.start and text[w.start - 1 : w.start] == " "]
    ends = [w.end for w in words if w.start >= span.end and text[w.end : w.end + 1] == " "]
    return Span(
        starts[-_WORDS_BEFORE] if len(starts) >= _WORDS_BEFORE else min(sentence.start, span.start),
        ends[_WORDS_AFTER - 1] if len(ends) >= _WORDS_AFTER else max(sentence.end, span.end),
    )


class T5Paraphraser:
    def __init__(self, model: Seq2Seq) -> None:
        self._model = model

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        tokenizer = self._model.tokenizer
        parts: list[tuple[int, Span]] = []
        inputs, prefixes = [], []
        for index, request in enumerate(batch):
            text, span = request.text, request.span
            for part in sentence_spans(text, request.language):
                if span and not part.start <= span.start < part.end:
                    continue
                part = _window(text, span, part) if span else part
                if part.end - part.start <= _MAX_CHARACTERS:
                    parts.append((index, part))
                    inputs.append(tokenizer.encode(f"Paraphrase: {part.of(text)}").ids)
                    kept = text[part.start : span.start].rstrip() if span else ""
                    prefixes.append(tokenizer.encode(kept, add_special_tokens=False).ids)
        decoding = Decoding(max(map(len, inputs), default=0) + 8, _BEAMS)
        rewrites: list[list[str]] = [[] for _ in batch]
        for (index, part), outputs in zip(
            parts, self._model.generate(inputs, decoding, prefixes), strict=True
        ):
            text, span = batch[index].text, batch[index].span
            for output in tokenizer.decode_batch(outputs, skip_special_tokens=False):
                changes = _changes(text, part, output)
                if span:
                    changes = [change for change in changes if change[0].overlaps(span)]
                # A bad change often spoils a good one, so each is also offered alone.
                groups = [changes, *([change] for change in changes)] if changes else []
                rewrites[index] += [splice(text, group) for group in groups]
        return rewrites


def _changes(text: str, part: Span, output: str) -> list[tuple[Span, str]]:
    """The words that the output replaces. What it only adds or drops would change the meaning."""
    if not part.of(text).endswith("."):
        output = output.removesuffix(".")  # The model ends even a fragment with a full stop.
    old = list(_WORD.finditer(text, part.start, part.end))
    new = output.split()
    matcher = SequenceMatcher(None, [word[0] for word in old], new, autojunk=False)
    return [
        (Span(old[first].start(), old[last - 1].end()), " ".join(new[start:end]))
        for kind, first, last, start, end in matcher.get_opcodes()
        if kind == "replace"
    ]
