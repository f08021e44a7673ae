"""Each family as a tiny model that has learnt a few sentences through its own tokenizer.

It reproduces them only if Prephrase marks the languages exactly as transformers does.
"""

import io
import json

import pytest
from large_models import tiny
from models import contracts
from running import EN_DE, prephrase

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase_models.devices import CPU
from prephrase_models.engines.translator import open_translator

LESSONS = [
    ("en", "de", "The house is red.", "Das Haus ist rot."),
    ("en", "de", "Good morning.", "Guten Morgen."),
    ("en", "de", "The cat sleeps.", "Die Katze schläft."),
    ("en", "fr", "Good morning.", "Bonjour."),
    ("en", "fr", "The cat sleeps.", "Le chat dort."),
]
TEXTS = [text for lesson in LESSONS for text in lesson[2:]]
WORDS = sorted(
    {f"▁{word}" for text in TEXTS for word in text.replace(".", "").split()} | {"▁", "."}
)
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {
    "d_model": 64,
    "dropout": 0.1,  # So that rounding to 8 bits changes nothing.
    "max_position_embeddings": 512,
    "forced_eos_token_id": None,
} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
}
MARKS = {
    "marian": {"de": ">>deu<< ", "fr": ">>fra<< "},
    "madlad": {"de": "<2de> ", "fr": "<2fr> "},
}
CODES = {
    "m2m100": {"en": "en", "de": "de", "fr": "fr"},
    "nllb": {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"},
    "mbart": {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"},
    "mbart50": {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"},
}


def sentencepiece_files(folder, first, last=()):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_writer=model,
        model_type="bpe",
        vocab_size=90,
        minloglevel=2,
    )
    (folder / "pieces").write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    tokens = [*first, *pieces.id_to_piece(list(range(3, 90))), *last]
    (folder / "tokens").write_text(json.dumps({token: at for at, token in enumerate(tokens)}))
    return str(folder / "pieces"), str(folder / "tokens")


def untrained(family, folder):
    import transformers as t

    scored = [(token, -1.0) for token in WORDS]
    if family == "marian":
        pieces, tokens = sentencepiece_files(
            folder, ["</s>", "<unk>", ">>deu<<", ">>fra<<"], ["<pad>"]
        )
        tokenizer = t.MarianTokenizer(pieces, pieces, tokens)
        pad = tokenizer.pad_token_id
        ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
        return tokenizer, t.MarianMTModel(t.MarianConfig(vocab_size=pad + 1, **ids, **SIZES))
    if family == "madlad":
        first = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>", "<2de>", "<2fr>")]
        tokenizer = t.T5Tokenizer(vocab=[*first, *scored], extra_ids=0)
        sizes = {"vocab_size": len(tokenizer), "dropout_rate": 0.0, **tiny.SMALL_T5}
        return tokenizer, t.T5ForConditionalGeneration(
            t.T5Config(decoder_start_token_id=0, **sizes)
        )
    if family == "m2m100":
        tokenizer = t.M2M100Tokenizer(*sentencepiece_files(folder, SPECIAL)[::-1])
        size = tokenizer.vocab_size + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
    elif family == "nllb":
        letters = [*SPECIAL, "▁", *sorted(set("".join(TEXTS)) - {" "})]
        tokenizer = t.NllbTokenizer(
            vocab={token: at for at, token in enumerate(letters)}, merges=[]
        )
        size = len(tokenizer)
    else:
        kind = t.MBart50Tokenizer if family == "mbart50" else t.MBartTokenizer
        special = SPECIAL[: 3 if family == "mbart50" else 4]
        tokenizer = kind(vocab=[*((token, 0.0) for token in special), *scored])
        config = t.MBartConfig(vocab_size=len(tokenizer), **SIZES)
        return tokenizer, t.MBartForConditionalGeneration(config)
    config = t.M2M100Config(vocab_size=size, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **SIZES)
    return tokenizer, t.M2M100ForConditionalGeneration(config)


def trained(family, folder):
    """Save the model, and return what transformers' own `generate` makes of each lesson."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    folder.mkdir()
    tokenizer, model = untrained(family, folder)
    rows = []
    for source, target, text, translation in LESSONS:
        if family in CODES:
            tokenizer.src_lang, tokenizer.tgt_lang = CODES[family][source], CODES[family][target]
        rows.append(
            tokenizer(MARKS.get(family, {}).get(target, "") + text, text_target=translation)
        )

    def padded(name, filler):
        columns = [torch.tensor(row[name]) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(columns, True, filler)

    inputs = padded("input_ids", tokenizer.pad_token_id), padded("attention_mask", 0)
    optimiser = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(250):
        optimiser.zero_grad()
        model(*inputs, labels=padded("labels", -100)).loss.backward()
        optimiser.step()
    model.eval().save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    def generate(row):
        start = {"decoder_start_token_id": row["labels"][-1]} if family == "mbart" else {}
        if family in CODES and not start:
            start = {"decoder_start_token_id": 2, "forced_bos_token_id": row["labels"][0]}
        [ids] = model.generate(
            torch.tensor([row["input_ids"]]), num_beams=4, max_length=40, **start
        )
        return tokenizer.decode(
            ids[2 if "forced_bos_token_id" in start else 1 :], skip_special_tokens=True
        )

    return list(map(generate, rows))


@pytest.mark.parametrize("family", ["marian", "m2m100", "nllb", "mbart", "mbart50", "madlad"])
def test_each_family_translates_as_transformers_does(family, tmp_path):
    expected = trained(family, tmp_path / family)
    assert expected == [lesson[3] for lesson in LESSONS]
    engine = open_translator(family, tiny.prepared(tmp_path / family, "translator"), CPU)
    for source, target, text, translation in LESSONS:
        languages = LanguagePair(source, f"{target}-CH")
        assert engine.translate([Segment(text)], languages) == [Segment(translation)]
    contracts.check_engine(engine)
    with pytest.raises(SetupError, match="does not know the language tlh"):
        engine.check(LanguagePair("en", "tlh"))
    if family == "nllb":
        assert engine._mark("zh-TW") == "zho_Hant" and engine._mark("zh") == "zho_Hans"
        assert engine._mark("ar") == "arb_Arab" and engine._mark("no") == "nob_Latn"
    if family == "m2m100":
        with pytest.raises(SetupError, match="zh-TW"):
            engine.check(EN_DE._replace(target="zh-TW"))


def test_a_folder_serves_as_the_engine(tmp_path, own_home, own_store):
    trained("marian", tmp_path / "mine")
    (tmp_path / "a.txt").write_text("Good morning. The cat sleeps.\n")
    flags = ["--from", "en", "--to", "fr", "--engine", "mine", "--method", "none", "-o", "b.txt"]
    run = prephrase("translate", "a.txt", *flags, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "b.txt").read_text() == "Bonjour. Le chat dort.\n"
