"""One contract for every service, each through its real SDK."""

import logging
import socket
import sys
import traceback
from importlib import import_module

import pytest
from fake_services import FAKES, KEY, fake_service
from hypothesis import given
from hypothesis import strategies as st
from running import EN_DE

from prephrase.errors import (
    EngineError,
    PrephraseError,
    SetupError,
    SuspectSegmentError,
    UnsentError,
    UsageError,
)
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Code, CodeKind, Segment
from prephrase_models.engines import choose_engine, pairs_of
from prephrase_models.engines.markup import from_markup, to_markup

SECRET = Segment("The merger is confidential")
TAGGED = Segment.from_parts(
    [
        "Press ",
        Code(CodeKind.OPEN, "b"),
        "a < b & c",
        Code(CodeKind.CLOSE, "b"),
        Code(CodeKind.STANDALONE, "br"),
        " now",
    ]
)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": taken.append}))
    return taken


@pytest.fixture(params=FAKES)
def server(request):
    with fake_service(request.param) as server:
        yield server


def only(*names):
    return pytest.mark.parametrize("server", names, indirect=True)


def engine_for(server, **options):
    options = Options(engine=server.name, engine_options=server.options | options)
    return choose_engine(options, EN_DE).open(None)


def failure(engine, languages=EN_DE, batch=(SECRET,)):
    with pytest.raises(PrephraseError) as caught:
        engine.translate(batch, languages)
    shown = "".join(traceback.format_exception(caught.value))
    assert KEY not in shown and "merger" not in shown
    return caught.value


