"""Interactive requests and background work. Gates, not clocks, decide what is slow."""

import asyncio
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from fake_services import fake_service
from running import EN_DE

from prephrase.errors import SetupError
from prephrase.methods import SEARCHES
from prephrase.options import Options
from prephrase.roles import TokenPair
from prephrase.segment import Code, CodeKind, Segment
from prephrase_daemon import background
from prephrase_daemon.jobs import Job, supported_pairs
from prephrase_daemon.roles import diagonal
from prephrase_daemon.workshop import Workshop

pytestmark = [pytest.mark.usefixtures("own_home"), pytest.mark.timeout(60)]

HELLO = Segment("Hello there")
TAGGED = Segment(
    "Press the red button", (Code(CodeKind.OPEN, "b", 10), Code(CodeKind.CLOSE, "b", 13))
)


@pytest.fixture
def rig(monkeypatch):
    """A free server, a search that is held at a gate, and an aligner that loads until it opens."""
    rig = SimpleNamespace(gate=threading.Event(), searched=[], fault=None, workshop=Workshop())

    async def held(search):
        rig.searched.append(search.original)
        if rig.fault:
            raise rig.fault
        await until(rig.gate.is_set)
        search.best = await search.translate(f"{search.original} again")

    def aligner(options):
        rig.gate.wait()
        return SimpleNamespace(align=lambda batch: [diagonal(pair) for pair in batch])

    async def job(**changes):
        options = replace(rig.options, **changes)
        return await Job.open(rig.workshop, options, EN_DE, urgent=True)

    async def ask(segment, seconds=0.05, **changes):
        return await (await job(**changes)).translate(segment, time.monotonic() + seconds)

    monkeypatch.setitem(SEARCHES, "targeted", held)
    rig.workshop.models.aligner, rig.job, rig.ask = aligner, job, ask
    with fake_service("libretranslate") as rig.server:
        address = {"url": rig.server.options["url"]}
        rig.options = Options("libretranslate", "targeted", engine_options=address)
        yield rig
        rig.gate.set()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def settled(rig):
    return until(lambda: not rig.workshop.background.activity.calls and not rig.workshop.searches)


def test_the_plain_translation_comes_first_and_the_search_goes_on_into_the_cache(rig):
    async def main():
        for _ in range(2):
            assert (await rig.ask(HELLO)).translation.text == "HELLO THERE"
        await until(lambda: rig.workshop.background.activity.calls)  # So it cannot idle out.
        rig.gate.set()
        await settled(rig)
        return await rig.ask(HELLO, 30)

    result = asyncio.run(main())
    assert (result.translation.text, result.cached) == ("HELLO THERE AGAIN", True)
    assert rig.searched == [HELLO.text] and len(rig.server.billed) == 2


def test_codes_are_placed_while_the_aligner_loads_and_that_guess_is_not_cached(rig):
    rig.server.translate = lambda text: f"Drücke den roten Knopf{text[20:]}"

    async def main():
        many = [TAGGED._replace(text=f"{TAGGED.text} {number}") for number in range(40)]
        guesses = await asyncio.gather(*(rig.ask(s, method="none") for s in [TAGGED, *many]))
        assert rig.workshop.cache.contents().results == 0
        rig.gate.set()
        await settled(rig)
        return guesses[0], await rig.ask(TAGGED, 30, method="none")

    guess, final = asyncio.run(main())
    assert [code.offset for code in guess.translation.codes] == [11, 16]
    assert "by position" in guess.notes[0]
    assert final.cached and not final.notes


@pytest.mark.parametrize("fault", [SetupError("cannot download"), ZeroDivisionError(HELLO.text)])
def test_a_model_that_fails_leaves_the_plain_translation(rig, fault, caplog):
    rig.fault = fault
    result = asyncio.run(rig.ask(HELLO, 30))
    assert result.translation.text == "HELLO THERE" and "Not improved" in result.notes[0]
    assert rig.workshop.cache.contents().results == 0
    assert "Hello" not in caplog.text + result.notes[0]


def test_prefetched_segments_are_hits_without_their_neighbours(rig):
    rig.gate.set()
    segments = [Segment(f"Line {number}", before="Before") for number in range(40)]

    async def main():
        (await rig.job()).prefetch([*segments, *segments, Segment("x" * 60_000)])
        assert not rig.server.calls
        await until(lambda: not rig.workshop.background.size)
        return [await rig.ask(Segment(segment.text), 30) for segment in segments]

    assert all(result.cached and result.edited for result in asyncio.run(main()))
    assert len(rig.server.billed) == 80


def test_a_request_passes_the_queue_even_if_its_segment_waits_in_it(rig):
    segments = [Segment(f"Line {number}") for number in range(5)]

    async def main():
        job = await rig.job(method="none")
        rig.server.faults = ["hang"] * 4
        for count, segment in enumerate(segments[:4], start=1):
            job.prefetch([segment])
            await until(lambda count=count: len(rig.server.calls) == count)
        job.prefetch(segments[4:])
        await until(lambda: job._line.order.waiting[0])
        return await rig.ask(segments[4], method="none")

    assert asyncio.run(main()).translation.text == "LINE 4"


def test_background_work_is_bounded_and_ends_when_the_daemon_stops(rig, monkeypatch):
    monkeypatch.setattr(background, "MOST_RUNNING", 20)
    monkeypatch.setattr(background, "MOST_WAITING", 30)

    async def main():
        await asyncio.gather(*(rig.ask(Segment(f"Line {number}")) for number in range(50)))
        (await rig.job()).prefetch(Segment(f"More {number}") for number in range(50))
        await until(lambda: len(rig.workshop.searches) == 20)
        assert rig.workshop.background.size == 50
        rig.workshop.background.activity.stopping.set()
        await settled(rig)

    asyncio.run(main())
    assert rig.workshop.background.size == 0 and len(rig.server.billed) == 50


def test_with_the_cache_off_nothing_runs_on(rig):
    async def main():
        (await rig.job(cache=False)).prefetch([TAGGED])
        await rig.ask(HELLO, cache=False)
        assert rig.workshop.background.size == 0
        await settled(rig)

    asyncio.run(main())
    assert rig.server.billed == [HELLO.text]


def test_a_reply_is_kept_although_its_client_has_gone(rig):
    rig.server.faults = ["hang"]

    async def main():
        asking = asyncio.create_task(rig.ask(HELLO, method="none"))
        await until(lambda: rig.server.calls)
        asking.cancel()
        rig.server.released.set()
        await settled(rig)
        return await rig.ask(HELLO, 30, method="none")

    assert asyncio.run(main()).cached and len(rig.server.calls) == 1


def test_supported_pairs(rig):
    async def main():
        names = ("", "t5-small", "command:any")
        choices = [rig.options, *(Options(engine=name) for name in names)]
        return [await supported_pairs(rig.workshop, options) for options in choices]

    service, default, small, command = asyncio.run(main())
    assert EN_DE in service and set(small) > {EN_DE}
    assert default is None and command is None  # Neither is bound to a list of pairs.


def test_a_diagonal_of_nothing():
    assert diagonal(TokenPair((), ("a",))).links == diagonal(TokenPair(("a",), ())).links == []
