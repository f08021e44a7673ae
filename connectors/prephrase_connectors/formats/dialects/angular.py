"""Angular's names for the `x` elements of its XLIFF 1.2."""

import re

from prephrase.segment import CodeKind

# Start tags that differ are numbered, while their end tags share one name.
_HALF = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")
_PLACEHOLDER = re.compile(r"(?:INTERPOLATION|ICU|PH)(?:_\d+)?")


def half_of_pair(attributes: dict[str, str]) -> tuple[CodeKind, str] | None:
    """Read a name such as START_BOLD_TEXT."""
    found = _HALF.fullmatch(attributes.get("id", ""))
    if found is None:
        return None
    return CodeKind.OPEN if found[1] == "START" else CodeKind.CLOSE, found[2]


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.fullmatch(name) is not None