def test_a_batch_is_cut_to_the_limits_and_answered_in_order(server):
    count = 3 if server.name in ("amazon", "openai") else 300
    batch = [Segment(f"größe {n} <b> & 日本 " + "語" * (n * 2 + 1)) for n in range(count)]
    replies = engine_for(server).translate(batch, EN_DE)
    assert replies == [Segment(server.translate(source.text)) for source in batch]
    assert len(server.calls) <= max(count // 4, 3)


def test_a_text_over_the_limit_is_cut_between_sentences(server):
    text = "\n".join(["Это довольно длинное предложение. А это ещё одно."] * 900)
    assert engine_for(server).translate([Segment(text)], EN_DE) == [Segment(text.upper())]
    assert all(sent.endswith(".") for sent in server.billed)


@only("deepl", "google", "azure", "openai")
def test_tags_go_as_markup_and_plain_text_as_plain_text(server):
    replies = engine_for(server).translate([TAGGED, Segment("x < y")], EN_DE)
    assert replies == [TAGGED._replace(text=TAGGED.text.upper()), Segment("X < Y")]
    marked, plain = (repr(call.body).lower() for call in server.calls)
    mode = "'xml'" if server.name == "deepl" else "html"
    assert mode in marked and mode not in plain


def test_throttling_and_outages_are_waited_out(server, pauses):
    server.faults = ["throttle", "outage", "throttle"]
    assert engine_for(server).translate([Segment("hi")], EN_DE) == [Segment("HI")]
    assert len(server.calls) == 4 and pauses == sorted(pauses) and len(pauses) == 3


@only("azure", "libretranslate", "openai")
def test_the_pause_that_a_service_asks_for_is_kept(server, pauses):
    server.faults, server.retry_after = ["throttle"], "17"
    engine_for(server).translate([Segment("hi")], EN_DE)
    assert pauses == [17]


def test_a_rate_limit_is_waited_out_for_a_whole_minute(server, pauses):
    server.lasting_fault = "throttle"
    assert isinstance(failure(engine_for(server)), UnsentError) and 60 < sum(pauses) < 70


def test_a_service_that_stays_down_is_soon_left_alone(server):
    server.lasting_fault = "outage"
    engine = engine_for(server)
    for _ in range(10):
        error = failure(engine)
        assert isinstance(error, UnsentError) and "HTTP 503" in str(error)
    assert len(server.calls) == 3 * 6


@only("deepl", "google", "azure", "amazon", "openai")
def test_a_spent_quota_is_not_retried(server):
    server.lasting_fault = "quota"
    error = failure(engine_for(server))
    assert isinstance(error, UnsentError) and "quota" in str(error) and len(server.calls) == 1


def test_a_bad_key_is_named_and_not_retried(server):
    error = failure(engine_for(server, key="wrong"))
    assert isinstance(error, SetupError) and "refused the key" in str(error)
    assert len(server.calls) == 1


@only("deepl", "google", "azure", "amazon", "libretranslate")
def test_an_unknown_pair_is_named(server):
    error = failure(engine_for(server), LanguagePair("en", "ja"))
    assert isinstance(error, SetupError) and "language pair" in str(error)


def test_a_refused_text_is_blamed(server):
    assert type(failure(engine_for(server), batch=[Segment("indigestible")])) is SuspectSegmentError


@pytest.mark.parametrize("fault", ["hang", "drop", "short", "garbage"])
def test_a_request_that_may_have_been_billed_is_never_sent_again(server, fault):
    server.faults = [fault]
    error = failure(engine_for(server, timeout="0.3" if fault == "hang" else "30"))
    assert type(error) is EngineError and len(server.calls) == 1
    assert ("in time" in str(error)) == (fault == "hang")


def test_an_empty_reply_is_left_for_the_search_to_refuse(server):
    server.faults = ["empty"]
    assert engine_for(server).translate([SECRET], EN_DE) == [Segment("")]


def test_a_closed_port_is_retried(server, pauses):
    engine = engine_for(server)
    server.shutdown()
    server.server_close()
    error = failure(engine)
    assert isinstance(error, UnsentError) and "cannot be reached" in str(error) and pauses


def test_no_log_holds_the_text_or_the_key(server, caplog):
    caplog.set_level(logging.DEBUG)
    server.faults = ["outage"]
    engine_for(server).translate([SECRET], EN_DE)
    assert KEY not in caplog.text and "merger" not in caplog.text.lower()


def test_language_pairs(server):
    pairs = pairs_of(Options(engine=server.name, engine_options=server.options))
    assert pairs is None if server.name == "openai" else (EN_DE in pairs and len(pairs) == 6)


@pytest.mark.parametrize(
    ("server", "options", "expected"),
    [
        ("deepl", {"formality": "formal", "glossary": "g1"}, ["prefer_more", "g1", "Before"]),
        ("azure", {"category": "c1", "region": "westeurope"}, ["c1", "westeurope"]),
        ("amazon", {"formality": "informal", "glossary": "g1"}, ["INFORMAL", "['g1']"]),
        ("openai", {"formality": "informal"}, ["informal", "Before\\nAfter", "German (Germany)"]),
    ],
    indirect=["server"],
)
def test_options_and_context_are_passed_on(server, options, expected):
    engine_for(server, **options).translate([Segment("hi", (), "Before", "After")], EN_DE)
    assert [part for part in expected if part not in repr(server.calls[0])] == []


@only("google")
def test_google_advanced_uses_the_glossary(server, monkeypatch):
    from google.auth import api_key

    engine = engine_for(server, credentials="no-such-file.json", glossary="terms")
    assert "service account" in str(failure(engine))
    account = api_key.Credentials(KEY)  # A real service account would sign in at Google.
    account.project_id = "p1"
    loader = "google.oauth2.service_account.Credentials.from_service_account_file"
    monkeypatch.setattr(loader, lambda _: account)
    server.faults = ["throttle"]
    assert engine.translate([TAGGED], EN_DE) == [TAGGED._replace(text=TAGGED.text.upper())]
    glossary = server.calls[0].body["glossaryConfig"]["glossary"]
    assert glossary == "projects/p1/locations/us-central1/glossaries/terms"
    assert EN_DE in engine.pairs()


@only("openai")
def test_a_chat_models_habits(server):
    engine = engine_for(server)
    server.faults, server.translate = ["temperature"], lambda _: "<think>\nhm</think>\nHallo"
    assert engine.translate([Segment("Hello")], EN_DE) == [Segment("Hallo")]
    server.finish_reason = "length"
    assert engine.translate([Segment("Hello")], EN_DE) == [Segment("")]
    assert ["temperature" in call.body for call in server.calls] == [True, False, False]


@only("libretranslate", "openai", "azure")
def test_a_server_on_this_computer_is_never_reached_through_a_proxy(server, monkeypatch):
    with fake_service("libretranslate") as proxy:
        monkeypatch.setenv("http_proxy", proxy.options["url"])
        monkeypatch.setenv("no_proxy", "")
        engine_for(server).translate([SECRET], EN_DE)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("server", "module"),
    [
        ("deepl", "deepl"),
        ("google", "google.auth.api_key"),
        ("azure", "azure.ai.translation.text"),
        ("amazon", "boto3"),
        ("openai", "openai"),
    ],
    indirect=["server"],
)
def test_a_missing_sdk_says_what_to_install(server, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert "pip install " in str(failure(engine_for(server)))


@only("deepl")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": ""}, "PREPHRASE_DEEPL_KEY"),
        ({"key": f"{KEY}\nmore"}, "stray character"),
        ({"url": "127.0.0.1"}, "url"),
        ({"url": f"http://me:{KEY}@127.0.0.1"}, "no key in it"),
        ({"url": "http://[127.0.0.1"}, "url"),
        ({"formality": "rude"}, "formal or informal"),
        ({"price": "cheap"}, "price"),
        ({"timeout": "nan"}, "timeout"),
    ],
)
def test_a_bad_option_is_named(server, options, cause):
    with pytest.raises((UsageError, SetupError), match=cause) as caught:
        engine_for(server, **options).check(EN_DE)
    assert KEY not in str(caught.value) and not server.calls


