"""The gRPC edge: the token, status codes, and conversion to and from core types."""

import asyncio
import hmac
import math
import os
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, nullcontext
from typing import Any, TypeAlias

import grpc
import psutil

from prephrase.concurrency import each
from prephrase.errors import InputError, PrephraseError
from prephrase.result import Result
from prephrase.roles import Bitext, CandidateSet, TokenPair
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Segment
from prephrase_daemon.activity import Activity, Gate, OverloadError
from prephrase_daemon.jobs import Job
from prephrase_daemon.quotes import quote
from prephrase_daemon.roles import ModelRoles
from prephrase_daemon.runs import describe_fault
from prephrase_daemon.workshop import Workshop
from prephrase_proto import convert
from prephrase_proto.home import build_version
from prephrase_proto.v1 import prephrase_pb2 as pb

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_SHARE_OF_DEADLINE = 0.9  # The rest is for sending the answer.
_MAX_CANDIDATES = 1_000
_MOST_CALLS = 512  # For single segments, and as many again for everything else.
_STATUS_OF_ERROR = {**convert.STATUS_OF_ERROR, OverloadError: grpc.StatusCode.UNAVAILABLE}


def _check_length(*lengths: int) -> None:
    if max(lengths) > MAX_SEGMENT_CHARACTERS:
        raise InputError(f"a text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters")


