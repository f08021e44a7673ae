"""Language codes as files and people write them."""

import re
from functools import lru_cache
from typing import NamedTuple

from prephrase.errors import UsageError

# Tags made of these are standard as they stand, which saves most commands the look-up.
USUAL_LANGUAGES = frozenset(
    "ar bg cs da de el en es et fi fr he hi hr hu id it ja ko lt lv nb nl pl pt ro ru sk sl sv th "
    "tr uk vi zh".split()
)
_USUAL_REGIONS = "AT|AU|BE|BR|CA|CH|CN|CZ|DE|DK|ES|FI|FR|GB|IT|JP|KR|MX|NL|PL|PT|RU|SE|TW|US"
_USUAL_TAG = re.compile(rf"({'|'.join(USUAL_LANGUAGES)})(-({_USUAL_REGIONS}))?")


class LanguagePair(NamedTuple):
    """Two BCP 47 tags in standard form, such as `en-US` and `de`."""

    source: str
    target: str

    @staticmethod
    def parse(source: str, target: str) -> "LanguagePair":
        return LanguagePair(standard_tag(source), standard_tag(target))

    def primary(self) -> "LanguagePair":
        """Drop regions and scripts."""
        return LanguagePair(primary_language(self.source), primary_language(self.target))

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"


@lru_cache(maxsize=256)
def standard_tag(code: str) -> str:
    """Turn `DE_de`, `ger` or `pt_br` into `de-DE`, `de` or `pt-BR`."""
    if _USUAL_TAG.fullmatch(code):
        return code
    import langcodes

    try:
        return langcodes.standardize_tag(code.strip(), macro=True)
    except ValueError:
        raise UsageError(f"{code!r} is not a language code; use one like de or pt-BR") from None


def primary_language(tag: str) -> str:
    return tag.partition("-")[0].lower()


def language_of(stated: str | None, flag: str | None, role: str) -> str:
    """Take the language that a file states, else the flag's; `role` is source or target."""
    code = stated or flag
    if not code:
        option = "--from" if role == "source" else "--to"
        raise UsageError(f"the {role} language is missing; give it with {option}")
    return standard_tag(code)
