"""A keyring backend for tests, so that they never touch the real one."""

from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        path = Path.home() / f"{username}.secret"
        return path.read_text() if path.exists() else None

    def set_password(self, service, username, password):
        (Path.home() / f"{username}.secret").write_text(password)