def _own_failure(error: Exception) -> str:
    """The message for one item, unless the error would befall every other item too."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, PrephraseError):
        raise error
    return describe_fault(error)


class GrpcService:
    def __init__(self, workshop: Workshop, activity: Activity, token: str) -> None:
        self._workshop, self._activity = workshop, activity
        self._authorization = f"Bearer {token}".encode()
        self._version = build_version()
        self._urgent, self._bulk = Gate(activity, _MOST_CALLS), Gate(activity, _MOST_CALLS)
        self._quoters = ThreadPoolExecutor(2)  # Opening a job must never queue behind quotes.
        workshop.background.activity = activity

    @asynccontextmanager
    async def _call(
        self, context: Context, gate: Callable[[], AbstractContextManager[None]]
    ) -> AsyncIterator[None]:
        offered = dict(iter(context.invocation_metadata() or ())).get("authorization", "")
        if not hmac.compare_digest(str(offered).encode(), self._authorization):
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong")
        try:
            self._activity.touch()
            with gate():
                yield
        except PrephraseError as error:
            codes = (code for kind, code in _STATUS_OF_ERROR.items() if isinstance(error, kind))
            await context.abort(next(codes, grpc.StatusCode.INTERNAL), str(error))
        except Exception as error:
            await context.abort(grpc.StatusCode.INTERNAL, describe_fault(error))

    async def _translate(self, request: pb.TranslateRequest, context: Context) -> Result:
        remaining = context.time_remaining()
        deadline = None if remaining is None else time.monotonic() + remaining * _SHARE_OF_DEADLINE
        options = convert.options_from(request.options)
        languages = convert.languages_from(request.languages)
        job = await Job.open(self._workshop, options, languages, urgent=True)
        return await job.translate(convert.segment_from(request.segment), deadline)

    async def Translate(self, request: pb.TranslateRequest, context: Context) -> pb.Result:
        async with self._call(context, self._urgent):
            return convert.result_message(await self._translate(request, context))

    async def PreEdit(self, request: pb.TranslateRequest, context: Context) -> pb.PreEditResponse:
        async with self._call(context, self._urgent):
            request.options.preedit = True
            result = await self._translate(request, context)
            return pb.PreEditResponse(
                edited_source=convert.segment_message(result.edited_source),
                edited=result.edited,
                signature=result.signature,
            )

    async def TranslateStream(
        self, requests: AsyncIterator[pb.TranslateStreamRequest], context: Context
    ) -> None:
        async with self._call(context, self._bulk):
            first = await anext(requests, None)
            if first is None:
                return

            async def segments() -> AsyncIterator[Segment]:
                request: pb.TranslateStreamRequest | None = first
                while request is not None:
                    for segment in request.segments:
                        yield convert.segment_from(segment)
                    request = await anext(requests, None)

            options = convert.options_from(first.options)
            languages = convert.languages_from(first.languages)
            job = await Job.open(self._workshop, options, languages, urgent=False)
            async with aclosing(job.translate_all(segments())) as finished:
                async for outcomes in finished:
                    messages = [convert.outcome_message(*outcome) for outcome in outcomes]
                    await context.write(pb.TranslateStreamResponse(outcomes=messages))

    async def Quote(self, request: pb.QuoteRequest, context: Context) -> pb.QuoteResponse:
        async with self._call(context, self._bulk):
            options = convert.options_from(request.options)
            languages = convert.languages_from(request.languages)
            segments = [convert.segment_from(segment) for segment in request.segments]
            found = await asyncio.get_running_loop().run_in_executor(
                self._quoters, quote, self._workshop, options, languages, segments
            )
            return pb.QuoteResponse(**found._asdict())

    async def Score(self, request: pb.ScoreRequest, context: Context) -> pb.ScoreResponse:
        async with self._call(context, self._bulk):
            roles = ModelRoles(self._workshop, convert.options_from(request.options), urgent=False)

            async def judge_one(bitext: Bitext, estimate: float) -> pb.Judgement:
                try:
                    spans = await roles.detect(bitext)
                except Exception as error:
                    return pb.Judgement(estimate=math.nan, failure=_own_failure(error))
                return pb.Judgement(estimate=estimate, errors=convert.error_messages(spans))

            async def judge(item: CandidateSet) -> list[pb.Judgement]:
                try:
                    estimates = await roles.score(item)
                except Exception as error:
                    failed = pb.Judgement(estimate=math.nan, failure=_own_failure(error))
                    return [failed] * len(item.translations)
                return await each(
                    judge_one(Bitext(item.source, text, item.languages), estimate)
                    for text, estimate in zip(item.translations, estimates, strict=True)
                )

            sets = []
            for item in request.sets:
                _check_length(len(item.source), *map(len, item.translations))
                if len(item.translations) > _MAX_CANDIDATES:
                    raise InputError(f"a source has over {_MAX_CANDIDATES:,} translations")
                if item.translations:
                    languages = convert.languages_from(item.languages)
                    sets.append(CandidateSet(item.source, tuple(item.translations), languages))
            judged = await each(map(judge, sets))
            return pb.ScoreResponse(judgements=[one for several in judged for one in several])

    async def Align(self, request: pb.AlignRequest, context: Context) -> pb.AlignResponse:
        async with self._call(context, self._bulk):
            roles = ModelRoles(self._workshop, convert.options_from(request.options), urgent=False)

            async def align(pair: pb.TokenPair) -> pb.Alignment:
                try:
                    found = await roles.align(TokenPair(tuple(pair.source), tuple(pair.target)))
                except Exception as error:
                    return pb.Alignment(failure=_own_failure(error))
                return pb.Alignment(links=[pb.Link(source=s, target=t) for s, t in found.links])

            for pair in request.pairs:
                _check_length(len(" ".join(pair.source)), len(" ".join(pair.target)))
            return pb.AlignResponse(alignments=await each(map(align, request.pairs)))

    async def Status(self, request: pb.StatusRequest, context: Context) -> pb.StatusResponse:
        async with self._call(context, nullcontext):
            models = self._workshop.models
            sent_today = await asyncio.to_thread(self._workshop.ledger.sent_today)
            background = self._workshop.background
            preparing = list(models.store.preparing.values())
            return pb.StatusResponse(
                version=self._version,
                pid=os.getpid(),
                memory_bytes=psutil.Process().memory_info().rss,
                active_calls=self._activity.calls - background.holds_daemon,
                background_segments=background.size,
                sent_today=sent_today,
                loaded_models=models.loaded,
                preparing=[pb.Preparation(**step._asdict()) for step in preparing],
            )

    async def Stop(self, request: pb.StopRequest, context: Context) -> pb.StopResponse:
        async with self._call(context, nullcontext):
            self._activity.stopping.set()
            return pb.StopResponse()
