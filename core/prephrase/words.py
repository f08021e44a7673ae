"""Whole words, also in Japanese and Chinese, which are written without spaces."""

import threading
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import regex

from prephrase.segment import Span
from prephrase.text import token_spans

UNSPACED_LANGUAGES = frozenset({"ja", "zh"})

_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3001-\u303f\uff01-\uff65]"
_GAP = regex.compile(rf"(?<={_WIDE})[ \u3000]+|[ \u3000]+(?={_WIDE})")
_RUN = regex.compile(r"[^\s\x00]{1,1000}")  # MeCab is slow on a long run of one script.
_tagging = threading.Lock()  # MeCab keeps one sentence's analysis in the tagger.


class Morpheme(NamedTuple):
    """A Japanese word as IPADIC describes it."""

    span: Span
    text: str
    kind: str  # The part of speech and its subclasses, such as 名詞,固有名詞,人名,姓.
    conjugation: str
    form: str
    lemma: str  # Empty if the dictionary lacks the word.

    def is_a(self, *kinds: str) -> bool:
        return self.kind.startswith(kinds)


@cache
def _tagger() -> Any:
    import ipadic
    import MeCab

    return MeCab.Tagger(ipadic.MECAB_ARGS)


def morphemes(text: str) -> list[Morpheme]:
    """Analyse Japanese."""
    found = []
    for run in _RUN.finditer(text):
        with _tagging:
            lines = _tagger().parse(run[0]).split("\n")[:-2]
        position = run.start()
        for line in lines:
            word, _, description = line.partition("\t")
            tags = [tag.strip("*") for tag in description.split(",")]
            span = Span(position, position + len(word))
            found.append(Morpheme(span, word, ",".join(filter(None, tags[:4])), *tags[4:7]))
            position = span.end
    return found


def closed_up(text: str, language: str) -> str:
    """Take out the spaces that a tokeniser left in Japanese or Chinese."""
    return _GAP.sub("", text) if language in UNSPACED_LANGUAGES else text


def word_spans(text: str, language: str) -> list[Span]:
    if language == "ja":
        return [morpheme.span for morpheme in morphemes(text)]
    if language == "zh":
        import rjieba

        return [Span(start, end) for word, start, end in rjieba.tokenize(text) if word.strip()]
    return token_spans(text)


def words(text: str, language: str) -> tuple[str, ...]:
    """The same words, whether or not the text was tokenised before."""
    text = closed_up(text, language)
    return tuple(span.of(text) for span in word_spans(text, language))


def joined(parts: Iterable[str], language: str) -> str:
    return closed_up(" ".join(parts), language)
