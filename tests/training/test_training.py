import json
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from running import prephrase, program_engine, read_rows, write_rows
from training.toy import SEEN, UNSEEN, without_links

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair
from prephrase.roles import EditRequest
from prephrase.segment import Segment
from prephrase_models.editors.trained import ReorderingEditor, TrainedParaphraser
from prephrase_models.engines.trained import TrainedEngine
from prephrase_models.preorderer import Preorderer

JA_EN = LanguagePair("ja", "en")


def made(folder):
    return json.loads((folder / "training.json").read_bytes())["made"]


def test_a_translator_learns_and_its_folder_is_an_engine(translator, tmp_path):
    text, report = tmp_path / "unseen.txt", tmp_path / "report.jsonl"
    text.write_text("\n".join(row["source"] for row in UNSEEN), "utf-8")
    flags = ["--from", "ja", "--to", "en", "--method", "none", "--report", report]
    done = prephrase("translate", text, *flags, "--engine", translator.name, cwd=translator.parent)
    assert done.returncode == 0, done.stderr
    rows = zip(read_rows(report), UNSEEN, strict=True)
    assert sum(row["translation"] == wanted["reference"] for row, wanted in rows) >= 18
    assert made(translator).items() >= {"corpus": "toy.jsonl", "steps": 40, "seed": 1}.items()
    assert not (translator / "unfinished").exists()


def test_the_engine_keeps_lines_and_takes_any_spacing_or_length(translator):
    engine, row = TrainedEngine(translator), SEEN[0]
    texts = [row["source"], " ".join(row["source_tokens"]), f"{row['source'] * 2}\n1.5", "あ" * 900]
    plain, spaced, lines, long = engine.translate(list(map(Segment, texts)), JA_EN)
    assert plain == spaced
    assert lines.text == f"{plain.text} {plain.text}\n1.5"
    assert long.text
    with pytest.raises(SetupError, match="translates ja to en, not ja to de"):
        engine.check(LanguagePair("ja", "de"))


def test_using_a_trained_folder_needs_no_torch(translator):
    code = (
        "import sys, pathlib, prephrase_models.registry as registry\n"
        "registry.Models().trained_engine(pathlib.Path(sys.argv[1]))\n"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, translator], check=True)


def test_a_preorderer_learns_the_order_and_what_to_drop(translator):
    orders = Preorderer(translator / "preorder")([row["source_tokens"] for row in UNSEEN])
    assert orders == [[0, 5, 2, 3, 6]] * len(UNSEEN)
    scores = made(translator / "preorder")
    assert scores["dev_ribes"] > 0.95 > 0.85 > scores["dev_ribes_unreordered"]


def test_the_reordering_editor_keeps_every_word(translator):
    text = "先生は赤い本を買う。猫は青い車を探す。"
    rewrites = ReorderingEditor(translator / "preorder").rewrite([EditRequest(text, text, "ja")])
    assert rewrites == [["先生は買う赤い本を。猫は探す青い車を。"]]


def test_the_method_preorder_offers_the_reordered_source(translator, tmp_path, monkeypatch):
    text, report = tmp_path / "text.txt", tmp_path / "report.jsonl"
    text.write_text("先生は赤い本を買う。", "utf-8")
    flags = [text, "--from", "ja", "--to", "en", "--method", "preorder", "--report", report]
    good, bad = "The teacher buys the red book.", "The weather is on a blue shelf."
    engine = program_engine(
        f"import sys\nfor line in sys.stdin: print({good!r} if '買う赤い' in line else {bad!r})"
    )
    refused = prephrase("translate", *flags, "--engine", engine)
    assert refused.returncode == 1 and "prephrase train preorder" in refused.stderr
    monkeypatch.setenv("PREPHRASE_MODELS_PREORDERER", str(translator / "preorder"))
    assert prephrase("translate", *flags, "--engine", engine).returncode == 0
    assert read_rows(report)[0]["translation"] == good


