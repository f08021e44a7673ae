"""The real models, through the real daemon and the real commands."""

import json
import shutil

import pytest
from lxml import etree
from running import ECHO, EN_DE, line_engine, prephrase, read_rows, write_rows
from shared_data import ROOT

from prephrase.options import Options
from prephrase.segment import Segment

XLIFF = "{urn:oasis:names:tc:xliff:document:1.2}"
ANIMALS = {"dog": "Hund", "bird": "Vogel", "fish": "Fisch", "bear": "Bär", "lion": "Löwe"}
PLACES = {"garden": "Garten", "forest": "Wald", "house": "Haus", "river": "Fluss"}
VERBS = {"sleeps": "schläft", "plays": "spielt", "waits": "wartet"}
CORPUS = [
    {"source": f"The {a} {v} in the {p}.", "reference": f"Der {tier} {verb} im {ort}."}
    for a, tier in ANIMALS.items()
    for p, ort in PLACES.items()
    for v, verb in VERBS.items()
]
# A black box that leaves the last noun in English, unless the sentence looks like a list item.
FICKLE = line_engine(
    f"(lambda w, d: f'Der {{d[w[1]]}} {{d[w[2]]}} im {{w[5] if line[0] == \"T\" else d[w[5]]}}.')"
    f"(line.strip('•-–* .,:;!').split(), {ANIMALS | PLACES | VERBS})"
)
EN_TO_DE = ["--from", "en", "--to", "de"]


@pytest.mark.parametrize("method", ["auto", "targeted"])
def test_the_main_job(tmp_path, method):
    manual = shutil.copy(ROOT / "examples" / "manual.xlf", tmp_path)
    report = tmp_path / "report.jsonl"
    flags = ["--engine", "t5-small", "--method", method, "--report", report]
    done = prephrase("translate", manual, *flags)
    assert done.returncode == 0, done.stderr
    rows = read_rows(report)
    assert len(rows) >= 30 and not any(row["notes"] for row in rows)
    assert any(row["engine_calls"] > 1 for row in rows)
    for row in rows:
        assert (row["edited_source"] == row["source"]) == (row["translation"] == row["baseline"])
    filled = etree.parse(next(tmp_path.glob("*.de*.xlf")))
    targets = filled.findall(f".//{XLIFF}target[@state='needs-review-translation']")
    assert len(targets) == len(rows)
    for target in targets:
        source = target.getparent().find(f"{XLIFF}source")
        tags = [
            sorted((e.tag, e.get("id")) for e in side.iterdescendants())
            for side in (source, target)
        ]
        assert tags[0] == tags[1]


@pytest.mark.parametrize("method", ["untargeted", "word-sub"])
def test_the_papers_baselines_try_edits(client, method):
    source = Segment("We aim to provide a pleasant shopping experience for our customers.")
    result = client.translate(source, EN_DE, Options(engine="t5-small", method=method))
    assert result.engine_calls > 1 and "Kunden" in result.translation.text


def test_score_and_align_keep_the_input_order(tmp_path):
    rows = [
        {"source": "The dog sleeps.", "translation": "Der Hund schläft.", "lp": "en-de", "id": 1},
        {"source": "Good night", "translation": "Gute Nacht", "lp": "en-de", "id": 2},
        {"source": "The dog sleeps.", "translation": "Der Zug hupt.", "lp": "en-de", "id": 3},
    ]
    done = prephrase("score", write_rows(tmp_path / "score.jsonl", rows))
    good, _, bad = scored = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["id"] for row in scored] == [1, 2, 3]
    assert good["estimate"] > bad["estimate"] and bad["errors"]
    rows = [{"source_tokens": ["red", "wine"], "target_tokens": ["vin", "rouge"]}]
    done = prephrase("align", write_rows(tmp_path / "align.jsonl", rows))
    assert json.loads(done.stdout)["links"] == [[0, 1], [1, 0]]


@pytest.mark.parametrize("line", ["{", "[]", '{"source": 1}', '{"source": "\\ud800"}'])
def test_a_bad_row_is_named(tmp_path, line):
    (tmp_path / "rows.jsonl").write_text(f"\n{line}\n")
    done = prephrase("score", tmp_path / "rows.jsonl")
    assert (done.returncode, done.stdout) == (1, "") and "rows.jsonl, line 2" in done.stderr


def test_evaluate_finds_a_real_gain_and_no_false_one(tmp_path):
    corpus, report = write_rows(tmp_path / "test.jsonl", CORPUS), tmp_path / "report.jsonl"
    flags = [corpus, *EN_TO_DE, "--method", "auto", "--report"]
    done = prephrase("evaluate", *flags, report, "--engine", FICKLE)
    assert "Prephrase helps command on this text" in done.stdout, done.stderr
    plain, auto = read_rows(report)
    assert plain["chrF"]["gain"] == 0 and auto["losses"] == 0
    assert 0 < auto["chrF"]["gain"] <= auto["oracle"] == pytest.approx(100 - plain["chrF"]["score"])
    done = prephrase("evaluate", *flags, tmp_path / "report.html", "--engine", ECHO)
    assert "no clear difference" in done.stdout
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")


def test_a_trained_selector_learns_and_is_used(tmp_path, monkeypatch):
    # These judges like English left in the German, which the shipped selector does not.
    rows = [
        {"source": row["source"], "translation": text, "lp": "en-de", "score": score}
        for row in CORPUS
        for text, score in ((row["reference"], 0), (f"{row['reference']} {row['source']}", 1))
    ]
    judged = write_rows(tmp_path / "judged.jsonl", rows)
    assert (
        prephrase("train", "selector", "--corpus", judged, "-o", tmp_path / "own").returncode == 0
    )

    def prefers_the_second():
        first, second, *_ = map(json.loads, prephrase("score", judged).stdout.splitlines())
        return second["estimate"] > first["estimate"]

    assert not prefers_the_second()
    monkeypatch.setenv("PREPHRASE_MODELS_ESTIMATOR", str(tmp_path / "own"))
    assert prefers_the_second()


def test_training_from_a_memory_and_from_too_little(tmp_path, monkeypatch):
    corpus = write_rows(tmp_path / "memory.jsonl", CORPUS * 2)
    flags = ["-o", tmp_path / "own", *EN_TO_DE, "--engine", FICKLE]
    for kind in ("selector", "align"):
        done = prephrase("train", kind, "--corpus", corpus, *flags)
        assert done.returncode == 0, done.stderr
    monkeypatch.setenv("PREPHRASE_MODELS_ALIGNER", str(tmp_path / "own"))
    rows = [{"source_tokens": ["the", "bear", "waits"], "target_tokens": ["wartet", "der", "Bär"]}]
    done = prephrase("align", write_rows(tmp_path / "align.jsonl", rows))
    assert {(0, 1), (1, 2), (2, 0)} <= set(map(tuple, json.loads(done.stdout)["links"]))
    done = prephrase("train", "align", "--corpus", write_rows(corpus, CORPUS[:3]), *flags)
    assert done.returncode == 1 and "needs 100 or more" in done.stderr
