"""What every MT service shares: limits, retries, language codes and errors."""

import json
import logging
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import urlsplit

import tenacity

from prephrase.errors import EngineError, SetupError, SuspectSegmentError, UnsentError, UsageError
from prephrase.languages import LanguagePair, primary_language, standard_tag
from prephrase.segment import Segment, Span
from prephrase.services import SERVICES, Field, variable_for
from prephrase.text import sentence_spans, splice
from prephrase_models.engines.faults import (
    REST_SECONDS,
    AbandonedError,
    BusyError,
    Refusal,
    check_wanted,
    explain,
)
from prephrase_models.engines.markup import from_markup, to_markup
from prephrase_models.installing import install_command
from prephrase_models.memory import Memory, example_characters

T = TypeVar("T")

TRADITIONAL_CHINESE = ("zh-Hant", "zh-TW", "zh-HK", "zh-MO")

_BACK_OFF = tenacity.wait_exponential(0.5, max=30) + tenacity.wait_random(0, 0.25)
_LONGEST_PAUSE = 60
_FAILURES_BEFORE_A_REST = 3
_CONTEXT_CHARACTERS = 3_000
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can carry it, but no file can.
_FORMALITIES = (None, "formal", "informal")
# At their debug levels, which the environment can switch on, these log the text and the key.
_LOGGERS = ("azure", "botocore", "deepl", "google", "httpcore", "httpx", "openai", "urllib3")


class Request(NamedTuple):
    texts: list[str]
    source: str  # In the service's own language codes.
    target: str
    markup: bool
    context: str


def number(options: Mapping[str, str], name: str) -> float | None:
    try:
        value = float(options[name]) if name in options else None
        if value is None or 0 <= value < math.inf:
            return value
    except ValueError:
        pass
    raise UsageError(f"the engine's {name} must be a number, 0 or more")


