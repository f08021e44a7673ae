"""Replays what OPUS-CAT's plugins and Wordfast send, and reads the replies as the plugins do."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase_daemon.http import trados_tags

MARKERS = {"<": "TAGPAIRSTART", ">": "TAGPAIREND", "#": "PLACEHOLDER"}


def as_trados_sends(text):
    return re.sub("[<>#]", lambda tag: f" {MARKERS[tag[0]]} ", text)


def as_trados_restores(text):
    signs = {marker: sign for sign, marker in MARKERS.items()}
    markers = r"\b(PLACEHOLDER|TAGPAIRSTART ?| ?TAGPAIREND)\b"
    return re.sub(markers, lambda marker: signs[marker[0].strip()], text)


def trados(server, action, body=None, **query):
    return server.request(
        "GET" if body is None else "POST",
        f"/MtRestService/{action}",
        params={"tokenCode": "0", "srcLangCode": "en", "trgLangCode": "de", "modelTag": ""} | query,
        headers={"Content-Type": "application/json", "Host": f"localhost:{server.port}"},
        json=body,
    )


def memoq(server, text, target="ger"):
    return server.get(
        f"/MtRestService/TranslateJson?tokenCode=0&input={text}"
        f"&srcLangCode=eng-GB&trgLangCode={target}&modelTag=%22%22"
    )


@pytest.mark.parametrize(
    "source",
    [
        "Click <Save> now.",
        "<Note:> press #, then <<wait>>.",
        "#",
        "# starts it.",
        "Say <“yes”>!",
        "Half a <pair",
        "",
    ],
)
def test_trados_gets_its_tags_back_with_their_spacing(server, source):
    reply = trados(server, "TranslateJson", input=as_trados_sends(source)).json()
    assert reply["translation"] == reply["Translation"]
    assert as_trados_restores(reply["translation"]) == source.upper()


def test_trados_is_never_given_two_tags_in_each_others_place(server):
    reply = trados(server, "TranslateJson", input=as_trados_sends("go # backwards to # now"))
    assert as_trados_restores(reply.json()["translation"]).split() == [
        *("now", "to", "backwards", "#", "go")
    ]


@given(st.text("ab .é<>#", max_size=20))
def test_markers_survive_reading_and_writing(text):
    written = trados_tags.write(trados_tags.read(as_trados_sends(text)))
    assert as_trados_restores(written).replace(" ", "") == text.replace(" ", "")


def test_trados_settings_dialog(t5_server):
    assert "en-de" in trados(t5_server, "ListSupportedLanguagePairs").json()
    assert trados(t5_server, "GetLanguagePairModelTags").json() == []
    assert "ready" in trados(t5_server, "CheckModelStatus").json()
    assert "cannot" in trados(t5_server, "CheckModelStatus", trgLangCode="ja").json()


def test_trados_with_a_real_model(t5_server):
    reply = trados(t5_server, "TranslateJson", input=as_trados_sends("The <house> is big."))
    assert as_trados_restores(reply.json()["translation"]) == "Das <Haus> ist groß."


def test_fine_tuning_and_bad_batches_are_refused(server):
    assert trados(server, "Customize", {"Input": []}).status_code == 400
    assert trados(server, "PreOrderBatch", [1]).json() == "Prephrase: the body must hold text"


def test_memoq_gets_words_and_links_to_place_its_tags(t5_server):
    reply = memoq(t5_server, "Today+I+have+read+the+book.").json()
    source, target = reply["SegmentedSourceSentence"], reply["SegmentedTranslation"]
    assert "".join(source).replace("▁", " ") == "Today I have read the book."
    assert "".join(target).replace("▁", " ") == reply["translation"]
    links = reply["SegmentedAlignmentSourceToTarget"]
    assert target[links[str(source.index("▁book"))][0]] == "▁Buch"
    assert links[str(len(source))] == [len(target)]


def test_memoq_gets_an_alignment_even_for_nothing(server):
    assert memoq(server, "").json()["SegmentedAlignmentSourceToTarget"]


def test_memoq_cannot_take_an_error_for_a_translation(t5_server):
    reply = memoq(t5_server, "Hello", target="nnb")
    assert reply.status_code == 400
    assert isinstance(reply.json(), str)
    assert "to nb" in reply.json()


QUERY = "input=caf%C3%A9%20%7B1%7D%20now&srcLangCode=en&trgLangCode=de"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        pytest.param("POST", f"TranslatePost?tokenCode=0&{QUERY}&modelTag=", "", id="pro"),
        pytest.param("GET", f"TranslateJson?tokenCode=&{QUERY}", "", id="classic"),
        pytest.param("POST", "TranslateJson", f"tokenCode=&{QUERY}&modelTag=", id="server"),
    ],
)
def test_wordfast(server, method, path, body):
    reply = server.request(method, f"/MTRestService/{path}", content=body, headers=FORM)
    assert '"translation": "CAFÉ {1} NOW"' in reply.text
