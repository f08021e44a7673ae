"""The real DeepL and LibreTranslate clients, and replays of APy's, against a real daemon."""

import http.client
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from prephrase_daemon.http.markup import Markup, Plain


@pytest.fixture
def deepl():
    return pytest.importorskip("deepl")


def deepl_client(deepl, server, path="/deepl/"):
    return deepl.DeepLClient("any", server_url=server.url + path, send_platform_info=False)


def libre_client(server):
    return pytest.importorskip("libretranslatepy").LibreTranslateAPI(f"{server.url}/libretranslate")


@pytest.mark.parametrize("path", ["/deepl/", "/deepl"])
def test_deepl_client_translates_a_list(deepl, server, path):
    results = deepl_client(deepl, server, path).translate_text(
        ["one", "two\nthree", "one"], source_lang="EN", target_lang="PT-BR", context="Counting."
    )
    assert [result.text for result in results] == ["ONE", "TWO\nTHREE", "ONE"]
    assert results[0].detected_source_lang == "EN"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('Open <x id="5"></x> now', 'OPEN <x id="5"></x> NOW'),
        ("Run <x>ls <x>-l</x> here</x> now", "RUN <x>ls <x>-l</x> here</x> NOW"),
        ('Use <i translate="no">Acme</i> now', 'USE <i translate="no">Acme</i> NOW'),
        ("salt and pepper", "SALT &amp; PEPPER"),
        ("one is less than two", "ONE IS &lt; TWO"),
        ("it&#x27;s &quot;a&quot; &amp; b &lt; c", "IT&#x27;S &quot;A&quot; &amp; B &lt; C"),
        ('<a href="?a=1&amp;b">go</a><!-- a & b -->', '<a href="?a=1&amp;b">GO</a><!-- a & b -->'),
    ],
)
def test_deepl_xml_stays_well_formed(deepl, server, source, expected):
    result = deepl_client(deepl, server).translate_text(
        source, source_lang="EN", target_lang="DE", tag_handling="xml", ignore_tags=["x"]
    )
    assert result.text == expected
    etree.fromstring(f"<text>{result.text}</text>")


def test_deepl_client_with_a_real_model(deepl, t5_server):
    client = deepl_client(deepl, t5_server)
    assert [language.code for language in client.get_source_languages()] == ["EN"]
    assert "German" in [language.name for language in client.get_target_languages()]
    result = client.translate_text("The <b>house</b> is big.", target_lang="DE", tag_handling="xml")
    assert result.text == "Das <b>Haus</b> ist groß."


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("hello", {"source_lang": None}, "name the source language"),
        ("hello", {"formality": "more"}, "formality in Prephrase's settings"),
        ("hello", {"glossary": "an-id"}, "glossary in Prephrase's settings"),
        ("crash", {}, "exit status 3"),
    ],
)
def test_deepl_client_is_told_the_cause(deepl, server, text, options, cause):
    options = {"source_lang": "EN", "target_lang": "DE"} | options
    with pytest.raises(deepl.DeepLException, match=cause):
        deepl_client(deepl, server).translate_text(text, **options)


def test_deepl_as_a_form_and_its_newer_language_list(server):
    form = {"text": ["a b", "c d"], "source_lang": "en", "target_lang": "de"}
    reply = server.post("/deepl/v2/translate", data=form).json()
    assert [each["text"] for each in reply["translations"]] == ["A B", "C D"]
    listed = server.get("/deepl/v3/languages?resource=translate_text").json()
    assert "pt-BR" in [each["lang"] for each in listed if each["usable_as_target"]]


def test_libretranslate_client_with_a_real_model(t5_server):
    client = libre_client(t5_server)
    assert client.translate("The <b>house</b> is big.", "en", "de") == "Das <b>Haus</b> ist groß."
    english = next(each for each in client.languages() if each["code"] == "en")
    assert english["name"] == "English"
    assert "de" in english["targets"]


def test_libretranslate_replies_in_the_shape_of_the_request(server):
    assert server.translation("hi [X3X] and %s") == "HI [X3X] & %s"
    assert server.translation(["<p>a and b</p>"], format="html") == ["<p>A &amp; B</p>"]
    assert server.translation([]) == []
    form = {"q": (None, "hi"), "source": (None, "en"), "target": (None, "de")}
    assert server.post("/libretranslate/translate", files=form).json() == {"translatedText": "HI"}


@pytest.mark.parametrize(
    "source",
    [
        "open [X5X]the file[X16X], [X30X].",
        "[X0X]Note:[X8X] go [X20X]up to [X30X][X32X] now",
        "[X0X]hello ([X9X]) there[X20X]",
        "click [X0X][X3X]here[X9X][X13X] now",
    ],
)
def test_weblates_marks_keep_their_spacing(server, source):
    assert server.translation(source) == source.upper()


def test_weblates_marks_with_a_real_model(t5_server):
    assert t5_server.translation("The [X4X]house[X9X] is big.") == "Das [X4X]Haus[X9X] ist groß."


@given(st.lists(st.sampled_from(["<x>", "</x>", "<b>", "[X1X]", "a", " ", "&amp;", "<x/>"])))
def test_a_text_that_is_not_changed_is_written_as_it_came(parts):
    source = "".join(parts)
    for text in (Plain(source), Markup(source, ["x"])):
        assert text.write(text.segment) == source


def test_apy_as_omegat_calls_it_with_a_bare_bar(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    query = "q=a+%3Cb0%3Ebig%3C%2Fb0%3E+dog+%3C+1&markUnknown=no&langpair=en_US|pt_BR&key="
    connection.request("GET", f"/apy/translate?{query}")
    assert json.load(connection.getresponse()) == {
        "responseData": {"translatedText": "A <b0>BIG</b0> DOG < 1"},
        "responseDetails": None,
        "responseStatus": 200,
    }
    connection.close()


def test_apy_with_coded_html(server):
    query = {"q": "<u id='1'>cats</u> and dogs<br id='p2'/>", "langpair": "eng|spa"}
    reply = server.get("/apy/translate", params=query | {"format": "html"}).json()
    assert reply["responseData"]["translatedText"] == "<u id='1'>CATS</u> &amp; DOGS<br id='p2'/>"


def test_apy_failures_travel_inside_a_200(server):
    reply = server.get("/apy/translate", params={"q": "crash", "langpair": "en|de"})
    assert reply.status_code == 200
    assert reply.json()["responseStatus"] == 424
    assert "exit status 3" in reply.json()["responseDetails"]
