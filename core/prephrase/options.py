"""What a job asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from prephrase.errors import UsageError

METHODS = ("auto", "targeted", "untargeted", "word-sub", "seq2seq", "preorder", "none")
RETRIEVALS = ("bm25", "vectors")
DEFAULT_ITERATIONS = 5
MAX_ITERATIONS = 50
PAID_BUDGET = 1.5
PAID_DAILY_CAP = 500_000
DEFAULT_CACHE_MEGABYTES = 500


class Term(NamedTuple):
    """A glossary entry. A do-not-translate name has itself as its only target."""

    source: str
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Options:
    engine: str = ""  # Empty for the catalogue's best open model for the pair.
    method: str = "auto"
    profile: str = "lite"
    iterations: int = DEFAULT_ITERATIONS
    budget: float | None = None  # Characters sent, as a multiple of plain translation's.
    models: Mapping[str, str] = field(default_factory=dict)  # Role to hub id or folder.
    engine_options: Mapping[str, str] = field(default_factory=dict, repr=False)
    glossary: tuple[Term, ...] = field(default=(), repr=False)
    daily_cap: int | None = None  # Characters a day to one engine; None for its default.
    cache: bool = True  # If not, the job neither reads nor writes the cache.
    cache_megabytes: int | None = None  # None leaves the cache's size limit as it is.
    preedit: bool = False  # The edited source is the product, for another tool to translate.
    editor_options: Mapping[str, str] = field(default_factory=dict, repr=False)  # Of a server.
    memory: str = ""  # The folder of a translation memory's index.
    gpu_megabytes: int | None = None  # What models may take of each GPU; None for most of it.

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f"unknown method {self.method!r}; use one of {', '.join(METHODS)}")
        if not 0 <= self.iterations <= MAX_ITERATIONS:
            raise UsageError(f"iterations must be from 0 to {MAX_ITERATIONS}")
        if self.budget is not None and not self.budget >= 1:
            raise UsageError("the budget must be 1 or more; 1 is the cost of plain translation")
        if self.daily_cap is not None and not 0 <= self.daily_cap < 2**63:
            raise UsageError("the daily cap must be a number of characters, 0 or more")
        if self.cache_megabytes is not None and not 1 <= self.cache_megabytes < 2**32:
            raise UsageError("the cache's size limit must be 1 megabyte or more")
        if self.gpu_megabytes is not None and not 0 <= self.gpu_megabytes < 2**32:
            raise UsageError("gpu_megabytes must be 0 or more")
