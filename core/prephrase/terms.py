"""Finding glossary terms in a source, and their approved targets in a translation."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prephrase.options import Term
from prephrase.segment import Span
from prephrase.text import token_spans, tokens


class TermUse(NamedTuple):
    term: Term
    written: str  # As it stands in the source, perhaps capitalised or in the plural.

    def is_met_by(self, translation: str) -> bool:
        if self.term.targets == (self.term.source,):
            return self.term.source in translation or self.written in translation
        folded = translation.casefold()
        return not self.term.targets or any(
            all(_stem(word) in folded for word in tokens(target.casefold()) if word.isalnum())
            for target in self.term.targets
        )


def _stem(word: str) -> str:
    """Leave room for an inflection; searching inside words leaves room for compounds."""
    return word[: max(4, len(word) - 1 - len(word) // 8)]


def _key(word: str) -> str:
    # An abbreviation keeps its case, or the term "IT" would be found in every "it".
    if word.isupper() and 1 < len(word) <= 3:
        return word
    word = word.casefold()
    if len(word) > 3 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        word = word[:-2]
    elif len(word) > 3 and not word.endswith("ss"):
        word = word.removesuffix("s")
    return word[:-1] if word.endswith("che") else word


class Glossary:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms: dict[tuple[str, ...], Term] = {}
        for term in terms:
            key = tuple(map(_key, tokens(term.source)))
            known = self._terms.get(key)
            self._terms[key] = Term(known.source, known.targets + term.targets) if known else term
        self._lengths = sorted({len(key) for key in self._terms if key}, reverse=True)

    def uses_in(self, text: str) -> Sequence[TermUse]:
        """The longest term at each place."""
        if not self._terms:
            return ()
        spans = token_spans(text)
        keys = tuple(_key(span.of(text)) for span in spans)
        uses = []
        position = 0
        while position < len(keys):
            for length in self._lengths:
                fits = position + length <= len(keys)
                if fits and (term := self._terms.get(keys[position : position + length])):
                    written = Span(spans[position].start, spans[position + length - 1].end)
                    uses.append(TermUse(term, written.of(text)))
                    position += length - 1
                    break
            position += 1
        return list(dict.fromkeys(uses))
