import subprocess
import sys
from itertools import permutations

import pytest
from running import UPPER, prephrase

from prephrase.errors import SetupError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase_models import extras
from prephrase_models.catalogue import catalogue, model_for, models_for
from prephrase_models.engines import choose_engine
from prephrase_models.store import Store


def default_for(source, target):
    return choose_engine(Options(), LanguagePair(source, target)).model


def test_no_default_is_non_commercial_or_gated():
    pairs = permutations(["en", "de", "ja", "zh", "sw", "pt-BR"], 2)
    profiles = (models_for(Options(profile=name)).values() for name in ("lite", "standard"))
    chosen = [*(default_for(*pair) for pair in pairs), *(e for each in profiles for e in each)]
    assert all(entry.commercial and not entry.gated for entry in chosen)
    assert all(entry.commercial == ("NC" not in entry.licence) for entry in catalogue().values())
    assert default_for("en-US", "de").name == "opus-mt-en-de"
    assert default_for("en", "ja").name == "m2m100-418m"
    with pytest.raises(SetupError, match="such as madlad400-3b"):
        default_for("en", "eu")


@pytest.mark.parametrize(
    ("role", "name", "kind"),
    [
        ("estimator", "Unbabel/XCOMET-XXL", "comet"),
        ("estimator", "google/metricx-24-hybrid-xxl-v2p6", "metricx"),
        ("editor", "someone/model-GGUF/model-Q4.gguf", "gguf"),
        ("editor", "google/flan-t5-small", "seq2seq"),
    ],
)
def test_a_hub_id_is_known_by_its_family(role, name, kind):
    for profile in ("lite", "paper"):
        assert model_for(role, Options(profile=profile, models={role: name})).kind == kind


@pytest.mark.parametrize("name", ["metricx-24-large", "cometkiwi", "nonsense", "/no/such/folder"])
def test_a_model_that_cannot_serve_is_refused(name):
    with pytest.raises(UsageError, match="detector"):
        model_for("detector", Options(models={"detector": name}))


def test_the_list_marks_non_commercial_weights():
    lines = {line.split()[0]: line for line in prephrase("models", "list").stdout.splitlines()}
    assert "NON-COMMERCIAL, gated" in lines["xcomet-xl"]
    assert "NON-COMMERCIAL" not in lines["metricx-24-large"]


def test_a_missing_extra_is_named_before_any_download(own_store, monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "comet", "not-installed-anywhere")
    with pytest.raises(SetupError, match=r"needs the comet extra; run: .*pip install"):
        Store().fetch(catalogue()["xcomet-xl"])
    assert not own_store.exists()


def test_pulled_models_need_no_hub_and_others_fail_in_one_line(
    borrowing_store, hub, own_home, tmp_path, monkeypatch
):
    hub.gated.add(catalogue()["metricx-24-large"].hub)
    (tmp_path / "a.txt").write_text("We don't sell additional beverages.\n")
    job = ["translate", "a.txt", "--from", "en", "--to", "de", "-o", "b.txt"]

    def failure(*flags):
        run = prephrase(*job, *flags, cwd=tmp_path)
        assert run.returncode == 1 and not (tmp_path / "b.txt").exists()
        assert run.stderr.count("prephrase:") == 1, run.stderr
        return run.stderr.splitlines()[-1]

    line = failure()
    assert "Helsinki-NLP/opus-mt-en-de" in line and "m2m100-418m" in line and "t5-small" in line
    with monkeypatch.context() as patch:
        patch.setenv("PREPHRASE_MODELS_ESTIMATOR", "metricx-24-large")
        assert "accept its licence" in failure("--engine", UPPER)

    hub.asked.clear()
    assert (
        "t5-small is ready"
        in prephrase("models", "pull", "--from", "en", "--engine", "t5-small").stdout
    )
    assert prephrase(*job, "--engine", "t5-small", cwd=tmp_path).returncode == 0
    assert hub.asked == []


def test_the_daemon_imports_no_large_library():
    heavy = "{'torch', 'transformers', 'llama_cpp', 'faiss', 'bm25s', 'comet'}"
    code = f"import sys, prephrase_daemon.server; sys.exit(len({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
