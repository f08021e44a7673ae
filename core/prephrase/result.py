"""What comes back for a segment."""

from typing import NamedTuple

from prephrase.roles import ErrorSpan
from prephrase.segment import Segment


class Spend(NamedTuple):
    """What was sent to the engine just now. Whatever came from the cache is not in it."""

    characters: int = 0
    dollars: float = 0.0  # 0 too when the price is unknown.


class Result(NamedTuple):
    translation: Segment
    baseline: Segment  # The engine's translation of the untouched source.
    edited_source: Segment  # The source itself when no edit won.
    engine_calls: int = 0  # Versions of the segment that were translated.
    errors: tuple[ErrorSpan, ...] = ()  # In `translation.text`.
    baseline_errors: tuple[ErrorSpan, ...] = ()  # In `baseline.text`.
    estimate: float | None = None  # Of `translation`; higher is better. None if never scored.
    baseline_estimate: float | None = None
    missing_terms: tuple[str, ...] = ()  # Source terms whose approved target is absent.
    notes: tuple[str, ...] = ()  # What a reviewer should know, in plain words.
    candidates: tuple[str, ...] = ()  # Every other translation that was weighed.
    signature: str = ""  # "name:value|name:value": the version, engine, models and settings.
    spend: Spend = Spend()
    cached: bool = False

    @property
    def engine(self) -> str:
        return self.signature.partition("|engine:")[2].partition("|")[0]

    @property
    def edited(self) -> bool:
        return self.translation != self.baseline


class Failure(NamedTuple):
    """One segment could not be translated; the rest of its job goes on."""

    message: str
    spend: Spend = Spend()


class Quote(NamedTuple):
    """What a job would send, in characters."""

    engine: str
    cached_segments: int
    plain: int  # For the plain translations that the cache lacks.
    most: int | None  # With all the rewrites that the budget allows; None if there is no budget.
    price: float | None  # US dollars for a million characters; None if unknown.
    left_today: int | None  # Under the daily cap, if there is one.
