import os
from pathlib import Path

import pytest

from prephrase.services import SERVICES


@pytest.fixture
def user(own_home, tmp_path, monkeypatch):
    """A new user's folder, and a keyring in a file."""
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in (
        "XDG_CONFIG_HOME",
        *(v for s in SERVICES.values() for f in s.fields for v in f.variables),
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "file_keyring.FileKeyring")
    return tmp_path
