"""Whether a rewrite is regular, and keeps what must never change."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from prephrase.guards import english, japanese
from prephrase.roles import EditRequest, EditStyle

CHECKED_LANGUAGES = frozenset({"en", "ja"})

_WORD = regex.compile(r"[^\W\d_]+")
_LITERALS = {
    "address": regex.compile(r"(?:\w+://|www\.|[\w.+-]+@)\S*[\w/]|\b\w+(?:[._/\\]\w{2,})+"),
    "number": regex.compile(r"(?:(?<!\w)[-−+])?\w*\d(?:[.,:/]?\d)*\w*"),
    "symbol": regex.compile(r"[\p{S}%‰§#*@&\[\]{}\\_\n]"),
}
_CAPITALISED = regex.compile(r"(?<!(?:^|[.!?:\n])\W*)\b\p{Lu}\w+|\b\w+\p{Lu}\w*")
_PREAMBLE = regex.compile(r"(?i)\b(?:paraphrase|rewritten|rewrite|sentence|answer|here is)\b")


class _Reading(NamedTuple):
    claims: Counter[tuple[str, str]]  # How often each class of meaning comes.
    content: Counter[str]  # The other words that carry meaning.
    order: list[str]  # Both together, as they come.
    prepositions: list[str]


@lru_cache(maxsize=1024)
def _read(text: str) -> _Reading:
    words = tuple(_WORD.findall(english.expand_contractions(text).lower()))
    reading = _Reading(Counter(), Counter(), [], [])
    position = 0
    while position < len(words):
        word = words[position]
        for length in range(english.LONGEST_PHRASE, 0, -1):
            if classes := english.CLASSES_OF_PHRASE.get(words[position : position + length]):
                reading.claims.update(classes)
                reading.order.extend(name for _, name in classes)
                break
        else:
            if word in english.PREPOSITIONS:
                reading.prepositions.append(word)
            elif word not in english.LIGHT_WORDS:
                reading.content[word] += 1
                reading.order.append(word)
        position += length
    return reading


def _negates(word: str, other: str) -> bool:
    return any(word == prefix + other for prefix in english.NEGATIVE_PREFIXES)


def _irregularity(original: str, edited: str) -> str | None:
    if not edited.strip():
        return "empty"
    if edited.split() == original.split():
        return "unchanged"
    if len(_PREAMBLE.findall(edited)) > len(_PREAMBLE.findall(original)):
        return "leaked instruction"
    questions = [sum(map(text.count, "?？")) for text in (original, edited)]
    if questions[1] < questions[0] or len(edited) > 1.6 * len(original) + 30:
        return "answer"
    return None


def _literals(text: str, language: str) -> dict[str, list[str]]:
    visible = japanese.foreign_parts(text) if language == "ja" else text
    return {kind: pattern.findall(visible) for kind, pattern in _LITERALS.items()}


def _surface_fault(
    original: str,
    edited: str,
    protected: Sequence[str],
    language: str,
    arranged: Callable[[list[str]], list[str]] = list,
) -> str | None:
    """`arranged` is `sorted` where literals may change places."""
    if fault := _irregularity(original, edited):
        return fault
    if any(edited.count(text) != original.count(text) for text in protected):
        return "protected text"
    before, after = _literals(original, language), _literals(edited, language)
    return next((kind for kind in before if arranged(before[kind]) != arranged(after[kind])), None)


def literal_fault(
    original: str, edited: str, protected: Sequence[str] = (), language: str = "en"
) -> str | None:
    """Name what is irregular in an edit, or which literal text it changes. None if all is well."""
    if fault := _surface_fault(original, edited, protected, language):
        return fault
    return japanese.fact_fault(original, edited) if language == "ja" else None


def _inflects(word: str, other: str) -> bool:
    """Whether two words look like forms of one, which differ in number, tense or degree."""
    stem = max(3, min(len(word), len(other)) - 2)
    return word[:stem] == other[:stem]


def _wording_fault(original: str, edited: str) -> str | None:
    before, after = _read(original), _read(edited)
    if lost_or_gained := (before.claims - after.claims) + (after.claims - before.claims):
        return next(iter(lost_or_gained))[0]
    removed = list((before.content - after.content).elements())
    added = list((after.content - before.content).elements())
    names = {name.lower() for name in _CAPITALISED.findall(f"{original}\n{edited}")}
    if names.intersection(removed + added):
        return "name"
    if any(_negates(old, new) or _negates(new, old) for old in removed for new in added):
        return "negation"
    if any(_inflects(old, new) for old in removed for new in added):
        return "grammar"
    if len(removed) > min(2 * len(added), len(added) + 1):
        return "dropped content"
    if len(added) > min(2 * len(removed), len(removed) + 1):
        return "added content"
    changed = {*removed, *added}
    old_order, new_order = ([w for w in text.order if w not in changed] for text in (before, after))
    if old_order != new_order:
        return "word order"
    # A preposition may go with the word that it belongs to, but says too much to change alone.
    return "relation" if not changed and before.prepositions != after.prepositions else None


@lru_cache(maxsize=4096)
def edit_fault(
    original: str, edited: str, protected: Sequence[str] = (), language: str = "en"
) -> str | None:
    """Name the first thing that is wrong with a model's edit, or None."""
    wording_fault = japanese.wording_fault if language == "ja" else _wording_fault
    return literal_fault(original, edited, protected, language) or wording_fault(original, edited)


def _reordering_fault(
    original: str, edited: str, protected: Sequence[str], language: str
) -> str | None:
    """A reordering moves words, and may neither add nor drop a character of them."""
    if fault := _surface_fault(original, edited, protected, language, sorted):
        return fault
    had, has = (sorted("".join(text.split())) for text in (original, edited))
    return None if had == has else "dropped content"


def fault_in(style: EditStyle, request: EditRequest, edited: str) -> str | None:
    """Check an edit as strictly as its maker calls for."""
    # A rule keeps the meaning by design, and may well turn "dont" into a negation.
    checks = {EditStyle.RULES: literal_fault, EditStyle.REORDER: _reordering_fault}
    check = checks.get(style, edit_fault)
    return check(request.original, edited, request.protected, request.language)