def test_our_aligner_stands_in_for_gold_links(train, tmp_path, capsys):
    corpus = write_rows(tmp_path / "plain.jsonl", without_links(SEEN[:120]))
    assert train("preorder", corpus, tmp_path / "out", "--steps", 20) == 0
    scores = made(tmp_path / "out")
    assert scores["gold_pairs"] == 0 and scores["dev_ribes"] > scores["dev_ribes_unreordered"] + 0.1
    assert "RIBES" in capsys.readouterr().out


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(
    train, corpus, tmp_path, monkeypatch, capsys
):
    from prephrase_models.training.loop import _Run

    def weights(name):
        return (tmp_path / name / "weights" / "model.safetensors").read_bytes()

    def interrupted(run, batch, step=_Run.step):
        if run.outcome.steps == 5:
            raise KeyboardInterrupt
        return step(run, batch)

    assert train("preorder", corpus, tmp_path / "whole", "--steps", 8) == 0
    with monkeypatch.context() as patch:
        patch.setattr(_Run, "step", interrupted)
        assert train("preorder", corpus, tmp_path / "broken", "--steps", 8) == 130
    assert train("preorder", corpus, tmp_path / "broken", "--steps", 8) == 0
    assert "after step 5" in capsys.readouterr().err
    assert weights("broken") == weights("whole")
    assert train("preorder", corpus, tmp_path / "broken", "--steps", 8, "--seed", 2) == 0
    assert weights("broken") != weights("whole")


def test_the_best_checkpoint_is_kept_and_a_spent_budget_ends_the_run(tmp_path, monkeypatch):
    import torch

    from prephrase_models.training.loop import Budget, Task, fit

    def task():
        model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(model.weight)
        # Training pulls the weight up for ever; the development split wants it to stop early.
        return Task(
            model, False, lambda b, _: (model.weight - b[0]).abs().sum(), bool, [9], [3e-4], 1
        )

    drifting = task()
    outcome = fit(drifting, Budget(0, steps=20), tmp_path / "steps", "test")
    assert outcome.best_step < 8 and outcome.steps == 20
    assert drifting.model.weight.item() == pytest.approx(3e-4, abs=1e-4)
    slow = task()
    clock = SimpleNamespace(monotonic=count().__next__, process_time=float)  # A second a step.
    monkeypatch.setattr("prephrase_models.training.loop.time", clock)
    assert 40 < fit(slow, Budget(60), tmp_path / "time", "test").steps <= 60


def test_a_paraphraser_learns_from_back_translations(train, corpus, tmp_path):
    # This engine says 教師 for 先生, so the model should learn to say 先生 for 教師.
    table = {row["reference"]: row["source"].replace("先生", "教師") for row in SEEN}
    (tmp_path / "table.json").write_text(json.dumps(table))
    engine = program_engine(
        f"import json, sys\ntable = json.load(open({str(tmp_path / 'table.json')!r}))\n"
        "for line in sys.stdin: print(table[line.strip()])"
    )
    assert train("paraphraser", corpus, tmp_path / "out", "--engine", engine, "--steps", 40) == 0
    text = "教師は赤い本を買う。"
    [rewrites] = TrainedParaphraser(tmp_path / "out").rewrite([EditRequest(text, text, "ja")])
    assert rewrites[0] == "先生は赤い本を買う。" and len(rewrites) > 5
    assert made(tmp_path / "out")["engine"] == "command"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no segment"),
        (SEEN[:5] * 50, "5 different pair(s)"),
        ([row | {"lp": "en-ja"} for row in SEEN], "look like 'ja', not 'en'"),
        ([row | {"lp": "ja-de"} for row in without_links(SEEN)], "look like 'en', not 'de'"),
        ([row | {"sure": [[0, 99]]} for row in SEEN], "line 1: each link"),
    ],
)
def test_an_unfit_corpus_is_refused(train, rows, message, tmp_path, capsys):
    assert train("translator", write_rows(tmp_path / "c.jsonl", rows), tmp_path / "out") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_other_files_are_never_replaced(train, corpus, tmp_path, capsys):
    (tmp_path / "weights").mkdir()
    assert train("translator", corpus, tmp_path) == 2
    assert "name a new folder" in capsys.readouterr().err
