import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from running import ECHO, EN_DE, UPPER, line_engine, program_engine, wait_until

from prephrase.errors import InputError, SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Spend
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Code, CodeKind, Segment
from prephrase_proto.home import Address
from prephrase_proto.v1 import prephrase_pb2 as pb
from prephrase_proto.v1.prephrase_pb2_grpc import PrephraseStub


def plain(engine):
    return Options(engine=engine, method="none")


def request(text, engine=UPPER, **options):
    return pb.TranslateRequest(
        segment=pb.Segment(text=text),
        languages=pb.Languages(source="en", target="de"),
        options=pb.Options(engine=engine, **{"method": "none", **options}),
    )


@pytest.fixture
def channel(client):
    with grpc.insecure_channel(f"127.0.0.1:{Address.read().port}") as channel:
        yield channel


@pytest.fixture
def token(client):
    return [("authorization", f"Bearer {Address.read().token}")]


@pytest.mark.parametrize("metadata", [[], [("authorization", "Bearer wrong")]])
def test_calls_need_the_token(channel, metadata):
    stub = PrephraseStub(channel)
    for call in (
        lambda: stub.Translate(request("Hi"), metadata=metadata),
        lambda: stub.Stop(pb.StopRequest(), metadata=metadata),
        lambda: list(stub.TranslateStream(iter([]), metadata=metadata)),
    ):
        with pytest.raises(grpc.RpcError) as refusal:
            call()
        assert refusal.value.code() is grpc.StatusCode.UNAUTHENTICATED


def test_health_needs_no_token(channel):
    stub = health_pb2_grpc.HealthStub(channel)
    for service in ("", "prephrase.v1.Prephrase"):
        reply = stub.Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_it_listens_on_loopback_only(client):
    sockets = psutil.Process(client.status().pid).net_connections()
    hosts = {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}
    assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}


def test_translate_and_preedit(channel, token):
    stub = PrephraseStub(channel)
    result = stub.Translate(request("Hello there"), metadata=token)
    assert (result.translation.text, result.engine_calls) == ("HELLO THERE", 1)
    assert "engine:command|method:none" in result.signature
    edited = stub.PreEdit(request("Hello there"), metadata=token)
    assert (edited.edited_source.text, edited.edited) == ("Hello there", False)
    assert edited.signature != result.signature


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (request("Hi", engine="nonesuch"), grpc.StatusCode.INVALID_ARGUMENT),
        (request("Hi", method="nonesuch"), grpc.StatusCode.INVALID_ARGUMENT),
        (pb.TranslateRequest(), grpc.StatusCode.INVALID_ARGUMENT),
        (request("Hi", engine="command:no-such-program"), grpc.StatusCode.FAILED_PRECONDITION),
        (request("Hi", engine=program_engine("raise SystemExit(3)")), grpc.StatusCode.ABORTED),
        (request("a" * (MAX_SEGMENT_CHARACTERS + 1)), grpc.StatusCode.OUT_OF_RANGE),
    ],
)
def test_status_codes(channel, token, message, code):
    with pytest.raises(grpc.RpcError) as refusal:
        PrephraseStub(channel).Translate(message, metadata=token)
    assert refusal.value.code() is code


def test_the_client_raises_plain_errors(client):
    with pytest.raises(UsageError, match="unknown engine"):
        client.translate(Segment("Hi"), EN_DE, plain("nonesuch"))
    with pytest.raises(SetupError, match="does not translate en to ja"):
        client.translate(Segment("Hi"), LanguagePair("en", "ja"), plain("t5-small"))
    with pytest.raises(InputError, match="inside its text"):
        client.translate(Segment("Hi", (Code(CodeKind.STANDALONE, "1", 9),)), EN_DE, plain(ECHO))


def test_a_deadline_before_the_plain_translation_is_exceeded(client):
    with pytest.raises(TimeoutError):
        client.translate(Segment("Hi"), EN_DE, plain(line_engine("time.sleep(2)")), timeout=0.2)


def test_a_search_with_the_real_models_is_kept_for_the_next_request(client):
    segment = Segment("The committee <b>called off</b> the deal at the eleventh hour.")
    first, second = (client.translate(segment, EN_DE, Options("t5-small")) for _ in range(2))
    assert "<b>" in first.translation.text and first.spend.characters > 0
    assert second == first._replace(cached=True, spend=Spend())


def test_cancelling_a_stream_ends_its_call(client, channel, token):
    slow = request("Hi", engine=line_engine("time.sleep(3) or line"))
    first = pb.TranslateStreamRequest(
        segments=[slow.segment], languages=slow.languages, options=slow.options
    )
    call = PrephraseStub(channel).TranslateStream(iter([first]), metadata=token)
    wait_until(lambda: client.status().active_calls >= 1)
    call.cancel()
    wait_until(lambda: client.status().active_calls == 0)


def test_a_stream_answers_every_segment_once(client):
    segments = [Segment(f"line {number}") for number in range(700)]
    outcomes = sorted(client.translate_all(segments, EN_DE, plain(UPPER)))
    assert [(i, r.translation.text) for i, r in outcomes] == [(n, f"LINE {n}") for n in range(700)]


@pytest.mark.parametrize("fault", ["1 / 0", "''", "'la ' * 99", "'two\\nlines'"])
def test_only_the_segment_that_upsets_the_engine_fails(client, fault):
    engine = line_engine(f"{fault} if 'bad' in line else line")
    segments = [Segment(text) for text in ("one", "two", "bad", "four")]
    outcomes = dict(client.translate_all(segments, EN_DE, plain(engine)))
    assert isinstance(outcomes.pop(2), Failure)
    assert {i: r.translation.text for i, r in outcomes.items()} == {0: "one", 1: "two", 3: "four"}
