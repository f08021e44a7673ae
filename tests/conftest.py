import os

import hypothesis
import pytest
from fake_services import fake_service
from running import stop_daemon

from prephrase_proto.launch import connect

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """One Prephrase folder, and so one daemon, for all tests that don't ask for their own."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("PREPHRASE_") and name != "PREPHRASE_MODELS":
                patch.delenv(name)
        patch.setenv("PREPHRASE_HOME", str(tmp_path_factory.mktemp("home")))
        yield
        stop_daemon()


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """A fresh Prephrase folder, with no daemon yet."""
    monkeypatch.setenv("PREPHRASE_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    stop_daemon()


@pytest.fixture
def client():
    with connect() as client:
        yield client


@pytest.fixture
def deepl(monkeypatch):
    """A paid service that counts what it bills, and that commands are set to use."""
    with fake_service("deepl") as server:
        for name, value in server.options.items():
            monkeypatch.setenv(f"PREPHRASE_DEEPL_{name.upper()}", value)
        yield server
