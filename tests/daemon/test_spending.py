"""Budgets, caps and the cache, with a fake paid service and a search that wants many rewrites."""

import asyncio
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import pytest
from fake_services import KEY, fake_service
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from running import EN_DE, program_engine

from prephrase.errors import OutOfBudgetError, SetupError
from prephrase.languages import LanguagePair
from prephrase.methods import SEARCHES
from prephrase.options import Options, Term
from prephrase.result import Failure
from prephrase.segment import Code, CodeKind, Segment
from prephrase_daemon import brief, ledger
from prephrase_daemon.cache import Cache, Entry, Kind, digest
from prephrase_daemon.jobs import Job
from prephrase_daemon.ledger import Account, Charge, Ledger
from prephrase_daemon.quotes import quote
from prephrase_daemon.workshop import Workshop

pytestmark = pytest.mark.usefixtures("own_home")

SEGMENTS = [Segment(f"This is sentence {number:03}") for number in range(60)]
PLAIN = sum(len(segment.text) for segment in SEGMENTS)


@pytest.fixture(autouse=True)
def budgets_seen(monkeypatch):
    seen = []

    async def greedy(search):
        seen.append(search.options.budget)
        await search.translate_all([search.original.replace("This", w) for w in ("That", "Here")])

    monkeypatch.setitem(SEARCHES, "targeted", greedy)
    return seen


@pytest.fixture
def server():
    with fake_service("deepl") as server:
        yield server


@pytest.fixture
def options(server):
    return Options(engine="deepl", method="targeted", engine_options=server.options)


async def outcomes_of(workshop, options, segments, languages=EN_DE):
    async def feed():
        for segment in segments:
            yield segment

    job = await Job.open(workshop, options, languages, urgent=False)
    found = dict([pair async for pairs in job.translate_all(feed()) for pair in pairs])
    return [found[index] for index in range(len(segments))]


def run(options, segments=SEGMENTS, languages=EN_DE):
    """Each call has a workshop of its own, as after a restart."""
    return asyncio.run(outcomes_of(Workshop(), options, segments, languages))


def spent(outcomes):
    return sum(outcome.spend.characters for outcome in outcomes)


def test_a_paid_engine_gets_the_default_budget_however_often_a_file_is_run(
    server, options, budgets_seen
):
    outcomes = run(options)
    assert set(budgets_seen) == {1.5} and "budget:1.5" in outcomes[0].signature
    assert spent(outcomes) == server.characters == 1.5 * PLAIN
    assert sum(each.spend.dollars for each in outcomes) == pytest.approx(1.5 * PLAIN * 25 / 1e6)
    assert spent(run(options)) == spent(run(options)) == 0
    assert server.characters == 1.5 * PLAIN


def test_single_segments_pool_their_credit_across_restarts(server, options):
    async def ask(segment):
        job = await Job.open(Workshop(), options, EN_DE, urgent=True)
        return await job.translate(segment)

    for count, segment in enumerate(SEGMENTS[:6], start=1):
        for _ in range(2):
            asyncio.run(ask(segment))
        assert len(server.billed) == int(1.5 * count)


def test_a_file_never_spends_the_credit_of_others(server, options):
    run(options, [Segment(f"Nothing to rewrite in {number}") for number in range(200)])
    assert spent(run(options)) <= 1.5 * PLAIN


def test_an_unlimited_budget_and_a_free_server(server, options, budgets_seen):
    assert spent(run(replace(options, budget=float("inf")))) == 3 * PLAIN
    free = replace(options, engine_options=server.options | {"price": "0"}, cache=False)
    assert spent(run(free)) == 3 * PLAIN
    assert set(budgets_seen) == {None}


def test_nothing_is_bought_twice_after_a_change_of_method_version_key_or_region(
    server, options, monkeypatch
):
    run(replace(options, method="none"))
    monkeypatch.setattr(brief, "build_version", lambda: "next")
    options = replace(options, engine_options=server.options | {"timeout": "9"})
    assert spent(run(options, languages=LanguagePair("en-US", "de-DE"))) == 0.5 * PLAIN
    other_key = replace(options, method="none", engine_options=server.options | {"key": "new"})
    assert spent(run(other_key)) == 0
    assert len(server.billed) == len(set(server.billed))


