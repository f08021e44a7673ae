"""Deadlines, the cache ahead and behind, and settings that change under a running server."""

from contextlib import ExitStack

import tomlkit
from filelock import FileLock
from running import line_engine, prephrase, wait_until
from serving import CHEAP, serving

from prephrase_models.catalogue import catalogue
from prephrase_models.store import Store


def recording_engine(record):
    return line_engine(f"open({str(record)!r}, 'a').write(line + '\\n') and line.upper()")


def test_a_pre_order_fills_the_cache_and_is_not_translated_twice(tmp_path):
    record = tmp_path / "sent.txt"
    record.touch()
    pair = {"srcLangCode": "en", "trgLangCode": "de"}
    texts = ["Press  TAGPAIRSTART Start TAGPAIREND  now.", "Then wait."]
    with serving(tmp_path, "--engine", recording_engine(record), "--method", "none") as server:
        reply = server.post("/MtRestService/PreOrderBatch", params=pair, json=texts)
        assert (reply.status_code, reply.content) == (200, b"")
        wait_until(lambda: len(record.read_text().splitlines()) == 2)
        reply = server.get("/MtRestService/TranslateJson", params=pair | {"input": texts[0]})
        assert reply.json()["translation"] == "PRESS TAGPAIRSTART START TAGPAIREND NOW."
    assert sorted(record.read_text().splitlines()) == ["Press Start now.", "Then wait."]


def test_the_plain_translation_comes_while_the_models_cannot_load(tmp_path, monkeypatch):
    """Holding a model's lock is what a daemon sees while another process downloads it."""
    monkeypatch.setenv("PREPHRASE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with ExitStack() as stack:
        for entry in catalogue().values():
            stack.enter_context(FileLock(f"{Store().folder_of(entry)}.lock"))
        flags = ("--engine", line_engine("'Ganz anders hier.'"), "--http-seconds", 0.3)
        server = stack.enter_context(serving(tmp_path, *flags))
        assert server.translation("Kick off the job.") == "Ganz anders hier."
        assert server.translation("Kick <b>off</b> the job.").count("b>") == 2
        query = "input=Kick+off+it.&srcLangCode=eng&trgLangCode=ger&modelTag=%22%22"
        reply = server.get(f"/MtRestService/TranslateJson?{query}").json()
        assert reply["AlignmentString"] == "0-0 1-1 2-2 3-3"


def test_a_changed_setting_applies_to_the_next_request(tmp_path):
    def choose(engine, extra=""):
        text = tomlkit.dumps({"engine": line_engine(engine), "method": "none", "from": "en"})
        (tmp_path / "settings.toml").write_text(text + extra)

    choose("line.upper()")
    with serving(tmp_path) as server:
        assert server.translation("Hello there", source="auto") == "HELLO THERE"
        choose("line.swapcase()")
        assert server.translation("Hello there") == "hELLO THERE"
        choose("line", "broken =")
        assert "settings.toml" in server.libre("Hello there").json()["error"]


def test_the_daily_cap_does_not_get_weblate_to_drop_the_service(tmp_path):
    paid = {"PREPHRASE_COMMAND_PRICE": "20", "PREPHRASE_DAILY_CAP": "10"}
    with serving(tmp_path, *CHEAP, **paid) as server:
        reply = server.libre("This is longer than the cap.")
    assert reply.status_code == 402
    assert "cap" in reply.json()["error"]


def test_a_wrong_engine_is_refused_at_the_start(own_home):
    run = prephrase("serve", "--http", 0, "--engine", "deeple")
    assert (run.returncode, "unknown engine" in run.stderr) == (2, True)
