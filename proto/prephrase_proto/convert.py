"""Between protocol messages and core types."""

from collections.abc import Iterable

import grpc

from prephrase import errors
from prephrase.languages import LanguagePair
from prephrase.options import Options, Term
from prephrase.result import Failure, Quote, Result, Spend
from prephrase.roles import ErrorSpan, Severity
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase_proto.v1 import prephrase_pb2 as pb

MAX_MESSAGE_BYTES = 64 * 2**20
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]

STATUS_OF_ERROR: dict[type[errors.PrephraseError], grpc.StatusCode] = {
    errors.UsageError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.InputError: grpc.StatusCode.OUT_OF_RANGE,
    errors.SetupError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.EngineError: grpc.StatusCode.ABORTED,
    errors.OutOfBudgetError: grpc.StatusCode.RESOURCE_EXHAUSTED,
}


def segment_message(segment: Segment) -> pb.Segment:
    return pb.Segment(
        text=segment.text,
        codes=[
            pb.Code(kind=pb.Code.Kind.ValueType(kind), id=id, offset=offset)
            for kind, id, offset in segment.codes
        ],
        before=segment.before,
        after=segment.after,
        max_length=segment.max_length,
    )


def segment_from(message: pb.Segment) -> Segment:
    try:
        codes = tuple(Code(CodeKind(code.kind), code.id, code.offset) for code in message.codes)
    except ValueError:
        raise errors.UsageError("every inline code needs a kind") from None
    max_length = message.max_length if message.HasField("max_length") else None
    return Segment(message.text, codes, message.before, message.after, max_length)


def languages_message(languages: LanguagePair) -> pb.Languages:
    return pb.Languages(source=languages.source, target=languages.target)


def languages_from(message: pb.Languages) -> LanguagePair:
    if not (message.source and message.target):
        raise errors.UsageError(
            f"the {'target' if message.source else 'source'} language is missing"
        )
    return LanguagePair.parse(message.source, message.target)


def options_message(options: Options) -> pb.Options:
    return pb.Options(
        engine=options.engine,
        method=options.method,
        profile=options.profile,
        iterations=options.iterations,
        budget=options.budget,
        models=options.models,
        engine_options=options.engine_options,
        glossary=[pb.Term(source=term.source, targets=term.targets) for term in options.glossary],
        daily_cap=options.daily_cap,
        no_cache=not options.cache,
        cache_megabytes=options.cache_megabytes,
        preedit=options.preedit,
        editor_options=options.editor_options,
        memory=options.memory,
        gpu_megabytes=options.gpu_megabytes,
    )


def options_from(message: pb.Options) -> Options:
    return Options(
        engine=message.engine,
        method=message.method or Options.method,
        profile=message.profile or Options.profile,
        iterations=message.iterations if message.HasField("iterations") else Options.iterations,
        budget=message.budget if message.HasField("budget") else None,
        models=dict(message.models),
        engine_options=dict(message.engine_options),
        glossary=tuple(Term(term.source, tuple(term.targets)) for term in message.glossary),
        daily_cap=message.daily_cap if message.HasField("daily_cap") else None,
        cache=not message.no_cache,
        cache_megabytes=message.cache_megabytes if message.HasField("cache_megabytes") else None,
        preedit=message.preedit,
        editor_options=dict(message.editor_options),
        memory=message.memory,
        gpu_megabytes=message.gpu_megabytes if message.HasField("gpu_megabytes") else None,
    )


def error_messages(spans: Iterable[ErrorSpan]) -> list[pb.ErrorSpan]:
    return [
        pb.ErrorSpan(
            start=start,
            end=end,
            severity=pb.ErrorSpan.Severity.ValueType(severity),
            confidence=confidence,
        )
        for (start, end), severity, confidence in spans
    ]


def errors_from(messages: Iterable[pb.ErrorSpan]) -> tuple[ErrorSpan, ...]:
    return tuple(
        ErrorSpan(Span(error.start, error.end), Severity(error.severity), error.confidence)
        for error in messages
    )


def result_message(result: Result) -> pb.Result:
    return pb.Result(
        translation=segment_message(result.translation),
        baseline=segment_message(result.baseline),
        edited_source=segment_message(result.edited_source),
        engine_calls=result.engine_calls,
        errors=error_messages(result.errors),
        baseline_errors=error_messages(result.baseline_errors),
        estimate=result.estimate,
        baseline_estimate=result.baseline_estimate,
        missing_terms=result.missing_terms,
        notes=result.notes,
        candidates=result.candidates,
        signature=result.signature,
        spend=pb.Spend(**result.spend._asdict()),
        cached=result.cached,
    )


def result_from(message: pb.Result) -> Result:
    return Result(
        segment_from(message.translation),
        segment_from(message.baseline),
        segment_from(message.edited_source),
        message.engine_calls,
        errors_from(message.errors),
        errors_from(message.baseline_errors),
        message.estimate if message.HasField("estimate") else None,
        message.baseline_estimate if message.HasField("baseline_estimate") else None,
        tuple(message.missing_terms),
        tuple(message.notes),
        tuple(message.candidates),
        message.signature,
        Spend(message.spend.characters, message.spend.dollars),
        message.cached,
    )


def outcome_message(index: int, outcome: Result | Failure) -> pb.Outcome:
    if isinstance(outcome, Failure):
        spend = pb.Spend(**outcome.spend._asdict())
        return pb.Outcome(index=index, failure=outcome.message, failure_spend=spend)
    return pb.Outcome(index=index, result=result_message(outcome))


def outcome_from(message: pb.Outcome) -> Result | Failure:
    if message.HasField("result"):
        return result_from(message.result)
    spend = message.failure_spend
    return Failure(message.failure, Spend(spend.characters, spend.dollars))


def quote_from(message: pb.QuoteResponse) -> Quote:
    return Quote(
        message.engine,
        message.cached_segments,
        message.plain,
        message.most if message.HasField("most") else None,
        message.price if message.HasField("price") else None,
        message.left_today if message.HasField("left_today") else None,
    )
