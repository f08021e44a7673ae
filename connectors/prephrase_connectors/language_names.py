"""Languages as people type them: by code, by name, or by their country's code."""

from prephrase.errors import UsageError
from prephrase.languages import USUAL_LANGUAGES, primary_language, standard_tag


def language_names(*languages: str) -> dict[str, str]:
    """The code for each language's name, in lower case, in English and in the given languages."""
    from babel import Locale, localedata

    locales = [Locale(code) for code in (*languages, "en") if localedata.exists(code)]
    return {
        name.lower(): code
        for locale in locales
        for code, name in locale.languages.items()
        if code.isalpha()
    }


def typed_language(text: str) -> str:
    """A code as it is, or the code for an English name. An engine may guess at any other."""
    text = text.strip()
    primary = primary_language(text.replace("_", "-"))
    if not text or primary in USUAL_LANGUAGES:  # The tables are slow to load.
        return text
    import langcodes

    if langcodes.tag_is_valid(primary):
        return text
    if code := language_names().get(text.lower()):
        return standard_tag(code)
    advice = "use one like de or pt-BR"
    if len(text) == 2 and langcodes.tag_is_valid(f"und-{text}"):
        advice = f"did you mean {langcodes.get(f'und-{text}').maximize().language}?"
    raise UsageError(f"{text!r} is not a language code; {advice}")
