"""The five roles. Each takes a batch and answers in the same order."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from prephrase.languages import LanguagePair
from prephrase.segment import Segment, Span

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Severity(IntEnum):
    MINOR = 1
    MAJOR = 2
    CRITICAL = 3


class ErrorSpan(NamedTuple):
    """A likely error in a translation's text."""

    span: Span
    severity: Severity
    confidence: float


class Bitext(NamedTuple):
    source: str
    translation: str
    languages: LanguagePair


class CandidateSet(NamedTuple):
    """Translations of one source. In a search, the engine's plain translation comes first."""

    source: str
    translations: tuple[str, ...]
    languages: LanguagePair


class TokenPair(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]


class Alignment(NamedTuple):
    links: list[tuple[int, int]]  # Zero-based (source, target) token indexes.
    weights: "NDArray[np.float32]"  # Source by target, 0 to 1: how strongly two tokens match.


class EditStyle(StrEnum):
    PARAPHRASE = "paraphrase"
    SUBSTITUTE = "substitute"
    RULES = "rules"
    REORDER = "reorder"
    SEQ2SEQ = "seq2seq"


class EditRequest(NamedTuple):
    text: str
    original: str  # What `text` was edited from; a rewrite must still mean this.
    language: str
    span: Span | None = None  # The words to change, or None for any.
    wanted: int = 1  # The most rewrites that will be used.
    protected: tuple[str, ...] = ()  # Must appear unchanged in every rewrite.
    avoid: frozenset[str] = frozenset()  # Versions that were already tried.
    before: str = ""
    after: str = ""


class Engine(Protocol):
    takes_codes: bool  # If not, it is only ever given segments without codes.

    def check(self, languages: LanguagePair) -> None:
        """Raise SetupError if the engine lacks this pair."""

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]: ...


class Estimator(Protocol):
    margin: float  # How far a candidate must lead the plain translation to replace it.

    def score(self, batch: Sequence[CandidateSet]) -> list[list[float]]:
        """Score each translation; higher is better, and scores may depend on the set."""


class Detector(Protocol):
    def detect(self, batch: Sequence[Bitext]) -> list[list[ErrorSpan]]: ...


class Aligner(Protocol):
    def align(self, batch: Sequence[TokenPair]) -> list[Alignment]: ...


class Editor(Protocol):
    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        """Propose whole rewritten texts, the most promising first."""


class Roles(Protocol):
    """The roles as one segment's search sees them. The daemon gathers the calls into batches."""

    languages: LanguagePair
    engine_takes_codes: bool

    async def translate(self, source: Segment, *, candidate: bool) -> Segment:
        """Raise OutOfBudgetError for a candidate that the budget does not cover."""

    async def score(self, candidates: CandidateSet) -> list[float]: ...

    async def margin(self) -> float: ...

    async def detect(self, bitext: Bitext) -> list[ErrorSpan]: ...

    async def align(self, pair: TokenPair) -> Alignment: ...

    async def has_llm_editor(self) -> bool: ...

    async def rewrite(self, style: EditStyle, request: EditRequest) -> list[str]: ...
