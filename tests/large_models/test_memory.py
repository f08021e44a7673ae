from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest
from fake_services import fake_service
from hypothesis import given
from hypothesis import strategies as st
from running import EN_DE, prephrase

from prephrase.errors import InputError, UsageError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.memory import MemoryFile, indexes_folder
from prephrase_models import memory
from prephrase_models.engines.llm import LlmEngine
from prephrase_models.memory import Example, Memory, example_characters
from prephrase_models.registry import Models

LLM = Options(engine="qwen3-4b")
PAIRS = [
    Example("Open the drain valve.", "Öffnen Sie das Ablassventil."),
    Example("The doctor bought a car.", "Der Arzt kaufte ein Auto."),
    Example("Prices rose in March.", "Die Preise stiegen im März."),
    Example("排水弁を開けてください。", "Ventil"),
    Example("医者は車を買った。", "Arzt"),
    Example("三月份价格上涨了。", "Preise"),
    Example("!!!", "!!!"),
]


def write_tmx(path, pairs):
    units = "".join(
        f'<tu><tuv xml:lang="en-US"><seg>{escape(source)}</seg></tuv>'
        f'<tuv xml:lang="de-DE"><seg>{escape(target)}</seg></tuv></tu>'
        for source, target in pairs
    )
    header = '<tmx version="1.4"><header srclang="en-US"/>'
    path.write_text(f"{header}<body>{units}</body></tmx>", "utf-8")
    return path


@pytest.fixture(scope="module")
def by_words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    memory.build(folder, [PAIRS[0]._replace(target="Veraltet."), *PAIRS])
    return Memory(folder, None)


@pytest.mark.parametrize(
    ("text", "number"),
    [("Close the VALVE", 0), ("排水弁を閉める", 3), ("価格", 5), ("价格下降", 5)],
)
def test_bm25_finds_the_latest_translation_of_a_like_source(by_words, text, number):
    assert by_words.examples([text])[0][-1] == PAIRS[number]


@given(st.text(max_size=30))
def test_examples_stay_within_what_is_charged(by_words, text):
    [examples] = by_words.examples([text])
    assert sum(len(a + b) for a, b in examples) <= example_characters(len(text))


def test_labse_finds_a_source_that_shares_no_word(tmp_path):
    pytest.importorskip("faiss")
    embed = Models().embedder()
    memory.build(tmp_path, PAIRS[:3], embed)
    [examples] = Memory(tmp_path, lambda: embed).examples(["Physicians purchase automobiles"])
    assert examples[-1] == PAIRS[1]


def test_a_large_memory_is_quantised_and_finds_what_exact_search_does(tmp_path, monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr("prephrase_models.memory.vectors.QUANTISED_FROM", 1_000)
    vectors = np.random.default_rng(0).standard_normal((1_020, 192), np.float32)

    def embed(texts):
        return vectors[list(map(int, texts))]

    memory.build(tmp_path, [Example(str(number), "") for number in range(1_000)], embed)
    assert (tmp_path / "index.faiss").stat().st_size < vectors.nbytes / 2
    found = Memory(tmp_path, lambda: embed).index.search(list(map(str, range(1_000, 1_020))), 1)
    assert np.ravel(found).tolist() == (vectors[1_000:] @ vectors[:1_000].T).argmax(1).tolist()


def test_the_index_is_built_once_and_again_after_a_change(tmp_path, own_home, capsys):
    file = MemoryFile(write_tmx(tmp_path / "m.tmx", PAIRS[:2]), "bm25")
    first = file.indexed(LLM, EN_DE)
    assert file.indexed(LLM, EN_DE) == first
    assert capsys.readouterr().err.count("Indexing") == 1
    write_tmx(file.path, PAIRS[:3])
    second = file.indexed(LLM, EN_DE)
    assert [str(folder) for folder in indexes_folder().glob("*/*")] == [second] != [first]
    prephrase("cache", "clear")
    assert not indexes_folder().exists()


def test_a_memory_serves_both_directions_and_no_other_pair(tmp_path, own_home):
    file = MemoryFile(write_tmx(tmp_path / "m.tmx", PAIRS[:3]), "bm25")
    back = Memory(Path(file.indexed(LLM, LanguagePair("de", "en"))), None)
    assert back.examples(["Ein Auto"]) == [[PAIRS[1][::-1]]]
    with pytest.raises(InputError, match=r"m\.tmx"):
        file.indexed(LLM, LanguagePair("en", "fr"))
    with pytest.raises(UsageError, match="needs a language model"):
        file.indexed(Options(engine="deepl"), EN_DE)


def test_a_gguf_engine_takes_its_terms_from_the_memory(llm, by_words):
    batch = [Segment("Open the drain valve.")]
    assert "Ablassventil" in LlmEngine(llm, by_words).translate(batch, EN_DE)[0].text
    assert "Ablassventil" not in LlmEngine(llm).translate(batch, EN_DE)[0].text


def test_a_server_gets_the_examples_and_a_changed_memory_is_not_cached(tmp_path, monkeypatch):
    pytest.importorskip("openai")
    (tmp_path / "a.txt").write_text("Close the drain valve.\n")
    flags = ["--from", "en", "--to", "de", "--engine", "openai", "--method", "none"]
    with fake_service("openai") as server:
        for name, value in server.options.items():
            monkeypatch.setenv(f"PREPHRASE_OPENAI_{name.upper()}", value)
        for target in ("Altes Ventil.", "Ganz neues Ventil."):
            write_tmx(tmp_path / "m.tmx", [PAIRS[0]._replace(target=target), PAIRS[2]])
            run = prephrase("translate", "a.txt", *flags, "--memory", "m.tmx", cwd=tmp_path)
            assert run.returncode == 0, run.stderr
            sent = [message["content"] for message in server.calls[-1].body["messages"][1:]]
            assert sent == [PAIRS[0].source, target, "Close the drain valve."]