def _host_of(url: str) -> str | None:
    """None unless the address is sound, and has no place where a key could hide."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = not (parts.query or "@" in parts.netloc or parts.port == 0)
        if is_plain and parts.scheme in ("http", "https"):
            return parts.hostname
    return None


def _size(text: str) -> int:
    """At least the bytes that a text takes in a request."""
    return len(json.dumps(text))


def _is_last(state: tenacity.RetryCallState) -> bool:
    error = state.outcome and state.outcome.exception()
    return not isinstance(error, BusyError) or state.attempt_number >= error.attempts


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, BusyError) else 0
    return max(min(asked, _LONGEST_PAUSE), _BACK_OFF(state))


class ServiceEngine:
    """An adapter states its limits, and writes `connect`, `send`, `refusal` and `languages`."""

    name: ClassVar[str]
    takes_codes = True
    most_texts: ClassVar[int]  # In one request.
    most_bytes: ClassVar[int]
    default_timeout: ClassVar[float] = 30
    # The service's codes where they are not the bare language: by whole tag, then by language.
    codes: ClassVar[Mapping[str, str]] = {}
    target_codes: ClassVar[Mapping[str, str]] = {}
    memory: Memory | None = None  # Only a language model is given one.
    bills_examples = False  # Known before the memory is loaded.

    def __init__(self, options: Mapping[str, str]) -> None:
        """Checks the options, but needs no key and opens no connection."""
        self.options = options
        self.timeout = number(options, "timeout") or self.default_timeout
        self.formality = options.get("formality")
        if self.formality not in _FORMALITIES:
            raise UsageError(f"the formality for {self.name} must be formal or informal")
        self.url = options.get("url", "").rstrip("/")
        host = _host_of(self.url)
        if self.url and not host:
            raise UsageError(
                f"the url for {self.name} must be like https://host:port/path, with no key in it"
            )
        self.is_local = host in ("localhost", "127.0.0.1", "::1")
        self._client: Any = None
        self._lock = threading.Lock()
        self._failures = 0
        self._rest = (0.0, "")  # Until when, and why.

    def connect(self) -> Any:
        """Import the SDK and make its client, with its own retries off."""
        raise NotImplementedError

    def send(self, client: Any, request: Request) -> Sequence[str]:
        raise NotImplementedError

    def refusal(self, error: Exception) -> Refusal | None:
        """The service's answer in an SDK's exception, or None if it gave none."""
        raise NotImplementedError

    def languages(self, client: Any) -> list[tuple[str, str]] | None:
        """The pairs in the service's own codes, or None if it cannot say."""
        return None

    def needs(self, field: Field) -> bool:
        return field.required

    def list_price(self) -> float | None:
        return SERVICES[self.name].price

    def wire_pair(self, languages: LanguagePair) -> LanguagePair:
        def code(tag: str, codes: Mapping[str, str]) -> str:
            language, *rest = tag.split("-")
            known = (tag, *(f"{language}-{part}" for part in rest), language)
            return next((codes[name] for name in known if name in codes), primary_language(tag))

        targets = {**self.codes, **self.target_codes}
        return LanguagePair(code(languages.source, self.codes), code(languages.target, targets))

    def check(self, languages: LanguagePair) -> None:
        """Only the service knows its pairs, and it refuses a wrong one for free."""
        self._connected()

    def pairs(self) -> list[LanguagePair] | None:
        found = self._call(self.languages, retry=False)
        if found is None:
            return None
        tags = {}
        for code in {code for pair in found for code in pair}:
            with suppress(UsageError):
                tags[code] = standard_tag(code)
        pairs = (LanguagePair(tags[a], tags[b]) for a, b in found if a in tags and b in tags)
        return [pair for pair in dict.fromkeys(pairs) if pair.source != pair.target]

    def _connected(self) -> Any:
        with self._lock:
            if self._client is None:
                self._check_fields()
                try:
                    self._client = self.connect()
                except ImportError:
                    install = install_command(self.name)
                    raise SetupError(f"{self.name} needs its SDK; run: {install}") from None
                except ValueError:
                    raise UsageError(f"an option for {self.name} is not valid") from None
                for name in _LOGGERS:
                    logging.getLogger(name).setLevel(logging.CRITICAL)
            return self._client

    def _check_fields(self) -> None:
        for field in SERVICES[self.name].fields:
            value, variable = self.options.get(field.name, ""), variable_for(self.name, field.name)
            if self.needs(field) and not value:
                raise SetupError(
                    f"{self.name} needs its {field.name}; set {variable}, or run: prephrase setup"
                )
            if field.secret and not all("!" <= character <= "~" for character in value):
                raise SetupError(f"the {field.name} for {self.name} holds a stray character")

    def _call(self, call: Callable[[Any], T], *, retry: bool = True) -> T:
        client = self._connected()

        def attempt() -> T:
            check_wanted()  # Or a throttled request would be bought long after its job had ended.
            try:
                return call(client)
            except EngineError:
                raise
            except Exception as error:
                # Never the SDK's own words, which may quote the text or the key.
                raise explain(self.name, error, self.refusal(error)) from None

        until, cause = self._rest
        if time.monotonic() < until:
            raise UnsentError(cause)
        retrying = tenacity.Retrying(stop=_is_last, wait=_pause, reraise=True)
        try:
            answer = retrying(attempt) if retry else attempt()
        except EngineError as error:
            # Without a rest, each batch of a file would wait out a dead service by itself.
            self._failures += not isinstance(error, SuspectSegmentError | AbandonedError)
            if self._failures >= _FAILURES_BEFORE_A_REST:
                self._rest = (time.monotonic() + REST_SECONDS, str(error))
            raise
        self._failures = 0
        return answer

    def billed(self, source: Segment) -> int:
        length = len(to_markup(source) if source.codes else source.text)
        return length + example_characters(length) * self.bills_examples

    def requests(self, batch: Sequence[Segment]) -> Iterator[slice]:
        """Cut a batch into runs that fit one request. Markup and plain text never share one."""
        start = size = 0
        for index, source in enumerate(batch):
            length = _size(to_markup(source) if source.codes else source.text)
            is_full = size + length > self.most_bytes or index - start == self.most_texts
            if index > start and (is_full or bool(source.codes) != bool(batch[start].codes)):
                yield slice(start, index)
                start, size = index, 0
            size += length
        if batch:
            yield slice(start, len(batch))

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        return [
            reply for run in self.requests(batch) for reply in self._request(batch[run], languages)
        ]

    def _request(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        markup = bool(batch[0].codes)
        texts = [to_markup(source) if markup else source.text for source in batch]
        if _size(texts[0]) > self.most_bytes:
            return [self._in_halves(batch[0].text, languages)]
        passage = dict.fromkeys(text for s in batch for text in (s.before, s.after) if text)
        context = "\n".join(passage)[:_CONTEXT_CHARACTERS]
        request = Request(texts, *self.wire_pair(languages), markup, context)
        answers = self._call(lambda client: self.send(client, request))
        if len(answers) != len(texts) or not all(isinstance(answer, str) for answer in answers):
            raise EngineError(f"{self.name} did not answer with one translation for each text")
        pairs = zip(("" if _HALF_A_CHARACTER.search(a) else a for a in answers), batch, strict=True)
        return [from_markup(text, source) if markup else Segment(text) for text, source in pairs]

    def _in_halves(self, text: str, languages: LanguagePair) -> Segment:
        """Cut a text that is too long near its middle: between sentences, or else words."""
        middle = len(text) // 2
        starts = [span.start for span in sentence_spans(text, languages.primary().source)[1:]]
        cut = min(starts, key=lambda at: abs(at - middle), default=0)
        cut = cut or text.rfind(" ", 1, middle) + 1 or middle
        halves = [Span(0, len(text[:cut].rstrip())), Span(cut, len(text))]
        replies = self.translate([Segment(half.of(text)) for half in halves], languages)
        if not all(reply.text.strip() for reply in replies):
            return Segment("")
        return Segment(splice(text, [(h, r.text) for h, r in zip(halves, replies, strict=True)]))
