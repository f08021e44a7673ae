"""Faults in a translation that show in any language."""

from collections import Counter

import regex

from prephrase.text import tokens

_DIGITS = regex.compile(r"\d+")
_THOUSANDS_SEPARATOR = regex.compile(r"(?<=\d)[.,\s'](?=\d{3}(?!\d))")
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


def harms(source: str, baseline: str, candidate: str) -> bool:
    """Whether a candidate has a hard fault that the plain translation lacks."""
    wanted, plain, offered = _numbers(source), _numbers(baseline), _numbers(candidate)
    loses_a_number = (wanted & plain) - offered
    invents_a_number = offered - (wanted | plain)
    return bool(loses_a_number or invents_a_number) or runs_away(source, candidate)
