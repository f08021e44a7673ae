import socket
import threading

from running import UPPER, line_engine, prephrase

from prephrase_connectors.settings import settings_path


def test_a_working_engine_is_shown_translating():
    run = prephrase("doctor", "--engine", UPPER)
    assert run.returncode == 0
    assert "ok    Engine: command, en to de: The printer is not responding. → THE" in run.stdout


def test_a_failing_engine_is_named():
    run = prephrase("doctor", "--engine", line_engine("sys.exit(7)"))
    assert run.returncode == 1
    assert "exit status 7" in run.stdout.partition("FAIL  Engine")[2]


def test_a_paid_engine_is_called_only_when_asked(tmp_path, monkeypatch):
    record = tmp_path / "called"
    engine = line_engine(f"open({str(record)!r}, 'w') and line.upper()")
    monkeypatch.setenv("PREPHRASE_COMMAND_PRICE", "20")
    assert "--spend" in prephrase("doctor", "--engine", engine).stdout
    assert not record.exists()
    assert prephrase("doctor", "--engine", engine, "--spend").returncode == 0
    assert record.exists()


def test_missing_models_are_listed_and_not_fetched(own_home, tmp_path, monkeypatch):
    monkeypatch.setenv("PREPHRASE_MODELS", str(tmp_path / "models"))
    run = prephrase("doctor")
    assert run.returncode == 0
    assert "labse is not on disk" in run.stdout
    assert "opus-mt-en-de is not on disk" in run.stdout
    assert not (tmp_path / "models").exists()


def test_broken_settings(own_home):
    settings_path().write_text("engine = ")
    run = prephrase("doctor")
    assert run.returncode == 1
    assert run.stdout.startswith(f"FAIL  Settings: {settings_path()}")


def test_a_cat_tool_that_would_reach_another_program(own_home):
    with socket.create_server(("127.0.0.1", 0)) as other:
        threading.Thread(target=lambda: other.accept()[0].close(), daemon=True).start()
        settings_path().write_text(f"http = {other.getsockname()[1]}")
        run = prephrase("doctor", "--engine", UPPER)
    assert run.returncode == 1
    assert "FAIL  CAT tools: not served on port" in run.stdout
