"""Who is refused, and what bad input gets."""

import socket

import pytest
from running import line_engine, prephrase
from serving import CHEAP, serving

from prephrase.errors import UsageError
from prephrase_daemon.http.access import Access
from prephrase_daemon.http.dialect import MAX_REQUEST_BYTES

ASK = "/MTRestService/TranslateJson?input=hello&srcLangCode=en&trgLangCode=de"
TOKEN = "a-token-for-these-tests"
OLD_SAFARI = "Mozilla/5.0 (Macintosh) AppleWebKit/605.1.15 Version/15.6 Safari/605.1.15"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "page.example:8500"},
        {"Host": "localhost.page.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"User-Agent": OLD_SAFARI},
    ],
)
@pytest.mark.parametrize("path", [ASK, "/apy/listPairs"])
def test_web_pages_are_refused(server, headers, path):
    reply = server.get(path, headers=headers)
    assert reply.status_code == 403
    assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "LOCALHOST:8500"},
        {"Host": "[::1]:8500"},
        {"Referer": "https://weblate.example/"},
        {"Sec-Fetch-Site": "none", "User-Agent": OLD_SAFARI},
        {"User-Agent": "Mozilla/4.0 (compatible; Win32; WinHttp.WinHttpRequest.5)"},
    ],
)
def test_programs_and_the_address_bar_are_served(server, headers):
    assert server.get(ASK, headers=headers).json()["translation"] == "HELLO"


def test_a_token_is_taken_where_each_client_can_put_it(tmp_path):
    with serving(tmp_path, *CHEAP, PREPHRASE_HTTP_TOKEN=TOKEN) as server:
        for wrong in ("", "&tokenCode=0", "&tokenCode=%C3%A9"):
            assert server.get(ASK + wrong).status_code == 403
        assert server.get(f"{ASK}&tokenCode={TOKEN}", headers={"Host": "desk"}).is_success
        assert server.get(f"/apy/listPairs?key={TOKEN}").is_success
        assert server.libre("hello", api_key=TOKEN).is_success
        authorization = {"Authorization": f"DeepL-Auth-Key {TOKEN}"}
        assert server.get("/deepl/v2/languages", headers=authorization).is_success
        assert TOKEN not in server.log.read_text()


def test_another_address_needs_a_token():
    for host in ("0.0.0.0", "::", "", "desk"):
        with pytest.raises(UsageError, match="PREPHRASE_HTTP_TOKEN"):
            Access(host, 0)
    with pytest.raises(UsageError, match="16 or more"):
        Access("localhost", 0, "0")


def test_a_port_in_use_is_named(own_home, server):
    run = prephrase("serve", "--http", server.port, *CHEAP)
    assert run.returncode == 1
    assert f"port {server.port}: another program uses the port" in run.stderr


def test_an_oversized_request_is_refused_before_its_body_comes(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            b"POST /deepl/v2/translate HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Length: 999999999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    chunks = iter([b"q=" + b"a" * MAX_REQUEST_BYTES])
    assert server.post("/libretranslate/translate", content=chunks).status_code == 413


def test_a_long_segment_fits_into_a_url(server):
    reply = server.get(ASK.replace("hello", "%E8%AA%9E" * 5_000))
    assert reply.json()["translation"] == "語" * 5_000


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"q": ', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"q": "\xfc"}', "not in UTF-8"),
        (b'{"source": "en", "target": "de"}', "the field q is missing"),
        (b'{"q": 5}', "must hold text"),
        (b'{"q": "\\ud800"}', "must hold text"),
        (b'{"q": "a", "source": ["en"]}', "must be one text"),
        (b'{"q": "a", "source": "en"}', "target language is missing"),
        (b'{"q": "a", "source": "en", "target": "German!"}', "not a language code"),
        (b'{"source": "en", "target": "de", "q": "%s"}' % (b"a" * 50_001), "50,000 characters"),
        (b'{"source": "en", "target": "de", "q": [%s""]}' % (b'"",' * 1_000), "1,000 texts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_told_its_fault(server, body, cause):
    headers = {"Content-Type": "application/json"}
    reply = server.post("/libretranslate/translate", content=body, headers=headers)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


def test_a_query_in_another_encoding_is_not_garbled(server):
    assert "not in UTF-8" in server.get(ASK.replace("hello", "gr%FCn")).json()


def test_other_paths_and_methods(server):
    assert server.get("/deepl/v2/document").status_code == 404
    assert server.head(ASK).status_code == 405


def test_a_request_cannot_choose_the_engine(server):
    assert server.translation("hello", engine=line_engine("'other'"), method="auto") == "HELLO"


def test_no_text_reaches_the_log(server):
    assert server.libre("confidential crash").status_code == 424
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"GET /apy/translate?q=confidential unescaped words HTTP/1.1\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "confidential" not in server.log.read_text()
