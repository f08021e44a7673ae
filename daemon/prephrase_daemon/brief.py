"""A job's options with every default resolved, and the names that its work is cached under."""

import math
from dataclasses import fields, replace
from functools import lru_cache

from prephrase.languages import LanguagePair
from prephrase.options import PAID_BUDGET, PAID_DAILY_CAP, Options, Term
from prephrase.segment import Segment
from prephrase.terms import Glossary
from prephrase_daemon.cache import digest
from prephrase_daemon.ledger import Account
from prephrase_models.engines import choose_engine
from prephrase_models.store import fingerprint
from prephrase_proto.home import build_version

# These hold keys, change no finished result, or are digested in another form.
_UNSIGNED = {
    "engine",
    "engine_options",
    "daily_cap",
    "cache",
    "cache_megabytes",
    "models",
    "editor_options",
    "gpu_megabytes",
    "glossary",
}


@lru_cache(maxsize=8)
def _glossary(terms: tuple[Term, ...]) -> tuple[Glossary, str]:
    """A CAT tool sends the same large glossary with every segment."""
    return Glossary(terms), digest(terms).hex()


class Brief:
    """Making one reads files, but loads no model and calls no engine."""

    def __init__(self, options: Options, languages: LanguagePair) -> None:
        self.languages = languages
        self.choice = choice = choose_engine(options, languages)
        budget, cap = options.budget, None if choice.runs_here else options.daily_cap
        if choice.paid:
            budget, cap = budget or PAID_BUDGET, PAID_DAILY_CAP if cap is None else cap
        self.options = replace(
            options, budget=None if budget == math.inf else budget, daily_cap=cap
        )
        self.glossary, glossary_digest = _glossary(options.glossary)
        self.signature = self._sign(glossary_digest)
        self._results = digest(self.signature, languages.primary(), choice.pair)
        # An upgrade may change how the built-in engines decode, and their replies cost nothing.
        self._replies = digest(choice.identity, choice.pair, choice.runs_here and build_version())

    def _sign(self, glossary_digest: str) -> str:
        options = self.options
        rest = [repr(getattr(options, f.name)) for f in fields(options) if f.name not in _UNSIGNED]
        parts = {
            "prephrase": build_version(),
            "engine": self.choice.label,
            "method": options.method,
            "profile": options.profile,
            "iterations": options.iterations,
            "budget": options.budget or "none",
            "details": digest(
                self.choice.identity, fingerprint(options), glossary_digest, rest
            ).hex()[:12],
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def result_key(self, segment: Segment) -> bytes:
        """Neighbours are left out, since a CAT tool asks without them."""
        return digest(self._results.hex(), segment.text, segment.codes, segment.max_length)

    def reply_key(self, source: Segment) -> bytes:
        return digest(self._replies.hex(), source.text, source.codes)

    def account(self, *, pooled: bool) -> Account:
        options = self.options
        budget = None if options.method == "none" else options.budget
        own_credit = math.inf if pooled else 0.0
        return Account(self.choice.label, options.daily_cap, budget, self._results, own_credit)


def numbered(segment: Segment) -> tuple[Segment, dict[str, str]]:
    """Number the codes, as each tool has its own ids, and say how to name them again."""
    ids = dict.fromkeys(code.id for code in segment.codes)
    names = {str(number): name for number, name in enumerate(ids, start=1)}
    return renamed(segment, {name: number for number, name in names.items()}), names


def renamed(segment: Segment, names: dict[str, str]) -> Segment:
    if not segment.codes:
        return segment
    return segment._replace(codes=tuple(code._replace(id=names[code.id]) for code in segment.codes))
