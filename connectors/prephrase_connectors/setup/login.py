"""Starting the daemon at login, by each system's own means for one user. No admin rights."""

import os
import plistlib
import re
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from prephrase_connectors.files import write_atomically
from prephrase_proto.home import home

_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
_NAME = "Prephrase"
# A login has a short PATH and none of the shell's variables, and Windows' Run key cannot set any.
_CARRIED_VARIABLES = ("PATH", "PREPHRASE_MODELS", "HF_HOME")
_SCRIPT = """\
# Written by `prephrase setup` and run at login. Format 1.
import os
import sys

os.environ.update({variables!a})
# Under pythonw.exe, each program that the daemon starts would open a console window.
sys.executable = {python!a}
from prephrase_connectors.cli import main

sys.exit(main(["serve", "--background"]))
"""


class LoginItem(Protocol):
    """An entry that runs a command at login."""

    def add(self, command: list[str]) -> None: ...
    def remove(self) -> None: ...
    def exists(self) -> bool: ...


class _File:
    path: Path

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def exists(self) -> bool:
        return self.path.exists()


class LaunchAgent(_File):
    """macOS."""

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / "org.prephrase.daemon.plist"

    def add(self, command: list[str]) -> None:
        job = {
            "Label": self.path.stem,
            "ProgramArguments": command,
            "RunAtLoad": True,
            "AbandonProcessGroup": True,  # The command starts the daemon and ends.
        }
        write_atomically(self.path, plistlib.dumps(job))


class Autostart(_File):
    """Linux desktops, by the XDG autostart and desktop entry specifications."""

    def __init__(self) -> None:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.path = folder / "autostart" / "prephrase.desktop"

    def add(self, command: list[str]) -> None:
        quoted = " ".join('"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"' for word in command)
        line = quoted.replace("\\", "\\\\").replace("%", "%%")
        entry = f"[Desktop Entry]\nType=Application\nName={_NAME}\nExec={line}\nTerminal=false\n"
        write_atomically(self.path, entry.encode())


class RunKey:
    """Windows."""

    def __init__(self) -> None:
        self._registry = import_module("winreg")

    def _key(self) -> Any:
        return self._registry.CreateKey(self._registry.HKEY_CURRENT_USER, _RUN_KEY)

    def add(self, command: list[str]) -> None:
        windowless = Path(command[0]).with_name("pythonw.exe")
        program = str(windowless) if windowless.exists() else command[0]
        line = subprocess.list2cmdline([program, *command[1:]])
        with self._key() as key:
            self._registry.SetValueEx(key, _NAME, 0, self._registry.REG_SZ, line)

    def remove(self) -> None:
        with self._key() as key, suppress(FileNotFoundError):
            self._registry.DeleteValue(key, _NAME)

    def exists(self) -> bool:
        with self._key() as key, suppress(FileNotFoundError):
            return bool(self._registry.QueryValueEx(key, _NAME))
        return False


def login_item() -> LoginItem:
    kinds: dict[str, type[LoginItem]] = {"win32": RunKey, "darwin": LaunchAgent}
    return kinds.get(sys.platform, Autostart)()


def start_at_login(item: LoginItem) -> None:
    variables = {name: os.environ[name] for name in _CARRIED_VARIABLES if name in os.environ}
    variables["PREPHRASE_HOME"] = str(home())
    script = home() / "login.py"
    write_atomically(script, _SCRIPT.format(variables=variables, python=sys.executable).encode())
    item.add([sys.executable, "-P", str(script)])
