"""Loopback stand-ins for the MT services. Each follows its published request and error formats,
and "translates" by putting the text between tags into capitals."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar, NamedTuple

KEY = "sesame-0123456789"
CODES = ("en", "de", "fr")


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict
    texts: list


class Service(BaseHTTPRequestHandler):
    """Subclasses give `errors`, `read`, `reply` and `languages`."""

    key_header, key_form = "authorization", "{}"
    most_texts = most_bytes = 10**9

    def log_message(self, *_):
        pass

    def has_key(self, body):
        return self.headers.get(self.key_header) == self.key_form.format(KEY)

    def asks_for_languages(self):
        return self.command == "GET"

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(ConnectionError):
            self.respond(raw, json.loads(raw) if self.command == "POST" else {})

    do_GET = do_POST

    def respond(self, raw, body):
        server = self.server
        if self.asks_for_languages():
            return self.send(200, self.languages())
        texts, target = self.read(body)
        server.calls.append(
            Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body, texts)
        )
        fault = server.faults.pop(0) if server.faults else server.lasting_fault
        if not self.has_key(body):
            fault = "key"
        elif target.lower().partition("-")[0] not in CODES:
            fault = "pair"
        elif (
            len(texts) > self.most_texts
            or self.size(raw, texts) > self.most_bytes
            or any("indigestible" in text for text in texts)
        ):
            fault = "invalid"
        if fault == "outage":
            return self.send(503, {"message": f"cannot translate {texts} for {KEY}"})
        if fault in self.errors:
            return self.send(*self.errors[fault])
        server.billed += texts
        if fault == "hang":
            server.released.wait()
        if fault == "drop":
            return None
        if fault == "garbage":
            return self.send(200, "<html>Sign in to this network</html>")
        answers = ["" if fault == "empty" else server.translate(text) for text in texts]
        return self.send(200, self.reply(answers[:-1] if fault == "short" else answers, body))

    def size(self, raw, texts):
        return len(raw)

    def send(self, status, content):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 429 and self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(data)


class DeepL(Service):
    key_form = "DeepL-Auth-Key {}"
    most_texts, most_bytes = 50, 128 * 1024
    errors: ClassVar = {
        "key": (403, {"message": "Forbidden"}),
        "throttle": (429, {"message": "Too many requests"}),
        "quota": (456, {"message": "Quota exceeded"}),
        "pair": (400, {"message": "Value for 'target_lang' not supported."}),
        "invalid": (400, {"message": "Tag handling parsing failed"}),
    }

    def read(self, body):
        assert self.path == "/v2/translate"
        return body["text"], body["target_lang"]

    def reply(self, answers, body):
        rest = {"detected_source_language": "EN", "billed_characters": 1}
        return {"translations": [{"text": answer, **rest} for answer in answers]}

    def languages(self):
        return [{"language": code.upper(), "name": code} for code in CODES]


def _google_error(status, message):
    return status, {"error": {"code": status, "message": message, "errors": [{"message": message}]}}


class Google(Service):
    key_header = "x-goog-api-key"
    most_texts, most_bytes = 128, 100_000
    errors: ClassVar = {
        "key": _google_error(400, "API key not valid. Please pass a valid API key."),
        "throttle": _google_error(403, "User Rate Limit Exceeded"),
        "quota": _google_error(403, "Daily Limit Exceeded"),
        "pair": _google_error(400, "Invalid Value"),
        "invalid": _google_error(400, "Text too long"),
    }

    def read(self, body):
        if self.path.startswith("/v3/"):
            return body["contents"], body["targetLanguageCode"]
        assert self.path.startswith("/language/translate/v2")
        return body["q"], body["target"]

    def reply(self, answers, body):
        translations = [{"translatedText": answer} for answer in answers]
        if "glossaryConfig" in body:
            plain = [{"translatedText": "without the glossary"} for _ in answers]
            return {"translations": plain, "glossaryTranslations": translations}
        return {"translations": translations, "data": {"translations": translations}}

    def languages(self):
        if self.path.startswith("/v3/"):
            return {"languages": [{"languageCode": code} for code in CODES]}
        return {"data": {"languages": [{"language": code} for code in CODES]}}


def _azure_error(code, message):
    return code // 1000, {"error": {"code": code, "message": message}}


class Azure(Service):
    key_header = "ocp-apim-subscription-key"
    most_texts, most_bytes = 1_000, 50_000
    errors: ClassVar = {
        "key": _azure_error(401000, "The credentials are missing or invalid."),
        "throttle": _azure_error(429001, "The client has exceeded request limits."),
        "quota": _azure_error(403001, "The subscription has exceeded its free quota."),
        "pair": _azure_error(400036, "The target language is not valid."),
        "invalid": _azure_error(400005, "The input text is missing or invalid."),
    }

    def read(self, body):
        assert self.path.startswith("/translate?api-version=")
        inputs = body["inputs"]
        return [each["text"] for each in inputs], inputs[0]["targets"][0]["language"]

    def size(self, raw, texts):
        return sum(map(len, texts))

    def reply(self, answers, body):
        return {"value": [{"translations": [{"text": a, "language": "de"}]} for a in answers]}

    def languages(self):
        return {"translation": {code: {"name": code, "dir": "ltr"} for code in CODES}}


class Amazon(Service):
    most_bytes = 10_000
    errors: ClassVar = {
        fault: (400, {"__type": f"{name}Exception", "Message": "refused"})
        for fault, name in {
            "key": "UnrecognizedClient",
            "throttle": "TooManyRequests",
            "quota": "LimitExceeded",
            "pair": "UnsupportedLanguagePair",
            "invalid": "TextSizeLimitExceeded",
        }.items()
    }

    def has_key(self, body):
        return f"Credential={KEY}/" in self.headers["Authorization"]

    def asks_for_languages(self):
        return self.headers["X-Amz-Target"].endswith(".ListLanguages")

    def read(self, body):
        return [body["Text"]], body["TargetLanguageCode"]

    def size(self, raw, texts):
        return len(texts[0].encode())

    def reply(self, answers, body):
        return {"TranslatedText": answers[0]} if answers else {}

    def languages(self):
        return {"Languages": [{"LanguageCode": code} for code in (*CODES, "auto")]}


class LibreTranslate(Service):
    errors: ClassVar = {
        "key": (403, {"error": "Invalid API key"}),
        "throttle": (429, {"error": "Slowdown: 10 per 1 minute"}),
        "pair": (400, {"error": "ja is not supported"}),
        "invalid": (400, {"error": "Invalid request: request (600) exceeds text limit (500)"}),
    }

    def has_key(self, body):
        return body.get("api_key", KEY) == KEY

    def read(self, body):
        assert self.path == "/translate"
        return body["q"], body["target"]

    def reply(self, answers, body):
        return {"translatedText": answers}

    def languages(self):
        return [{"code": code, "name": code, "targets": CODES} for code in CODES]


def _openai_error(status, code, param=None):
    return status, {"error": {"message": f"{code}: {KEY}", "code": code, "param": param}}


class OpenAI(Service):
    key_form = "Bearer {}"
    errors: ClassVar = {
        "key": _openai_error(401, "invalid_api_key"),
        "throttle": _openai_error(429, "rate_limit_exceeded"),
        "quota": _openai_error(429, "insufficient_quota"),
        "invalid": _openai_error(400, "context_length_exceeded"),
        "temperature": _openai_error(400, "unsupported_value", "temperature"),
    }

    def read(self, body):
        assert self.path == "/chat/completions"
        return [body["messages"][-1]["content"]], "de"

    def reply(self, answers, body):
        messages = [{"role": "assistant", "content": answer} for answer in answers]
        end = self.server.finish_reason
        return {"choices": [{"index": 0, "message": m, "finish_reason": end} for m in messages]}


FAKES = {
    "deepl": DeepL,
    "google": Google,
    "azure": Azure,
    "amazon": Amazon,
    "libretranslate": LibreTranslate,
    "openai": OpenAI,
}
_REQUIRED = {"amazon": {"secret": "made-up", "region": "eu-west-1"}, "openai": {"model": "tiny"}}


class FakeServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), FAKES[name])
        self.name = name
        self.calls, self.billed, self.faults = [], [], []
        self.lasting_fault = self.retry_after = None
        self.finish_reason = "stop"
        self.released = threading.Event()
        url = f"http://127.0.0.1:{self.server_port}"
        self.options = {"url": url, "key": KEY, **_REQUIRED.get(name, {})}

    def translate(self, text):
        return re.sub(r"(<[^>]*>|&\w+;)|.", lambda part: part[1] or part[0].upper(), text)

    @property
    def characters(self):
        return sum(map(len, self.billed))


@contextmanager
def fake_service(name):
    with FakeServer(name) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
