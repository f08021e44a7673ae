"""A real `prephrase serve --http` on a free loopback port."""

import os
import socket
import subprocess
from contextlib import contextmanager

import httpx
from running import COMMAND, UPPER, wait_until

CHEAP = ("--engine", UPPER, "--method", "none")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server(httpx.Client):
    def __init__(self, url, log=None):
        super().__init__(base_url=url, trust_env=False, timeout=120)
        self.url, self.port, self.log = url, self.base_url.port, log

    def libre(self, text, target="de", **fields):
        fields = {"q": text, "source": "en", "target": target, **fields}
        return self.post("/libretranslate/translate", json=fields)

    def translation(self, text, **fields):
        return self.libre(text, **fields).raise_for_status().json()["translatedText"]


@contextmanager
def serving(home, *flags, **variables):
    home.mkdir(exist_ok=True)
    log = home / "serve.log"
    environment = {**os.environ, "PREPHRASE_HOME": str(home), **variables}
    command = [*COMMAND, "serve", "--http", "0", *map(str, flags)]
    with log.open("w") as output:
        process = subprocess.Popen(command, stderr=output, env=environment)
    try:
        wait_until(lambda: "prephrase setup" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        port = log.read_text().partition("HTTP on http://localhost:")[2].split()[0]
        with Server(f"http://127.0.0.1:{port}", log) as server:
            yield server
    finally:
        process.terminate()
        process.wait()
