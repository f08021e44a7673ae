"""Debian's OmegaT on a virtual screen, with the shipped plugin and nothing that goes online."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from running import wait_until

from prephrase_connectors.setup.tools import install_plugin

JAR = Path("/usr/share/omegat/OmegaT.jar")
PROJECT = """<omegat><project version="1.0">
<source_dir>__DEFAULT__</source_dir><target_dir>__DEFAULT__</target_dir>
<tm_dir>__DEFAULT__</tm_dir><glossary_dir>__DEFAULT__</glossary_dir>
<dictionary_dir>__DEFAULT__</dictionary_dir>
<source_lang>EN-US</source_lang><target_lang>DE-DE</target_lang>
</project></omegat>"""
ONLINE = "google google2 belazar apertium microsoft mymemory_human mymemory_machine yandex".split()
SWITCHED_OFF = [*(f"allow_{name}_translate" for name in ONLINE), "taas_lookup"]


class OmegaT:
    def __init__(self, folder, display):
        self.project, self._config = folder / "project", folder / "config"
        self.environment = {**os.environ, "DISPLAY": display}
        self.process = None

    def start(self, html, port):
        for name in ("source", "target", "tm", "glossary", "dictionary", "omegat"):
            (self.project / name).mkdir(parents=True)
        (self.project / "omegat.project").write_text(PROJECT)
        page = f'<html><head><meta charset="UTF-8"></head><body>{html}</body></html>'
        (self.project / "source" / "page.html").write_text(page, "utf-8")
        install_plugin(self._config, port, "")
        values = dict.fromkeys(SWITCHED_OFF, "false") | {"lt_disabled": "true"}
        lines = "".join(f"<{name}>{value}</{name}>\n" for name, value in values.items())
        preferences = f'<omegat>\n<preference version="1.0">\n{lines}</preference>\n</omegat>\n'
        (self._config / "omegat.prefs").write_text(f'<?xml version="1.0"?>\n{preferences}')
        java = ["java", "-XX:TieredStopAtLevel=1", f"-Duser.home={self._config}", "-jar", JAR]
        self.process = subprocess.Popen(
            [*java, self.project, f"--config-dir={self._config}"],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        )
        self.main_window = self.window(":: project")

    def xdotool(self, *arguments):
        run = subprocess.run(["xdotool", *arguments], env=self.environment, capture_output=True)
        return run.stdout.decode().split()

    def window(self, title):
        def found():
            assert self.process.poll() is None, "OmegaT has exited"
            return self.xdotool("search", "--onlyvisible", "--name", title)

        return wait_until(found)[0]

    def press(self, *keys):
        # No window manager runs, so the editor gets the keyboard only by a click.
        self.xdotool("windowraise", self.main_window, "windowfocus", self.main_window)
        self.xdotool("mousemove", "--window", self.main_window, "60", "80", "click", "1")
        self.xdotool("key", "--delay", "150", *keys)


@pytest.fixture
def omegat(tmp_path):
    if not JAR.exists() or not all(map(shutil.which, ("java", "Xvfb", "xdotool"))):
        pytest.skip("needs Debian's omegat, xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as screen:
        omegat = OmegaT(tmp_path, f":{int(screen.stdout.readline())}")
        try:
            yield omegat
        finally:
            if omegat.process:
                omegat.process.kill()
                omegat.process.wait()
            screen.terminate()
