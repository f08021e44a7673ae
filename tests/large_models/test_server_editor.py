"""The editor on an OpenAI-compatible server: a loopback fake, through the real SDK."""

import argparse
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from models import contracts
from running import UPPER, prephrase, read_rows

from prephrase.errors import SetupError, UsageError
from prephrase.options import Options
from prephrase.roles import EditRequest, EditStyle
from prephrase.segment import Span
from prephrase_connectors.settings import Settings
from prephrase_models.registry import Models

pytest.importorskip("openai")

TEXT = "Our customers pay an additional fee."
REQUEST = EditRequest(TEXT, TEXT, "en", Span(21, 31))


class Chat(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.headers["Authorization"], body))
        asked = json.loads(body["messages"][-1]["content"])
        [field] = body["response_format"]["json_schema"]["schema"]["required"]
        words = asked.get("marked") or asked["text"]
        content = self.server.reply or json.dumps({field: words.replace("additional", "extra")})
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        status = 400 if self.server.unknown & body.keys() else self.server.status
        data = json.dumps({"choices": [choice]}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.calls, server.reply, server.unknown, server.status = [], "", set(), 200
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def models():
    return Models()


def editor_at(models, **options):
    chosen = Options(models={"editor": "server"}, editor_options={"model": "m", **options})
    return models.editor(EditStyle.PARAPHRASE, chosen)


def test_it_rewrites_with_thinking_off(models, server):
    editor = editor_at(models, url=server.url)
    contracts.check_editor(editor)
    assert editor.rewrite([REQUEST]) == [["Our customers pay an extra fee."]]
    assert server.calls[0][1]["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_server_that_refuses_the_switches_is_asked_without(models, server):
    server.unknown = {"reasoning_effort", "chat_template_kwargs"}
    assert editor_at(models, url=server.url).rewrite([REQUEST]) != [[]]


@pytest.mark.parametrize(
    "reply",
    [
        "Sure!",
        "[]",
        '{"replacement": 5}',
        '{"replacement": "optional"}',
        '{"replacement": "\\ud800"}',
    ],
)
def test_an_irregular_or_unfaithful_answer_is_dropped(models, server, reply):
    server.reply = reply
    assert editor_at(models, url=server.url).rewrite([REQUEST]) == [[]]


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_server_that_never_answers_is_an_error(models, server, status):
    server.status = status
    with pytest.raises(SetupError, match=f"editor's server .*{status}"):
        editor_at(models, url=server.url).rewrite([REQUEST])


def test_no_server_is_assumed_and_no_other_key_is_sent(models, server, monkeypatch):
    monkeypatch.setenv("PREPHRASE_MODELS_EDITOR", "server")
    monkeypatch.setenv("PREPHRASE_EDITOR_MODEL", "m")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-editor")
    with pytest.raises(UsageError, match="url and model"):
        models.editor(EditStyle.PARAPHRASE, Settings(argparse.Namespace()).options())
    monkeypatch.setenv("PREPHRASE_EDITOR_URL", server.url)
    models.editor(EditStyle.PARAPHRASE, Settings(argparse.Namespace()).options()).rewrite([REQUEST])
    assert {key for key, _ in server.calls} == {"Bearer none"}


def test_a_job_uses_the_server_with_the_commands_key(client, server, tmp_path, monkeypatch):
    variables = {"MODELS_EDITOR": "server", "EDITOR_URL": server.url, "EDITOR_MODEL": "m"}
    for name, value in {**variables, "EDITOR_KEY": "sesame"}.items():
        monkeypatch.setenv(f"PREPHRASE_{name}", value)
    (tmp_path / "a.txt").write_text(f"{TEXT}\n")
    flags = ["--from", "en", "--to", "de", "--engine", UPPER, "--method", "untargeted"]
    run = prephrase("translate", tmp_path / "a.txt", *flags, "--report", tmp_path / "r.jsonl")
    assert run.returncode == 0, run.stderr
    assert read_rows(tmp_path / "r.jsonl")[0]["engine_calls"] == 2
    assert {key for key, _ in server.calls} == {"Bearer sesame"}
