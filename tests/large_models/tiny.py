"""Tiny checkpoints of the true architectures, saved by the true libraries."""

import json
import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download

from prephrase_models.convert import prepare

XLM_R = "FacebookAI/xlm-roberta-base"
SMALL_ENCODER = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.2,
}
SMALL_T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}


def prepared(source, kind, layers=0):
    """As the store does it, without the seconds that its own process takes to start."""
    output = source.with_name(f"{source.name}-prepared")
    prepare(source, "", kind, layers, output)
    return output


def xlm_r(folder, **sizes):
    """XLM-R's own tokenizer and a shrunken configuration."""
    folder.mkdir(parents=True)
    for name in ("tokenizer.json", "sentencepiece.bpe.model"):
        shutil.copyfile(hf_hub_download(XLM_R, name), folder / name)
    config = json.loads(Path(hf_hub_download(XLM_R, "config.json")).read_bytes())
    (folder / "config.json").write_text(json.dumps(config | sizes))
    return folder


def bert(folder, layers, inner_size):
    """It knows the words a and b, and needs no download."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b"]
    sizes = SMALL_ENCODER | {"num_hidden_layers": layers, "intermediate_size": inner_size}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    return folder


def comet(folder, family, encoder_sizes=SMALL_ENCODER):
    import pytorch_lightning
    import torch
    from comet.models import str2model

    torch.manual_seed(0)
    settings = {
        "encoder_model": "XLM-RoBERTa",
        "pretrained_model": str(xlm_r(folder / "encoder", **encoder_sizes)),
        "hidden_sizes": [16],
        "layer_transformation": "softmax",
        "load_pretrained_weights": False,
        "word_layer": 2,
    }
    model = str2model[family](**settings)
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": dict(model.hparams),
        "pytorch-lightning_version": pytorch_lightning.__version__,
    }
    (folder / "checkpoints").mkdir()
    torch.save(checkpoint, folder / "checkpoints" / "model.ckpt")
    hparams = {"class_identifier": family, **settings}
    (folder / "hparams.yaml").write_text(json.dumps(hparams))
    return folder


def metricx(folder):
    """An mT5 with an untied output layer, in a pickle as Google's are. Returns the model too."""
    import torch
    from transformers import MT5Config, MT5ForConditionalGeneration

    torch.manual_seed(0)
    model = MT5ForConditionalGeneration(MT5Config(tie_word_embeddings=False, **SMALL_T5)).eval()
    model.lm_head.weight = torch.nn.Parameter(torch.randn(model.lm_head.weight.shape))
    with torch.no_grad():  # Put the scores inside the range that is not clamped.
        start = torch.zeros(1, 1, dtype=torch.long)
        hidden = model.decoder(start, encoder_hidden_states=torch.zeros(1, 1, 32))[0][0, 0]
        model.lm_head.weight[250089] = model.lm_head.weight[250089] / 2 + hidden / 2
    folder.mkdir(parents=True)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    config = model.config.to_dict() | {"tie_word_embeddings": False}
    (folder / "config.json").write_text(json.dumps(config))
    shutil.copyfile(hf_hub_download("google-t5/t5-small", "spiece.model"), folder / "spiece.model")
    return model


def smollm(folder):
    """SmolLM2-135M-Instruct, with its real weights, as an 8-bit GGUF file."""
    import gguf
    from safetensors.torch import load_file

    file = folder / "smollm2-135m-q8.gguf"
    if file.exists():
        return file
    wanted = ["*.json", "model.safetensors"]
    source = Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=wanted))
    config = json.loads((source / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    folder.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(file.with_suffix(".partial"), "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary, added = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([kinds[token in added] for token in range(len(vocabulary))])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        values = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file.with_suffix(".partial").replace(file)
