"""The user's Prephrase folder, and the file in it that says where the daemon listens."""

import hashlib
import json
import os
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import platformdirs

from prephrase import __version__

_PACKAGES = ("prephrase", "prephrase_proto", "prephrase_models", "prephrase_daemon")


def home() -> Path:
    """On Windows the default lies in the user's profile, which other users cannot read."""
    default = platformdirs.user_data_path("prephrase", appauthor=False)
    folder = Path(os.environ.get("PREPHRASE_HOME") or default).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@cache
def build_version() -> str:
    """The release and a digest of its files, since two installs from git may share a number."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        spec = find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            for path in sorted(Path(folder).rglob("[!.]*.*")):
                if path.parent.name != "__pycache__" and path.is_file():
                    digest.update(path.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:8]}"


class Address(NamedTuple):
    port: int
    token: str
    pid: int

    @staticmethod
    def path() -> Path:
        return home() / "daemon.json"

    @staticmethod
    def read() -> "Address | None":
        try:
            fields = json.loads(Address.path().read_bytes())
            return Address(fields["port"], fields["token"], fields["pid"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def publish(self) -> None:
        # A temporary file is readable by its owner alone from the moment that it exists.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=home(), delete=False) as file:
            json.dump(self._asdict(), file)
        Path(file.name).replace(self.path())
