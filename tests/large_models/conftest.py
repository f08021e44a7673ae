import shutil

import platformdirs
import pytest
from filelock import FileLock
from large_models import tiny
from large_models.fake_hub import serving_hub


@pytest.fixture(scope="session")
def gguf_file():
    pytest.importorskip("llama_cpp")
    folder = platformdirs.user_cache_path("prephrase-tests", ensure_exists=True)
    with FileLock(folder / "lock"):  # Tests run in two processes.
        return tiny.smollm(folder)


@pytest.fixture(scope="session")
def llm(gguf_file):
    from prephrase_models.llm.gguf import GgufModel

    return GgufModel(gguf_file)


@pytest.fixture
def own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PREPHRASE_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def borrowing_store(tmp_path, monkeypatch):
    """A store with the usual models, in which a test's own leave no trace."""
    from prephrase.options import Options
    from prephrase_models.catalogue import catalogue, models_for
    from prephrase_models.store import Store

    (tmp_path / "models").mkdir()
    for entry in {catalogue()["t5-small"], *models_for(Options(), "en").values()}:
        folder = Store().fetch(entry)
        borrowed = tmp_path / "models" / folder.name
        try:
            borrowed.symlink_to(folder, target_is_directory=True)
        except OSError:  # Windows asks for a privilege.
            shutil.copytree(folder, borrowed)
    monkeypatch.setenv("PREPHRASE_MODELS", str(tmp_path / "models"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving_hub(tmp_path / "hub", monkeypatch) as hub:
        yield hub
