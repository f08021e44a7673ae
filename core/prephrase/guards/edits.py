"""Whether a rewrite is regular, and keeps what must never change."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import regex

from prephrase.guards import english

CHECKED_LANGUAGES = frozenset({"en"})

_WORD = regex.compile(r"[^\W\d_]+")
_LITERALS = {
    "address": regex.compile(r"(?:\w+://|www\.|[\w.+-]+@)\S*[\w/]|\b\w+(?:[._/\\]\w{2,})+"),
    "number": regex.compile(r"(?:(?<!\w)[-−+])?\w*\d(?:[.,:/]?\d)*\w*"),
    "symbol": regex.compile(r"[\p{S}%‰§#*@&\[\]{}\\_\n]"),
}
_CAPITALISED = regex.compile(r"(?<!(?:^|[.!?:\n])\W*)\b\p{Lu}\w+|\b\w+\p{Lu}\w*")
_PREAMBLE = regex.compile(r"(?i)\b(?:paraphrase|rewritten|rewrite|sentence|answer|here is)\b")


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(english.expand_contractions(text).lower()))


@lru_cache(maxsize=4096)
def _claims(text: str) -> tuple[Counter[tuple[str, str]], tuple[str, ...]]:
    """Count the meaning classes in a text, and list its other content words."""
    words = words_of(text)
    claims: Counter[tuple[str, str]] = Counter()
    content = []
    position = 0
    while position < len(words):
        for length in range(english.LONGEST_PHRASE, 0, -1):
            if classes := english.CLASSES_OF_PHRASE.get(words[position : position + length]):
                claims.update(classes)
                break
        else:
            if words[position] not in english.LIGHT_WORDS:
                content.append(words[position])
        position += length
    return claims, tuple(content)


def changed_words(original: str, edited: str) -> tuple[list[str], list[str]]:
    """The content words that an edit removes, and those that it adds."""
    before, after = Counter(_claims(original)[1]), Counter(_claims(edited)[1])
    return list((before - after).elements()), list((after - before).elements())


def _negates(word: str, other: str) -> bool:
    return any(word == prefix + other for prefix in english.NEGATIVE_PREFIXES)


def _irregularity(original: str, edited: str) -> str | None:
    if not edited.strip():
        return "empty"
    if edited.split() == original.split():
        return "unchanged"
    if len(_PREAMBLE.findall(edited)) > len(_PREAMBLE.findall(original)):
        return "leaked instruction"
    if edited.count("?") < original.count("?") or len(edited) > 1.6 * len(original) + 30:
        return "answer"
    return None


@lru_cache(maxsize=16384)
def edit_fault(original: str, edited: str, protected: Sequence[str] = ()) -> str | None:
    """Name the first thing that is wrong with an edit, or None."""
    if fault := _irregularity(original, edited):
        return fault
    if any(edited.count(text) != original.count(text) for text in protected):
        return "protected text"
    for kind, pattern in _LITERALS.items():
        if pattern.findall(edited) != pattern.findall(original):
            return kind
    before, after = _claims(original)[0], _claims(edited)[0]
    for kind, _ in (before - after) + (after - before):
        return kind
    removed, added = changed_words(original, edited)
    names = {name.lower() for name in _CAPITALISED.findall(f"{original}\n{edited}")}
    if names.intersection(removed + added):
        return "name"
    if any(_negates(old, new) or _negates(new, old) for old in removed for new in added):
        return "negation"
    if len(removed) > 2 * len(added):
        return "dropped content"
    if len(added) > 2 * len(removed):
        return "added content"
    return None
