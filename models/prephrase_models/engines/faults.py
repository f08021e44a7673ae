"""What an engine's failure means: whether to try again, and whether it may have cost money."""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

from prephrase.errors import (
    EngineError,
    PrephraseError,
    SetupError,
    SuspectSegmentError,
    UnsentError,
)

QUOTA_SPENT = 456  # DeepL's status; adapters give it for their own service's way of saying so.
REST_SECONDS = 15  # For which an engine that is down is left alone.

_ATTEMPTS_TO_CONNECT = 4
_ATTEMPTS_IN_AN_OUTAGE = 6
_ATTEMPTS_IF_THROTTLED = 8  # The pauses add up to over a minute, which most rate limits count by.

# Four HTTP libraries lie under the SDKs, and each has its own classes for these.
_NEVER_CONNECTED = re.compile(r"ConnectionRefused|gaierror|NewConnection|Connect(Error|Timeout)")
_UNTRUSTED = re.compile(r"SSLCertVerification")
_TIMED_OUT = re.compile(r"Timeout")


# Set around a call to an engine, by a caller whose clients may leave meanwhile.
is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


class AbandonedError(UnsentError):
    """Nobody waits for the answer any more."""


class HungError(SuspectSegmentError):
    """A program ran past its time limit."""


def check_wanted() -> None:
    if not is_wanted.get()():
        raise AbandonedError("the job was cancelled")


class Refusal(NamedTuple):
    status: int
    message: str = ""  # Searched for the cause, and never shown.
    retry_after: str | None = None


class BusyError(UnsentError):
    """Worth trying again."""

    def __init__(self, message: str, attempts: int, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.attempts = attempts
        self.retry_after = int(retry_after) if retry_after and retry_after.isdecimal() else 0


def _causes(error: BaseException | None) -> Iterator[str]:
    while error:
        yield type(error).__name__
        error = error.__cause__ or error.__context__ or getattr(error, "inner_exception", None)


def explain(name: str, error: Exception, refusal: Refusal | None) -> PrephraseError:
    if refusal and refusal.status >= 300:
        return _refused(name, refusal)
    causes = " ".join(_causes(error))
    if _UNTRUSTED.search(causes):
        return SetupError(f"the certificate of the server for {name} is not trusted")
    if _NEVER_CONNECTED.search(causes):
        return BusyError(
            f"{name} cannot be reached; check the network and its url", _ATTEMPTS_TO_CONNECT
        )
    # The text may have been translated and billed, so it is not sent again.
    if _TIMED_OUT.search(causes):
        return EngineError(f"{name} gave no answer in time")
    return EngineError(f"{name} gave a broken answer ({type(error).__name__})")


def _refused(name: str, refusal: Refusal) -> PrephraseError:
    status, message = refusal.status, refusal.message.lower()
    if status in (401, 403) or (status == 400 and "api key" in message):
        return SetupError(f"{name} refused the key (HTTP {status})")
    if status in (402, QUOTA_SPENT):
        return UnsentError(f"the quota at {name} is spent")
    if status == 429:
        return BusyError(
            f"{name} keeps refusing requests as too many",
            _ATTEMPTS_IF_THROTTLED,
            refusal.retry_after,
        )
    if status == 504:  # The service behind the gateway may have finished, and billed.
        return EngineError(f"{name} gave no answer in time")
    if status == 408 or status >= 500:
        return BusyError(
            f"{name} is out of order (HTTP {status})", _ATTEMPTS_IN_AN_OUTAGE, refusal.retry_after
        )
    if status in (400, 404, 422):
        if re.search(r"glossary|terminolog|category", message):
            return SetupError(f"{name} has no such glossary or model for this language pair")
        if re.search(r"lang|is not supported|not available as", message):
            return SetupError(f"{name} does not translate this language pair")
    if status in (400, 413, 414, 422):
        return SuspectSegmentError(f"{name} refused the request (HTTP {status})")
    return SetupError(f"{name} answered HTTP {status}; check its url and options")
