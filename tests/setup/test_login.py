"""Each system's login entry. Windows' registry is a stand-in, as these tests run on Linux."""

import plistlib
import sys
from contextlib import nullcontext
from types import SimpleNamespace

from prephrase_connectors.setup.login import Autostart, LaunchAgent, RunKey


def test_macos_gets_a_launch_agent(user):
    command = ["/Users/Zoë & Co/python", "login.py"]
    LaunchAgent().add(command)
    job = plistlib.loads((user / "Library/LaunchAgents/org.prephrase.daemon.plist").read_bytes())
    assert (job["ProgramArguments"], job["RunAtLoad"]) == (command, True)
    LaunchAgent().remove()
    assert not LaunchAgent().exists()


def test_a_desktop_entry_quotes_what_its_specification_reserves(user):
    Autostart().add(["/a b/100%/$x", 'say "\\'])
    line = r'Exec="/a b/100%%/\\$x" "say \\"\\\\"'
    assert line in (user / ".config/autostart/prephrase.desktop").read_text().splitlines()


def test_windows_gets_a_run_value_that_opens_no_window(tmp_path, monkeypatch):
    values = {}

    def present(name):
        if name not in values:
            raise FileNotFoundError
        return name

    registry = SimpleNamespace(
        HKEY_CURRENT_USER=None,
        REG_SZ=1,
        CreateKey=lambda *_: nullcontext(),
        SetValueEx=lambda key, name, reserved, kind, value: values.update({name: value}),
        QueryValueEx=lambda key, name: (values[present(name)], 1),
        DeleteValue=lambda key, name: values.pop(present(name)),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    (tmp_path / "pythonw.exe").touch()
    item = RunKey()
    item.remove()
    item.add([str(tmp_path / "python.exe"), "a b.py"])
    assert values == {"Prephrase": f'{tmp_path / "pythonw.exe"} "a b.py"'}
    assert item.exists()
    item.remove()
    assert not item.exists()