def test_jobs_and_daemons_at_once_share_the_cap_and_it_ends_at_midnight(
    server, options, monkeypatch
):
    options = replace(options, method="none", daily_cap=PLAIN // 2)

    async def together():
        jobs = (outcomes_of(Workshop(), options, SEGMENTS[start::4]) for start in range(4))
        return [outcome for outcomes in await asyncio.gather(*jobs) for outcome in outcomes]

    failures = [each for each in asyncio.run(together()) if isinstance(each, Failure)]
    assert len(failures) == 30 and "daily cap" in failures[0].message
    Cache().clear()
    assert spent(run(options)) == 0 and server.characters == PLAIN // 2
    monkeypatch.setattr(ledger, "_today", lambda: "2999-01-01")
    assert spent(run(options)) == PLAIN // 2


def test_jobs_at_once_buy_a_text_once(server, options):
    async def together():
        workshop, plain = Workshop(), replace(options, method="none")
        await asyncio.gather(*(outcomes_of(workshop, plain, SEGMENTS) for _ in range(4)))

    asyncio.run(together())
    assert server.characters == PLAIN


def test_rewrites_leave_the_end_of_the_cap_to_plain_translations(options):
    options = replace(options, budget=3, daily_cap=2 * PLAIN)
    assert spent(run(options)) <= 1.6 * PLAIN
    assert not isinstance(run(options, [Segment("One more")])[0], Failure)


@pytest.mark.parametrize("cause", ["cap", "budget", "quota", "empty"])
def test_a_result_that_was_cut_short_is_not_final(server, options, cause):
    segments = SEGMENTS[:1]
    options = replace(options, budget=1.5 if cause == "budget" else 5)
    server.faults = [None, cause] if cause in ("quota", "empty") else []
    first = run(replace(options, daily_cap=25 if cause == "cap" else None), segments)
    assert first[0].translation.text == "THIS IS SENTENCE 000"
    assert not run(options, segments)[0].cached
    assert run(options, segments)[0].cached == (cause != "budget")


def test_a_refusal_is_not_counted_but_a_lost_answer_is(server, options):
    options = replace(options, method="none")
    for fault, counted in (("quota", 0), ("drop", 20)):
        server.faults = [fault]
        (outcome,) = run(options, SEGMENTS[:1])
        assert isinstance(outcome, Failure)
        assert outcome.spend.characters == Ledger().sent_today()["deepl"] == counted


def test_only_the_text_that_a_service_refuses_fails(server, options):
    outcomes = run(replace(options, method="none"), [*SEGMENTS, Segment("indigestible")])
    assert [isinstance(outcome, Failure) for outcome in outcomes] == [False] * 60 + [True]
    assert spent(outcomes) == server.characters == PLAIN


def test_a_reply_with_half_a_character_fails_alone(server, options):
    server.translate = lambda text: "\ud83d" if text.endswith("007") else text
    outcomes = run(replace(options, method="none"))
    assert [i for i, outcome in enumerate(outcomes) if isinstance(outcome, Failure)] == [7]
    assert server.characters == PLAIN


def test_a_program_with_a_price_is_not_run_again_to_find_a_bad_line(tmp_path):
    engine = program_engine("import sys; open('runs', 'a').write('x'); sys.exit(1)")
    priced = {"folder": str(tmp_path), "price": "10"}
    outcomes = run(Options(engine=engine, method="none", engine_options=priced), SEGMENTS[:8])
    assert (tmp_path / "runs").read_text() == "x" and spent(outcomes) == 8 * 20


def test_a_bad_key_ends_the_job_and_a_good_one_then_works(server, options):
    async def both():
        workshop = Workshop()
        wrong = replace(options, engine_options=server.options | {"key": "wrong"})
        with pytest.raises(SetupError, match="refused the key"):
            await outcomes_of(workshop, wrong, SEGMENTS[:1])
        return await outcomes_of(workshop, options, SEGMENTS[:1])

    assert spent(asyncio.run(both())) == 20


def test_nothing_is_bought_when_it_cannot_be_recorded(server, options, own_home):
    (own_home / "spending.sqlite").mkdir(parents=True)
    assert "cannot be recorded" in run(options)[0].message and not server.calls


def test_a_quote_is_exact_and_needs_no_key(server, options):
    tagged = Segment("Press <b>this</b> %s now", (Code(CodeKind.STANDALONE, "x", 6),))
    segments, plain = [*SEGMENTS, tagged, Segment("42")], replace(options, method="none")
    run(plain, SEGMENTS[:10])
    keyless = {"url": server.options["url"]}
    quoted = quote(Workshop(), replace(plain, engine_options=keyless), EN_DE, segments)
    most = quote(Workshop(), options, EN_DE, segments).most
    assert len(server.billed) == quoted.cached_segments == 10
    assert quoted.left_today == 500_000 - 200
    assert spent(run(plain, segments)) == quoted.plain == quoted.most
    assert quoted.plain < quoted.plain + spent(run(options, segments)) <= most


def test_a_result_is_found_without_neighbours_and_under_other_code_ids(options):
    def tagged(name):
        codes = (Code(CodeKind.OPEN, name, 6), Code(CodeKind.CLOSE, name, 10))
        return Segment("Press here now", codes)

    options = replace(options, method="none")
    run(options, [tagged("g7")._replace(before="Before", after="After")])
    (result,) = run(options, [tagged("b")])
    assert result.cached and result.translation == tagged("b")._replace(text="PRESS HERE NOW")


def test_no_result_survives_a_change_that_could_alter_it(server, options, tmp_path):
    model = tmp_path / "model"
    model.mkdir()
    options = replace(options, budget=3, models={"estimator": str(model)})
    one = SEGMENTS[:1]
    assert [run(options, one)[0].cached for _ in range(2)] == [False, True]
    for change in (
        {"glossary": (Term("sentence", ("Satz",)),)},
        {"iterations": 2},
        {"preedit": True},
        {"budget": 4},
        {"models": {}},
        {"engine_options": server.options | {"formality": "formal"}},
    ):
        assert not run(replace(options, **change), one)[0].cached
    assert not run(options, one, LanguagePair("en", "fr"))[0].cached
    assert not run(options, [one[0]._replace(max_length=5)])[0].cached
    (model / "weights").write_text("retrained")
    assert not run(options, one)[0].cached


def test_a_program_is_asked_again_once_it_or_its_module_changes(tmp_path):
    (tmp_path / "mt.py").write_text("import sys, rule\nfor x in sys.stdin: print(rule.f(x[:-1]))")
    command = f"command:'{sys.executable}' -B mt.py"
    options = Options(engine=command, method="none", engine_options={"folder": str(tmp_path)})
    answers = []
    for rule in ("f = str.upper", None, "f = str.swapcase"):
        if rule:
            (tmp_path / "rule.py").write_text(rule)
        (result,) = run(options, [Segment("Hello")])
        answers.append((result.translation.text, result.cached))
    assert answers == [("HELLO", False), ("HELLO", True), ("hELLO", False)]


def test_with_the_cache_off_no_text_is_read_or_kept(server, options, own_home):
    off = replace(options, method="none", cache=False)
    assert spent(run(off)) == PLAIN and not (own_home / "cache.sqlite").exists()
    run(replace(off, cache=True))
    assert spent(run(off)) == PLAIN


@pytest.mark.skipif(sys.platform == "win32", reason="Windows protects the profile folder instead")
def test_the_files_are_private_and_hold_no_key(options, own_home):
    workshop = Workshop()
    asyncio.run(outcomes_of(workshop, options, SEGMENTS))
    files = list(own_home.glob("*.sqlite*"))
    assert len(files) == 6
    assert not any(f.stat().st_mode & 0o077 or KEY.encode() in f.read_bytes() for f in files)
    Cache().clear()
    assert not any(b"sentence" in file.read_bytes().lower() for file in files)


@pytest.mark.parametrize("damage", ["junk", "pages", "values", "format", "table", "folder"])
def test_a_damaged_cache_never_stops_or_changes_a_translation(options, own_home, damage):
    options, path = replace(options, method="none"), own_home / "cache.sqlite"
    workshop = Workshop()
    expected = [each.translation for each in asyncio.run(outcomes_of(workshop, options, SEGMENTS))]
    workshop.cache.database.close()
    data = path.read_bytes()
    if damage in ("format", "table"):
        with closing(sqlite3.connect(path)) as other:
            other.execute("pragma user_version = 9" if damage == "format" else "drop table entries")
    elif damage == "folder":
        path.unlink()
        path.mkdir()
    else:
        spoilt = {"junk": b"junk" * 999, "pages": data[:4096].ljust(len(data), b"\xff")}
        path.write_bytes(spoilt.get(damage, data.replace(b"SENTENCE", b"SENTINEL")))
    assert [each.translation for each in run(options)] == expected
    assert (own_home / "cache.damaged").exists() == (damage not in ("values", "folder"))
    assert run(options)[0].cached == (damage != "folder")


def test_the_size_limit_drops_what_was_used_longest_ago(own_home, monkeypatch):
    cache = Cache()
    cache.limit_to(1)
    keys = [digest(number) for number in range(5_000)]
    for hour in range(50):
        monkeypatch.setattr("prephrase_daemon.cache._hour", lambda hour=hour: hour)
        cache.write([Entry(key, Kind.REPLY, b"x" * 500) for key in keys[hour * 100 :][:100]])
        assert cache.read(keys[:1]) == [b"x" * 500]
    assert [bool(value) for value in cache.read([keys[1], keys[-1]])] == [False, True]
    cache.database.close()
    assert 500_000 < cache.database.path.stat().st_size <= 1_000_000


_steps = st.lists(st.tuples(st.integers(1, 9), st.booleans(), st.booleans()), max_size=30)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_steps, st.sampled_from([1, 1.5, 2.5]), st.integers(0, 80))
def test_no_order_of_charges_passes_the_budget_or_the_cap(steps, budget, cap):
    name = uuid4()
    book, account = Ledger(), Account(name.hex, cap, budget, name.bytes, float("inf"))
    sent = {False: 0, True: 0}
    for index, (characters, candidate, fails) in enumerate(steps):
        charge = Charge(account, digest(index), characters, candidate)
        (refusal,) = book.reserve([charge])
        if not isinstance(refusal, OutOfBudgetError):
            book.settle([charge] if fails else [], [] if fails else [(charge, True)])
            sent[candidate] += 0 if fails else characters
    assert sent[True] <= (budget - 1) * sent[False]
    assert sum(sent.values()) == book.sent_today().get(name.hex, 0) <= cap
