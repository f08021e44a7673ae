"""The commands, a real daemon and a fake paid service."""

import argparse

import keyring
import pytest
from fake_services import KEY, fake_service
from running import prephrase, read_rows

from prephrase.errors import SetupError, UsageError
from prephrase_connectors.keys import store_key
from prephrase_connectors.settings import Settings

FLAGS = ["--from", "en", "--to", "de", "--engine", "deepl"]
PLAIN = [*FLAGS, "--method", "none"]


@pytest.fixture
def server(own_home, monkeypatch):
    with fake_service("deepl") as server:
        for name, value in server.options.items():
            monkeypatch.setenv(f"PREPHRASE_DEEPL_{name.upper()}", value)
        yield server


@pytest.fixture
def file(tmp_path):
    lines = [f"Confidential line {number:03}\n" for number in (*range(400), 0)]
    (tmp_path / "a.txt").write_text("".join(lines))
    return tmp_path / "a.txt"


def test_a_dry_run_then_prefetch_then_a_free_translation(server, file, own_home, tmp_path):
    estimate = prephrase("translate", file, *FLAGS, "--dry-run")
    assert "deepl 8,400 characters (about US$0.21)" in estimate.stdout
    assert "at most 12,600 characters" in estimate.stdout
    assert not server.calls

    filled = prephrase("prefetch", file, *PLAIN)
    assert "Sent to deepl: 8,400 characters (about US$0.21)." in filled.stderr
    assert server.characters == 8_400 and not list(tmp_path.glob("a.*.txt"))
    assert "Sent to deepl today: 8,400" in prephrase("status").stdout
    assert "Results: 400\nEngine replies: 400" in prephrase("cache", "info").stdout

    report = tmp_path / "report.jsonl"
    done = prephrase("translate", file, *PLAIN, "--report", report)
    assert "0 characters; 401 segment(s) came from the cache" in done.stderr
    assert read_rows(report)[0]["translation"] == "CONFIDENTIAL LINE 000"
    assert KEY not in report.read_text() + done.stderr
    assert (own_home / "daemon.log").read_text() == ""

    assert "8,400" in prephrase("translate", file, *PLAIN, "--no-cache").stderr
    assert "Removed 400 results" in prephrase("cache", "clear").stdout
    assert "8,400" in prephrase("translate", file, *PLAIN).stderr


def test_a_job_stops_at_the_cap_keeps_what_it_has_and_resumes(server, file, tmp_path):
    done = prephrase("translate", file, *PLAIN, "--daily-cap", 2_100)
    assert done.returncode == 1 and done.stderr.count("daily cap") == 1
    assert "CONFIDENTIAL" in (tmp_path / "a.de.txt").read_text() and server.characters == 2_100
    assert prephrase("translate", file, *PLAIN).returncode == 0
    assert server.characters == 8_400


def test_the_key_is_the_commands_own_and_not_the_daemons(server, file, monkeypatch):
    monkeypatch.setenv("PREPHRASE_DEEPL_KEY", "an-old-key")
    refused = prephrase("translate", file, *PLAIN)
    assert (refused.returncode, refused.stderr) == (
        1,
        "prephrase: deepl refused the key (HTTP 403)\n",
    )
    monkeypatch.setenv("PREPHRASE_DEEPL_KEY", f" {KEY}\n")
    assert prephrase("translate", file, *PLAIN).returncode == 0


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = -1

    def __init__(self):
        self.keys = {}

    def get_password(self, *place):
        return self.keys.get(place)

    def set_password(self, service, name, value):
        self.keys[service, name] = value


@pytest.fixture
def engine_options(own_home, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", MemoryKeyring())
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    return lambda engine: Settings(argparse.Namespace()).engine_options(engine)


def test_where_keys_come_from(engine_options, monkeypatch):
    assert engine_options("openai") == {}
    monkeypatch.setenv("OPENAI_API_KEY", "makers")
    assert engine_options("openai") == {"key": "makers"}
    store_key("openai", "key", "stored")
    assert engine_options("openai") == {"key": "stored"}
    monkeypatch.setenv("PREPHRASE_OPENAI_KEY", "own")
    assert engine_options("openai") == {"key": "own"}


def test_openais_key_does_not_go_to_another_server(engine_options, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "makers")
    monkeypatch.setenv("PREPHRASE_OPENAI_URL", "http://127.0.0.1:1/v1")
    assert "key" not in engine_options("openai")


def test_without_a_keyring_the_variable_is_named(engine_options, monkeypatch):
    from keyring.backends import fail

    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    assert engine_options("openai") == {}
    with pytest.raises(SetupError, match="PREPHRASE_OPENAI_KEY"):
        store_key("openai", "key", KEY)


@pytest.mark.parametrize(("name", "cause"), [("key", "must not hold"), ("formalty", "no option")])
def test_the_settings_file_takes_no_key_and_no_typo(engine_options, own_home, name, cause):
    own_home.mkdir(exist_ok=True)
    (own_home / "settings.toml").write_text(f'[deepl]\n{name} = "{KEY}"\n')
    with pytest.raises(UsageError, match=cause) as caught:
        engine_options("deepl")
    assert KEY not in str(caught.value)
