"""Faults in a translation that show in any language."""

from collections import Counter

import regex

from prephrase.guards import japanese
from prephrase.languages import LanguagePair
from prephrase.text import tokens

_DIGITS = regex.compile(r"\d+")
_THOUSANDS_SEPARATOR = regex.compile(r"(?<=\d)[.,\s'](?=\d{3}(?!\d))")
# In a heading every word has a capital, so only one after a lower-case word marks a name.
_LITERAL = regex.compile(
    r"(?<=\b\p{Ll}{4,},? (?:\p{Lu}\w+ )?)\p{Lu}\p{Ll}+"
    r"|\b\w+\p{Lu}\w*|[\p{Sc}%°]|(?<=\d )\p{L}{1,3}\b"
)
_NEGATIONS = {
    language: regex.compile(rf"(?i)\b(?:{words})\b")
    for language, words in {
        "en": r"not?|never|none|nothing|nobody|nowhere|neither|without|cannot|\w+n['’]t",
        "de": r"nichts?|kein\w*|nie|niemals|niemand\w*|nirgend\w+|weder|ohne|nein",
        "fr": r"ne|n(?=['’])|non|sans|(?<!\bn(?:e\b|['’])[^.,;]{0,40})(?:pas|aucune?|jamais|rien)",
        "es": r"no|sin|(?<!\bno\b[^.,;]{0,40})(?:nunca|jamás|nadie|nada|ning[uú]n[oa]?|tampoco)",
        "it": r"non?|senza",
        "nl": r"niets?|geen|nooit|niemand|nergens|zonder|nee",
        "pt": r"não|sem|nunca",
        "ro": r"nu|n(?=-)|fără",
    }.items()
}
# The polite and the familiar "you". A document must not swing between them.
_ADDRESS = {
    "de": (
        r"(?<=\w,? )(?:Sie|Ihnen|Ihre?[mnrs]?)\b",
        r"(?i)\b(?:du|dich|dir|deine?[mnrs]?|euch)\b",
    ),
    "es": (r"(?i)\busted(?:es)?\b", r"(?i)\b(?:tú|tus?|te|ti|contigo)\b"),
    "fr": (r"(?i)\b(?:vous|votre|vos|(?!chez|assez|nez)\w+ez)\b", r"(?i)\b(?:tu|toi|te|ta|tes)\b"),
}
_LONGEST_LOOP = 12  # Tokens in the repeated unit.
_LOOP_REPEATS = 5


def _most_repeats(text: str) -> int:
    """How many times in a row any short run of words comes."""
    words = [token for token in tokens(text) if token.isalpha()]
    if len(words) - len(set(words)) < _LOOP_REPEATS - 1:
        return 1
    most = 1
    for period in range(1, _LONGEST_LOOP + 1):
        run = 0
        for earlier, word in zip(words, words[period:], strict=False):
            run = run + 1 if word == earlier else 0
            most = max(most, 1 + run // period)
    return most


def runs_away(source: str, translation: str) -> bool:
    """Whether the engine fell into a loop that the source does not explain."""
    if len(translation) > 12 * len(source) + 200:
        return True
    repeats = _most_repeats(translation)
    return repeats >= _LOOP_REPEATS and repeats > 2 * _most_repeats(source)


def _numbers(text: str) -> Counter[int]:
    return Counter(int(run[:18]) for run in _DIGITS.findall(_THOUSANDS_SEPARATOR.sub("", text)))


def _negations(text: str, language: str) -> int:
    if language == "ja":
        return japanese.negations(text)
    pattern = _NEGATIONS.get(language)
    return len(pattern.findall(text)) if pattern else 0


def _carried_over(source: str, translation: str) -> set[str]:
    """Names, units and symbols that stand unchanged in both."""
    return set(_LITERAL.findall(source)).intersection(tokens(translation))


def _turns_familiar(baseline: str, candidate: str, language: str) -> bool:
    patterns = _ADDRESS.get(language)
    if not patterns:
        return False
    polite, familiar = (
        [bool(regex.search(pattern, text)) for text in (baseline, candidate)]
        for pattern in patterns
    )
    return polite == [True, False] or familiar == [False, True]


def is_untranslated(source: str, translation: str) -> bool:
    """Whether most words are still the source's. Names alone don't count."""
    known = set(tokens(source))
    words = [word for word in tokens(translation) if word.isalpha()]
    copied = [word for word in words if word in known]
    return 2 * len(copied) > len(words) and any(word.islower() for word in copied)


def harms(source: str, baseline: str, candidate: str, languages: LanguagePair) -> bool:
    """Whether a candidate has a hard fault that the plain translation lacks."""
    wanted, plain, offered = _numbers(source), _numbers(baseline), _numbers(candidate)
    if (wanted & plain) - offered or offered - (wanted | plain):
        return True
    if any(literal not in candidate for literal in _carried_over(source, baseline)):
        return True
    if _turns_familiar(baseline, candidate, languages.target):
        return True
    if is_untranslated(source, candidate) and not is_untranslated(source, baseline):
        return True
    expected = _negations(source, languages.source)
    had, has = (_negations(text, languages.target) for text in (baseline, candidate))
    if languages.target in _NEGATIONS and not min(expected, had) <= has <= max(expected, had):
        return True
    if runs_away(source, baseline):
        return runs_away(source, candidate)
    usual = (3.0 if languages.source == "ja" else 1.3) * len(source)
    drops_content = len(candidate) < 0.7 * min(len(baseline), usual) - 5
    pads = len(candidate) > 1.5 * max(len(baseline), len(source)) + 10
    return drops_content or pads or runs_away(source, candidate)