@pytest.mark.parametrize(
    ("name", "languages", "codes"),
    [
        ("deepl", ("en-GB", "de-AT"), ("en", "de")),
        ("deepl", ("pt-BR", "en"), ("pt", "en-US")),
        ("deepl", ("zh-TW", "en-AU"), ("zh", "en-GB")),
        ("deepl", ("no", "zh-Hant-HK"), ("nb", "zh-Hant")),
        ("google", ("nb-NO", "zh-Hans-HK"), ("no", "zh-CN")),
        ("azure", ("zh-TW", "sr-Latn-RS"), ("zh-Hant", "sr-Latn")),
        ("amazon", ("en-US", "fr-CA"), ("en", "fr-CA")),
        ("openai", ("en-US", "de"), ("en", "de-DE")),
    ],
)
def test_language_codes(name, languages, codes):
    adapter = import_module(f"prephrase_models.engines.{name}").Adapter({})
    assert adapter.wire_pair(LanguagePair(*languages)) == codes


def test_only_a_server_that_takes_a_key_counts_as_paid():
    def is_paid(name, **options):
        return choose_engine(Options(engine=name, engine_options=options), EN_DE).paid

    own = {"url": "http://127.0.0.1:1"}
    assert is_paid("deepl") and is_paid("openai") and is_paid("openai", **own, key="k")
    assert not is_paid("libretranslate", **own) and not is_paid("deepl", price="0")
    assert is_paid("deepl", key="free:fx") and not is_paid("t5-small")


_words = st.text(st.sampled_from("ab <>&;\"'/#1=\né") | st.characters(), max_size=8)


@given(st.lists(_words | st.sampled_from(['<span id="0">', "&amp;"]), min_size=4, max_size=4))
def test_any_text_survives_markup(texts):
    codes = [Code(CodeKind.OPEN, "7"), Code(CodeKind.PLACEHOLDER, "x"), Code(CodeKind.CLOSE, "7")]
    parts = [texts[0], *(part for pair in zip(codes, texts[1:], strict=True) for part in pair)]
    source = Segment.from_parts(parts)
    assert from_markup(to_markup(source), source) == source


def test_markup_that_an_engine_bent_is_still_read():
    bent = "<SPAN ID='0'>a &#39;b</SPAN><img id=1></img><span id=\"9\">c</span></span>"
    assert from_markup(bent, TAGGED) == Segment.from_parts(
        [TAGGED.codes[0], "a 'b", *TAGGED.codes[1:], "c"]
    )
