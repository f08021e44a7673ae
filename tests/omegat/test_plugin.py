import runpy
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from running import wait_until
from serving import CHEAP, free_port, serving

from prephrase.result import Result
from prephrase.segment import Segment
from prephrase_daemon.http.omegat import explain

build = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "connectors/omegat/build.py"))


def members(jar):
    with zipfile.ZipFile(jar) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def manifest():
    return members(build.SHIPPED)["META-INF/MANIFEST.MF"].decode()


def test_the_shipped_jar_was_built_from_this_source():
    assert build.source_digest() in manifest(), "run connectors/omegat/build.py"


def test_a_rebuild_gives_the_same_jar(tmp_path):
    if not (shutil.which("javac") and build.DEBIAN_OMEGAT.exists()):
        pytest.skip("needs a JDK and Debian's omegat")
    if build.compiler() not in manifest():
        pytest.skip("the jar was built by another release of javac")
    build.build(build.DEBIAN_OMEGAT, tmp_path / "new.jar")
    assert members(tmp_path / "new.jar") == members(build.SHIPPED)


def test_the_explanation_names_the_edit_and_what_it_replaced():
    result = Result(
        Segment("Starten Sie es."),
        baseline=Segment("Treten Sie es."),
        edited_source=Segment("Start it now."),
        signature="prephrase:1|engine:deepl|method:auto",
        notes=("A note.",),
    )
    assert explain("Kick off it just now.", result).splitlines() == [
        "Source edit: “Kick off” → “Start”; “just” removed",
        "Without it, deepl gave: Treten Sie es.",
        "A note.",
    ]


def test_omegat_reports_a_missing_daemon_then_inserts_a_tagged_translation(omegat, tmp_path):
    port = free_port()
    omegat.start("<p>Open the <b>café</b> door &amp; wait.</p><p>Next.</p>", port)
    omegat.window("^Prephrase$")
    output = omegat.project / "target" / "page.html"

    def is_translated():
        omegat.press("ctrl+m", "ctrl+d")  # Fetch or insert it; create the translated files.
        return output.exists() and "OPEN" in output.read_text("utf-8")

    with serving(tmp_path / "home", *CHEAP, "--http", port):
        wait_until(is_translated)
    assert "<p>OPEN THE <b>CAFÉ</b> DOOR &amp; WAIT.</p>" in output.read_text("utf-8")
