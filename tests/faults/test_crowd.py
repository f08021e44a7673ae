"""Many clients at once, which cancel and disconnect as they please."""

import random
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice

import pytest
from injecting import daemon_with
from running import EN_DE, UPPER, line_engine, wait_until
from serving import CHEAP, Server, free_port

from prephrase.errors import DaemonError
from prephrase.options import Options, Term
from prephrase.segment import Segment
from prephrase_proto.launch import connect

# A search that keeps the model workers busy for longer than any client here will wait.
ENDLESS = """
    import time
    from prephrase.methods import SEARCHES
    from prephrase.roles import Bitext
    from prephrase_models.registry import Models

    class Slow:
        def detect(self, batch):
            time.sleep(0.2)
            return [[] for _ in batch]

    async def endless(search):
        while True:
            await search._roles.detect(Bitext(search.original, "", search.languages))

    slow = Slow()
    Models.detector = lambda *_: slow
    SEARCHES["targeted"] = endless
"""
FEW_PLACES = """
    from prephrase_daemon import grpc_service
    from prephrase_daemon.http import edge
    grpc_service._MOST_CALLS = edge._MOST_REQUESTS = 2
"""


def test_32_clients_each_get_their_own_answers(own_home, deepl):
    engines = [
        (deepl.plain, str.upper),
        (replace(deepl.plain, glossary=(Term("shared", ("SHARED",)),)), str.upper),
        (Options(UPPER, "none", cache=False), str.upper),
        (Options(line_engine("line.title()"), "none"), str.title),
        (Options(line_engine("line[::-1]"), "none"), lambda text: text[::-1]),
    ]

    def act(number):
        chance = random.Random(number)
        options, expected = engines[number % len(engines)]
        for turn in range(4):
            texts = [f"{who} {n} of {turn}" for who in ("shared", f"c{number}") for n in range(30)]
            chance.shuffle(texts)
            first, segments = Segment(texts[0]), [*map(Segment, texts)]
            action = ["cancel", "disconnect", "give up", "finish"][(number // 5 + turn) % 4]
            with connect() as client:
                if action == "give up":
                    with suppress(TimeoutError):
                        client.translate(first, EN_DE, options, chance.uniform(0, 0.05))
                    result = client.translate(first, EN_DE, options)
                    assert result.translation.text == expected(first.text)
                    continue
                stream = client.translate_all(segments, EN_DE, options)
                wanted = len(texts) if action == "finish" else chance.randrange(1, len(texts))
                found = {i: each.translation.text for i, each in islice(stream, wanted)}
                assert len(found) == wanted and found == {i: expected(texts[i]) for i in found}
                if action == "cancel":
                    stream.close()

    def ask_in_a_hurry():
        with connect() as client:
            return client.translate(Segment("urgent"), EN_DE, replace(endless, cache=False), 8)

    endless = replace(deepl.plain, method="targeted")
    with daemon_with(ENDLESS), ThreadPoolExecutor(34) as threads, connect() as client:
        with connect() as hog:
            file = hog.translate_all([Segment(f"hog {n}") for n in range(2_000)], EN_DE, endless)
            threads.submit(next, file)
            wait_until(lambda: len(deepl.billed) >= 200)
            hurried = threads.submit(ask_in_a_hurry)
            list(threads.map(act, range(32)))
            assert hurried.result().translation.text == "URGENT"
        wait_until(lambda: not (s := client.status()).active_calls and not s.background_segments)
    assert max(Counter(deepl.billed).values()) == 1
    assert sum(text.startswith("hog") for text in deepl.billed) <= 256


def test_a_full_daemon_refuses_clearly_and_frees_the_places_of_those_who_leave(own_home, deepl):
    port, plain = free_port(), Options(UPPER, "none")
    deepl.lasting_fault = "hang"

    def stream(client, text, options):
        return next(client.translate_all([Segment(text)], EN_DE, options))[1].translation.text

    def wait_for_calls(count):
        wait_until(lambda: client.status().active_calls == count)

    with (
        daemon_with(FEW_PLACES, "--http", port, *CHEAP),
        ThreadPoolExecutor() as threads,
        connect() as client,
        Server(f"http://127.0.0.1:{port}") as http,
    ):
        with connect() as leaver, ExitStack() as sockets:
            for text in ("one", "two"):
                threads.submit(stream, leaver, text, deepl.plain)
                slow = sockets.enter_context(socket.create_connection(("127.0.0.1", port)))
                slow.sendall(
                    b"POST /libretranslate/translate HTTP/1.1\r\nHost: localhost\r\n"
                    b"Content-Type: application/json\r\nContent-Length: 99\r\n\r\n"
                )
            wait_for_calls(4)
            with pytest.raises(DaemonError, match="busy with 2 calls"):
                stream(client, "three", plain)
            refusal = http.libre("four")
            assert refusal.status_code == 429 and "busy" in refusal.json()["error"]
            assert client.translate(Segment("five"), EN_DE, plain).translation.text == "FIVE"
        wait_for_calls(0)
        assert (stream(client, "three", plain), http.translation("four")) == ("THREE", "FOUR")
