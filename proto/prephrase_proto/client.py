"""A typed client for the daemon. `prephrase_proto.launch.connect` makes one."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import grpc

from prephrase.errors import DaemonError, InputError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Quote, Result
from prephrase.roles import CandidateSet, ErrorSpan, TokenPair
from prephrase.segment import Segment
from prephrase_proto import convert
from prephrase_proto.home import Address, home
from prephrase_proto.v1 import prephrase_pb2 as pb
from prephrase_proto.v1.prephrase_pb2_grpc import PrephraseStub

_DEFAULTS = Options()
_ITEMS_A_MESSAGE = 64
_ITEMS_A_CALL = 256
_ERROR_OF_STATUS = {status: error for error, status in convert.STATUS_OF_ERROR.items()}


class Judgement(NamedTuple):
    estimate: float
    errors: tuple[ErrorSpan, ...]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        code, details = error.code(), error.details() or ""
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            raise TimeoutError("the daemon did not answer in time") from None
        # gRPC itself uses these two codes too, with details that mean nothing to a user.
        if code is grpc.StatusCode.UNAVAILABLE and not details.startswith("the daemon is busy"):
            raise DaemonError(f"the daemon has stopped; see {home() / 'daemon.log'}") from None
        if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
            limit = convert.MAX_MESSAGE_BYTES >> 20
            raise InputError(f"the request is over the limit of {limit} MiB") from None
        raise _ERROR_OF_STATUS.get(code, DaemonError)(details) from None


class Client:
    """Raises the errors of `prephrase.errors`, and TimeoutError. Safe to share between threads."""

    def __init__(self, address: Address) -> None:
        # A proxy from the environment must never see the token or the text.
        options = [*convert.MESSAGE_LIMITS, ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(f"127.0.0.1:{address.port}", options)
        self._stub = PrephraseStub(self._channel)  # type: ignore[no-untyped-call]
        self._metadata = (("authorization", f"Bearer {address.token}"),)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def translate(
        self,
        segment: Segment,
        languages: LanguagePair,
        options: Options = _DEFAULTS,
        timeout: float | None = None,
    ) -> Result:
        """Translate one segment ahead of any file, with the best result found in `timeout`."""
        request = pb.TranslateRequest(
            segment=convert.segment_message(segment),
            languages=convert.languages_message(languages),
            options=convert.options_message(options),
        )
        with _plain_errors():
            return convert.result_from(self._stub.Translate(request, timeout, self._metadata))

    def translate_all(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options = _DEFAULTS
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Yield each segment's index and outcome as it finishes."""

        def requests() -> Iterator[pb.TranslateStreamRequest]:
            yield pb.TranslateStreamRequest(
                languages=convert.languages_message(languages),
                options=convert.options_message(options),
            )
            for start in range(0, len(segments), _ITEMS_A_MESSAGE):
                chunk = segments[start : start + _ITEMS_A_MESSAGE]
                yield pb.TranslateStreamRequest(segments=map(convert.segment_message, chunk))

        call = self._stub.TranslateStream(requests(), metadata=self._metadata)
        try:
            with _plain_errors():
                for response in call:
                    for outcome in response.outcomes:
                        yield outcome.index, convert.outcome_from(outcome)
        finally:
            call.cancel()

    def quote(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options = _DEFAULTS
    ) -> Iterator[Quote]:
        """Yield what the segments would cost, a part of them at a time. Nothing is translated."""
        for start in range(0, len(segments), _ITEMS_A_CALL):
            request = pb.QuoteRequest(
                segments=map(convert.segment_message, segments[start : start + _ITEMS_A_CALL]),
                languages=convert.languages_message(languages),
                options=convert.options_message(options),
            )
            with _plain_errors():
                yield convert.quote_from(self._stub.Quote(request, metadata=self._metadata))

    def _overlapped(self, method: Any, requests: Iterable[Any]) -> Iterator[Any]:
        """Keep a second call waiting, so that no core is idle while the first one ends."""
        calls: deque[grpc.Future[Any]] = deque()
        try:
            with _plain_errors():
                for request in requests:
                    calls.append(method.future(request, metadata=self._metadata))
                    if len(calls) > 1:
                        yield calls.popleft().result()
                while calls:
                    yield calls.popleft().result()
        finally:
            for call in calls:
                call.cancel()

    def score(
        self, sets: Sequence[CandidateSet], options: Options = _DEFAULTS
    ) -> Iterator[Judgement | Failure]:
        """Yield a judgement for each translation of each set, in order."""

        def request(start: int) -> pb.ScoreRequest:
            request = pb.ScoreRequest(options=convert.options_message(options))
            for source, translations, languages in sets[start : start + _ITEMS_A_MESSAGE]:
                request.sets.add(
                    source=source,
                    translations=translations,
                    languages=convert.languages_message(languages),
                )
            return request

        requests = map(request, range(0, len(sets), _ITEMS_A_MESSAGE))
        for response in self._overlapped(self._stub.Score, requests):
            for found in response.judgements:
                errors = convert.errors_from(found.errors)
                yield Failure(found.failure) if found.failure else Judgement(found.estimate, errors)

    def align(
        self, pairs: Sequence[TokenPair], options: Options = _DEFAULTS
    ) -> Iterator[list[tuple[int, int]] | Failure]:
        """Yield each pair's links, in order."""

        def request(start: int) -> pb.AlignRequest:
            request = pb.AlignRequest(options=convert.options_message(options))
            for source, target in pairs[start : start + _ITEMS_A_CALL]:
                request.pairs.add(source=source, target=target)
            return request

        requests = map(request, range(0, len(pairs), _ITEMS_A_CALL))
        for response in self._overlapped(self._stub.Align, requests):
            for found in response.alignments:
                links = [(link.source, link.target) for link in found.links]
                yield Failure(found.failure) if found.failure else links

    def status(self, timeout: float | None = None) -> pb.StatusResponse:
        with _plain_errors():
            status: pb.StatusResponse = self._stub.Status(
                pb.StatusRequest(), timeout, self._metadata
            )
            return status

    def stop(self) -> None:
        """Have the daemon finish its running calls and exit."""
        with _plain_errors():
            self._stub.Stop(pb.StopRequest(), metadata=self._metadata)
