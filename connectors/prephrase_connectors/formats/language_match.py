"""Choosing among the languages of a multilingual file."""

from functools import lru_cache

from prephrase.languages import primary_language
from prephrase_connectors.formats.document import tag_of

# CLDR puts en-US 5 from en-GB, and simplified Chinese far from traditional.
_REGIONAL_DISTANCE = 10


@lru_cache(maxsize=1024)
def closest(wanted: str, offered: tuple[str, ...], other_regions: bool = True) -> str | None:
    """The code, as the file writes it, that best serves for a standard tag.

    Without `other_regions`, pt-BR is served by pt but not by pt-PT.
    """
    import langcodes  # Slow to load, and only TMX needs it.

    ranked = []
    for code in offered:
        tag = tag_of(code)
        if tag is None or primary_language(tag) != primary_language(wanted):
            continue
        is_within = f"{tag}-".startswith(f"{wanted}-") or wanted.startswith(f"{tag}-")
        distance = langcodes.tag_distance(wanted, tag)
        if is_within or (other_regions and distance <= _REGIONAL_DISTANCE):
            ranked.append((tag != wanted, distance, code))
    return min(ranked)[2] if ranked else None
