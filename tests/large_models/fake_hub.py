"""A model hub on this computer, which can be made to fail."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.models = {}  # By id, the files' contents by name.
        self.gated = set()
        self.asked = []  # Every path.
        self.downloads = []  # Each file's name, and the offset that was asked for.
        self.faults = []  # For the next downloads: "refuse", or ("drop" or "stall", at an offset).
        self.has_ranges, self.answers, self.inflation = True, True, 1
        self.stalled, self.released = threading.Event(), threading.Event()

    def stall(self):
        self.stalled.set()
        self.released.wait()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.asked.append(path)
        if not hub.answers:
            return hub.stall()
        model, rest = re.match(r"(?:/api/models)?/([^/]+/[^/]+)/?(.*)", path).groups()
        if model in hub.gated:
            return self.reply(403, X_Error_Code="GatedRepo")
        if not (files := hub.models.get(model)):
            return self.reply(404, X_Error_Code="RepoNotFound")
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        if rest.startswith("resolve/"):
            name = rest.split("/", 2)[2]
            with suppress(ConnectionError):
                return self.send_file(name, files[name], commit)
        sizes = {name: len(data) * hub.inflation for name, data in files.items()}
        lfs = {
            name: {"size": len(data), "sha256": hashlib.sha256(data).hexdigest(), "pointerSize": 1}
            for name, data in files.items()
        }
        listed = [{"rfilename": n, "size": s, "lfs": lfs[n]} for n, s in sizes.items()]
        tree = [{"type": "file", "path": n, "size": s, "oid": "0" * 40} for n, s in sizes.items()]
        listing = (
            tree if rest.startswith("tree") else {"id": model, "sha": commit, "siblings": listed}
        )
        return self.reply(200, json.dumps(listing).encode())

    do_HEAD = do_GET

    def send_file(self, name, data, commit):
        hub = self.server
        if self.command == "HEAD":
            return self.reply(200, data, X_Repo_Commit=commit, ETag=hashlib.sha1(data).hexdigest())
        asked = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked and hub.has_ranges else 0
        hub.downloads.append((name, start))
        fault = hub.faults.pop(0) if hub.faults else None
        if fault == "refuse":
            return self.reply(400)
        part = {"Content_Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
        kind, end = fault or ("", len(data))
        self.reply(206 if start else 200, data[start:end], Content_Length=len(data) - start, **part)
        if kind == "stall":
            hub.stall()
            self.wfile.write(data[end:])
        return None


@contextmanager
def serving_hub(folder, monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(folder))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.released.set()
            hub.shutdown()
