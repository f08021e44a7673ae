import subprocess
import sys

import pytest
from running import ECHO, UPPER, line_engine, prephrase, read_rows
from shared_data import ROOT

PLAIN = ["--from", "en", "--to", "de", "--method", "none"]


@pytest.fixture
def text_file(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("Good morning\n\nGood night\nGood morning\n", "utf-8")
    return path


def test_output_lands_beside_the_input_with_a_report(text_file, tmp_path):
    report = tmp_path / "report.jsonl"
    done = prephrase("translate", text_file, *PLAIN, "--engine", UPPER, "--report", report)
    assert (done.returncode, done.stdout) == (0, "")
    assert "3 translated" in done.stderr
    assert (tmp_path / "notes.de.txt").read_text() == "GOOD MORNING\n\nGOOD NIGHT\nGOOD MORNING\n"
    fields = ["source", "edited_source", "baseline", "translation", "engine_calls"]
    rows = read_rows(report)
    assert [rows[1][name] for name in fields] == [*["Good night"] * 2, *["GOOD NIGHT"] * 2, 1]


def test_an_output_that_someone_edited_is_never_overwritten(text_file, tmp_path):
    output = tmp_path / "notes.de.txt"
    prephrase("translate", text_file, *PLAIN, "--engine", UPPER)
    prephrase("translate", text_file, *PLAIN, "--engine", ECHO)
    assert output.read_text() == text_file.read_text()
    output.write_text("a day's work")
    prephrase("translate", text_file, *PLAIN, "--engine", UPPER)
    assert output.read_text() == "a day's work"
    assert (tmp_path / "notes.de-2.txt").read_text().startswith("GOOD")


def test_a_folder_keeps_its_shape_and_a_bad_file_stops_no_other(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "bad.xlf").write_text("<xliff")
    (tmp_path / "in" / "deep" / "a.txt").write_text("Hello\n")
    done = prephrase("translate", "in", "-o", "out", *PLAIN, "--engine", UPPER, cwd=tmp_path)
    assert done.returncode == 1 and "bad.xlf" in done.stderr
    assert (tmp_path / "out" / "deep" / "a.txt").read_text() == "HELLO\n"


def test_a_file_without_languages_stops_no_other(text_file, tmp_path):
    flags = ["--method", "none", "--engine", ECHO, "-o", tmp_path / "out"]
    done = prephrase("translate", text_file, ROOT / "examples" / "manual.xlf", *flags)
    assert done.returncode == 2 and "notes.txt" in done.stderr
    assert (tmp_path / "out" / "manual.xlf").exists()


def test_preedit_does_not_take_the_results_of_translate(own_home, text_file):
    flags = [text_file, *PLAIN, "--engine", UPPER]
    prephrase("translate", *flags)
    assert "results for 2." in prephrase("translate", *flags, "--dry-run").stdout
    assert "results for 0." in prephrase("preedit", *flags, "--dry-run").stdout


def test_a_failed_segment_is_listed_and_the_rest_are_written(text_file, tmp_path):
    engine = line_engine("'' if 'night' in line else line.upper()")
    done = prephrase("translate", text_file, *PLAIN, "--engine", engine)
    assert done.returncode == 1 and "empty translation" in done.stderr
    assert (tmp_path / "notes.de.txt").read_text() == "GOOD MORNING\n\n\nGOOD MORNING\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["missing.xlf"], 1, "missing.xlf"),
        (["notes.txt", "--to", "de"], 2, "source language"),
        (["notes.txt", *PLAIN, "--engine", "nonesuch"], 2, "unknown engine"),
        (["notes.txt", *PLAIN, "--to", "ja", "--engine", "t5-small"], 1, "en to ja"),
        (["notes.txt", *PLAIN, "--engine", line_engine("1 / 0")], 1, "exit status 1"),
        (["notes.txt", *PLAIN, "-o", "notes.txt"], 2, "over an input"),
        (["notes.txt", *PLAIN, "--report", "r.pdf"], 2, ".jsonl"),
        (["notes.txt", *PLAIN, "--profile", "nonesuch"], 2, "unknown profile"),
    ],
)
def test_a_fault_gives_one_line_and_no_output(text_file, tmp_path, arguments, status, cause):
    done = prephrase("translate", *arguments, cwd=tmp_path)
    lines = [line for line in done.stderr.splitlines() if line.strip() and "segment/s" not in line]
    assert done.returncode == status
    assert len(lines) == 1 and cause in lines[0]
    assert list(tmp_path.iterdir()) == [text_file]


def test_a_model_that_cannot_be_fetched_is_named(own_home, text_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PREPHRASE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = prephrase("translate", text_file, *PLAIN, "--engine", "t5-small")
    assert done.returncode == 1
    assert "cannot download the model google-t5/t5-small" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "notes.de.txt").exists()


def test_flags_beat_variables_which_beat_the_file(own_home, text_file, tmp_path, monkeypatch):
    own_home.mkdir()
    (own_home / "settings.toml").write_text('from = "en"\nto = "fr"\nmethod = "none"\n')
    monkeypatch.setenv("PREPHRASE_ENGINE", UPPER)
    prephrase("translate", text_file)
    monkeypatch.setenv("PREPHRASE_TO", "es")
    prephrase("translate", text_file)
    prephrase("translate", text_file, "--to", "IT_it")
    names = {path.name for path in tmp_path.glob("notes.*.txt")}
    assert names == {"notes.fr.txt", "notes.es.txt", "notes.it-IT.txt"}


def test_plain_translation_loads_no_model_but_the_engine(own_home, text_file):
    assert prephrase("translate", text_file, *PLAIN, "--engine", "t5-small").returncode == 0
    assert "Models: t5-small\n" in prephrase("status").stdout


def test_help_imports_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "prephrase_connectors", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "prephrase_connectors" in imported
    assert not imported & {"torch", "transformers", "ctranslate2", "numpy", "grpc", "lxml"}
