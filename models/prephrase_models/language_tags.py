"""Language tags, as models and clients are told them."""


def language_name(tag: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(tag, sep="-").english_name or tag
    except (UnknownLocaleError, ValueError):
        return tag


def usual_tag(tag: str) -> str:
    """`de` and `de-DE` become one, so that they share their replies."""
    from langcodes import Language

    return str(Language.get(tag).maximize().simplify_script())
