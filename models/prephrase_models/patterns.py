"""The inputs of a translator that uses pre-ordering: section 5 of Zhu et al. (2023)."""

from collections.abc import Mapping, Sequence

from prephrase.words import UNSPACED_LANGUAGES, words

ORIGINAL, PREORDER, CONCAT = "original", "preorder", "concat"
REORDERING_TAG = "[ori2pre] "

# For each training pattern: its test patterns, and the tag that each of them starts with.
TAGS: Mapping[str, Mapping[str, str]] = {
    ORIGINAL: {ORIGINAL: ""},
    PREORDER: {PREORDER: ""},
    CONCAT: {CONCAT: ""},
    "source-tag": {ORIGINAL: "[ori] ", PREORDER: "[pre] "},
    "source-to-target-tag": {
        ORIGINAL: "[ori2tgt] ",
        PREORDER: "[pre2tgt] ",
        CONCAT: "[concat2tgt] ",
    },
}


def spaced(text: str, language: str) -> str:
    return " ".join(words(text, language) if language in UNSPACED_LANGUAGES else text.split())


def model_input(pattern: str, test_pattern: str, source: str, reordered: Sequence[str]) -> str:
    """`source` comes from `spaced`."""
    moved = " ".join(reordered)
    text = {ORIGINAL: source, PREORDER: moved, CONCAT: f"{source} && {moved}"}[test_pattern]
    return TAGS[pattern][test_pattern] + text


def training_pairs(
    pattern: str, source: str, reordered: Sequence[str], target: str
) -> list[tuple[str, str]]:
    pairs = [(model_input(pattern, each, source, reordered), target) for each in TAGS[pattern]]
    if pattern == "source-to-target-tag":
        pairs.append((REORDERING_TAG + source, " ".join(reordered)))
    return pairs
