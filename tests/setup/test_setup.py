import os
import shlex
import socket
import subprocess
import sys
import threading
import tomllib

import pytest
from fake_services import KEY, fake_service
from running import EN_DE, UPPER, line_engine, prephrase, stop_daemon
from serving import CHEAP, Server, free_port, serving

from prephrase.languages import LanguagePair
from prephrase_connectors.settings import settings_path
from prephrase_connectors.setup import TOOLS
from prephrase_connectors.setup.login import login_item
from prephrase_connectors.setup.tools import instructions, omegat_folder
from prephrase_connectors.setup.trial import trial_languages
from prephrase_proto.launch import connect

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="would add a real login item")


def settings():
    return tomllib.loads(settings_path().read_text())


def translation_at(port):
    with Server(f"http://127.0.0.1:{port}") as server:
        return server.translation("hello")


def test_a_tool_is_served_after_setup_a_login_and_any_command(user, monkeypatch):
    port = free_port()
    (user / "shout.py").write_text("import sys; print(sys.stdin.read().upper(), end='')")
    flags = ["--engine", f"command:{shlex.quote(sys.executable)} shout.py", "--method", "none"]
    run = prephrase("setup", "--yes", "--tool", "OmegaT", "--port", port, *flags, cwd=user)
    assert run.returncode == 0, run.stderr
    assert "THE PRINTER" in run.stderr
    assert (omegat_folder() / "plugins" / "prephrase-omegat.jar").read_bytes().startswith(b"PK")
    assert f"port={port}\n" in (omegat_folder() / "prephrase.properties").read_text()
    assert translation_at(port) == "HELLO"

    stop_daemon()
    command = login_item().path.read_text().partition("Exec=")[2].splitlines()[0]
    subprocess.run(shlex.split(command), env={"HOME": str(user)}, cwd="/", check=True)
    assert translation_at(port) == "HELLO"

    stop_daemon()
    with monkeypatch.context() as one_command:
        one_command.setenv("PREPHRASE_ENGINE", line_engine("'the wrong engine'"))
        one_command.setenv("PREPHRASE_IDLE_SECONDS", "0.001")
        connect().close()
    assert translation_at(port) == "HELLO"

    port = free_port()
    assert prephrase("setup", "--yes", "--port", port).returncode == 0
    assert f"port={port}\n" in (omegat_folder() / "prephrase.properties").read_text()

    (user / "shout.py").unlink()  # Undoing it needs no working engine.
    assert prephrase("setup", "--no-login").returncode == 0
    assert not login_item().exists()
    assert prephrase("setup", "--login").returncode == 0
    assert login_item().exists()
    assert prephrase("setup", "--tool", "none").returncode == 0
    assert not login_item().exists()
    assert not [path for path in omegat_folder().rglob("*") if path.is_file()]
    assert settings().keys() == {"format", "engine", "method"}


def test_a_slip_at_the_terminal_is_asked_again_at_once(user):
    import pty

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"t5-smal\nt5-small\nGerman\n\nSpanish\nFrench\n\n")
    run = prephrase("setup", "--method", "none", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert run.returncode == 0, run.stderr
    for cause in ("unknown engine 't5-smal'", "from en, and not from de", "fr, ro, and not to es"):
        assert cause in run.stderr
    assert "imprimante" in run.stderr
    assert settings()["engine"] == "t5-small"


@pytest.mark.parametrize(
    ("source", "target", "offered", "expected"),
    [
        ("", "", "", "en de"),
        ("", "en-GB", "", "de en-GB"),
        ("fr", "", "", "fr en"),
        ("", "", "es-en en-es", "en es"),
        ("es_MX", "", "en-es es-ca", "es-MX ca"),
        ("", "", "en-fr en-de", "en de"),
    ],
)
def test_the_trial_is_in_languages_that_the_engine_has(source, target, offered, expected):
    pairs = [LanguagePair(*pair.split("-")) for pair in offered.split()]
    assert " ".join(trial_languages(source, target, pairs)) == expected


@pytest.fixture
def service():
    with fake_service("libretranslate") as server:
        yield server.options["url"]


def test_the_questions_and_a_key(user, service):
    port = free_port()
    before = "# Mine.\niterations = 2\n"
    settings_path().write_text(before)

    def answer(key):
        answers = ["LibreTranslate", service, key, "", "fr", "wordfast", "no"]
        return prephrase("setup", "--method", "none", "--port", port, input="\n".join(answers))

    refused = answer("a-wrong-key")
    assert refused.returncode == 1
    assert settings_path().read_text() == before
    assert not list(user.glob("*.secret"))

    run = answer(KEY)
    assert run.returncode == 0, run.stderr
    assert settings_path().read_text().startswith(before)
    assert settings()["libretranslate"] == {"url": service}
    assert (user / "libretranslate.key.secret").read_text() == KEY
    assert KEY not in run.stderr + run.stdout + settings_path().read_text()
    assert not login_item().exists()
    printed = next(word for word in run.stdout.split() if "TranslatePost" in word)
    assert "trgLangCode=fr" in printed
    with Server(f"http://127.0.0.1:{port}") as wordfast:
        assert wordfast.post(printed.replace("{ss}", "hi")).json()["translation"] == "HI"


def test_a_key_does_not_follow_a_change_of_provider(user, monkeypatch):
    pytest.importorskip("openai")
    with fake_service("openai") as other:  # It would accept the key, if it were sent.
        flags = ["--option", "model=any", "--option", f"url={other.options['url']}"]
        flags += ["--yes", "--engine", "openai", "--method", "none"]
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert prephrase("setup", *flags).returncode == 1
        monkeypatch.setenv("PREPHRASE_OPENAI_KEY", KEY)
        assert prephrase("setup", *flags).returncode == 0


def test_a_key_is_found_once_the_keyring_has_it(user):
    pytest.importorskip("deepl")
    with fake_service("deepl") as deepl:
        flags, url = ("--engine", "deepl", "--method", "none"), deepl.options["url"]
        with serving(user / "other", *flags, PREPHRASE_DEEPL_URL=url) as server:
            assert "needs its key" in server.libre("hello").json()["error"]
            (user / "deepl.key.secret").write_text(KEY)
            assert server.translation("a <b>big</b> dog") == "A <b>BIG</b> DOG"


def test_a_port_in_use_is_reported_and_files_still_work(user):
    with socket.create_server(("127.0.0.1", 0)) as other:
        threading.Thread(target=lambda: other.accept()[0].close(), daemon=True).start()
        run = prephrase("setup", "--tool", "trados", "--port", other.getsockname()[1], *CHEAP, "-y")
        assert run.returncode == 1
        assert "another program" in run.stderr
        with connect() as client:
            assert client.status().pid


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--engine", "libretranslate", "--option", "key=secret"], "PREPHRASE_LIBRETRANSLATE_KEY"),
        (["--engine", UPPER, "--option", "colour=red"], "options are"),
        (["--login"], "no CAT tool is set up"),
        (["--port", "0"], "from 1 to 65535"),
    ],
)
def test_wrong_usage_writes_nothing(user, flags, cause):
    run = prephrase("setup", "--yes", *flags)
    assert (run.returncode, cause in run.stderr) == (2, True)
    assert not settings_path().exists()


@pytest.mark.parametrize("tool", sorted(set(TOOLS) - {"none", "omegat"}))
def test_each_tool_is_told_the_port_but_not_the_token(tool, tmp_path):
    text = instructions(tool, 8765, "a-secret-token", EN_DE, tmp_path)
    assert "8765" in text
    assert "a-secret-token" not in text
