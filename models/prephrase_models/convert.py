"""Prepares a model from its published files: most are converted to int8 CTranslate2."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import regex

from prephrase_models.download import COMET_FILES, SMALL_FILES, cached
from prephrase_models.engines.translator import LANGUAGE_MARK, TRANSLATOR_FILE

_JAPANESE_WORD = regex.compile(r"[\p{Han}\p{Katakana}][\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_METRICX_TOKENIZER = "google/mt5-xl"
_METRICX_SCORE_TOKEN = 250089
_TRANSLATORS = ("marian", "m2m_100", "mbart", "t5", "mt5")
_BLOCK_ROWS = 4096


def _keep(file: Path, output: Path) -> None:
    """A hard link outlives the download, and takes no more room."""
    output.mkdir(parents=True, exist_ok=True)
    if not file.is_file():
        raise FileNotFoundError(f"it has no file {file.name}")
    try:
        os.link(file.resolve(), output / file.name)
    except OSError:
        shutil.copyfile(file, output / file.name)


def _keep_comet(source: Path, output: Path) -> None:
    """COMET would ask the hub for its encoder's tokenizer at every start."""
    import yaml

    for name in COMET_FILES:
        _keep(source / name, output)
    encoder = yaml.safe_load((output / "hparams.yaml").read_bytes())["pretrained_model"]
    folder = cached(encoder, SMALL_FILES)
    for file in (file for pattern in SMALL_FILES for file in folder.glob(pattern)):
        _keep(file, output / "encoder")


def _keep_metricx(source: Path, output: Path) -> None:
    """The score is one row of the output layer, which transformers 5 may tie to the input's."""
    import torch
    from safetensors import safe_open

    tokenizer = source if (source / "spiece.model").is_file() else None
    _keep((tokenizer or cached(_METRICX_TOKENIZER, ["spiece.model"])) / "spiece.model", output)
    weights = sorted(source.glob("*.safetensors")) or sorted(source.glob("pytorch_model*.bin"))
    for file in [source / "config.json", *source.glob("*.index.json"), *weights]:
        _keep(file, output)
    for file in weights:
        if file.suffix == ".bin":
            head = torch.load(file, "cpu", weights_only=True, mmap=True).get("lm_head.weight")
        else:
            tensors: Any = safe_open(file, "pt")
            head = "lm_head.weight" in tensors.keys() and tensors.get_tensor("lm_head.weight")  # noqa: SIM118
        if isinstance(head, torch.Tensor) and len(head) > _METRICX_SCORE_TOKEN:
            return np.save(output / "score.npy", head[_METRICX_SCORE_TOKEN].float().numpy())
    raise ValueError("it is not a MetricX model")


def _head(kind: str, source: str, tokenizer: Any) -> dict[str, Any]:
    """The layers above the encoder, which CTranslate2 does not run."""
    import transformers

    if kind == "classifier":
        model = transformers.AutoModelForSequenceClassification.from_pretrained(source)
        layers = {"dense": model.classifier.dense, "out": model.classifier.out_proj}
        labels = [model.config.id2label[index].lower() for index in range(model.num_labels)]
        rows = list(range(len(labels)))
    else:
        head = transformers.AutoModelForMaskedLM.from_pretrained(source).lm_head
        layers = {"dense": head.dense, "norm": head.layer_norm, "out": head.decoder}
        # Only whole lower-case words can be substitutes, which halves the output layer.
        decoded = [tokenizer.decode([index]) for index in range(len(tokenizer))]
        rows = [
            index
            for index, word in enumerate(decoded)
            if (word[:1] == " " and word[1:].isalpha() and word.islower())
            or _JAPANESE_WORD.fullmatch(word)
        ]
        labels = [decoded[index].strip() for index in rows]
    arrays = {"labels": np.array(labels)}
    for name, layer in layers.items():
        for part in ("weight", "bias"):
            values = getattr(layer, part).detach().float().numpy()
            arrays[f"{name}_{part}"] = values[rows] if name == "out" else values
    return arrays


def _describe_translator(source: Path, tokenizer: Any, output: Path) -> None:
    """Note how the model is told its languages, so that the daemon needs no transformers."""
    config = json.loads((source / "config.json").read_bytes())
    tasks = config.get("task_specific_params") or {}
    prompts = {
        name.removeprefix("translation_").replace("_to_", "-"): task.get("prefix", "")
        for name, task in tasks.items()
        if name.startswith("translation_")
    }
    family = config["model_type"]
    if family == "mbart":
        is_50 = "50" in type(tokenizer).__name__
        family = "mbart50" if is_50 else family
        # CTranslate2 tells the two apart by a field that newer checkpoints lack.
        converted = json.loads((output / "config.json").read_bytes())
        converted["decoder_start_token"] = tokenizer.eos_token if is_50 else None
        converted["bos_token"] = "<s>"
        (output / "config.json").write_text(json.dumps(converted), encoding="ascii")
    tokens = [*tokenizer.get_vocab(), *getattr(tokenizer, "lang_code_to_token", {}).values()]
    marks = [token for token in dict.fromkeys(tokens) if LANGUAGE_MARK.fullmatch(token)]
    description = {"family": family, "prompts": prompts, "marks": marks}
    (output / TRANSLATOR_FILE).write_text(json.dumps(description), encoding="ascii")


def _mended(model: Any) -> Any:
    """CTranslate2 assumes what holds for the published checkpoints, but not once fine-tuned."""
    if model.config.model_type == "mbart":
        model.config.normalize_before = True
    if model.config.model_type == "marian":
        # It starts the decoder from zeros, so the start token's vector moves into position 0.
        decoder = model.model.decoder
        start = decoder.embed_tokens.weight.data[model.config.decoder_start_token_id]
        decoder.embed_positions.weight.data[0] += start * decoder.embed_scale
    return model


def _quantise(layer: Any, name: str, value: Any) -> None:
    """CTranslate2 would hold three copies of a matrix, and LaBSE has one of 1.5 GB.

    Each row has a scale of its own, so a block at a time gives the same bytes.
    """
    from ctranslate2.specs.common_spec import EmbeddingsSpec
    from ctranslate2.specs.model_spec import NumpyVariable, Variable

    key = name.rpartition("/")[2]
    if not (isinstance(value, Variable) and value.shape and hasattr(layer, f"{key}_scale")):
        return
    matrix = value.to("float32").numpy()
    weights, scales = np.empty(matrix.shape, np.int8), np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _BLOCK_ROWS):
        rows, block = slice(start, start + _BLOCK_ROWS), EmbeddingsSpec()
        block.weight = matrix[rows].copy()
        block.validate()
        block.optimize("int8")
        weights[rows], scales[rows] = block.weight.numpy(), block.weight_scale.numpy()
    setattr(layer, key, NumpyVariable(weights))
    setattr(layer, f"{key}_scale", NumpyVariable(scales))


def _save_as_int8(model: Any, output: Path) -> None:
    from ctranslate2.specs.model_spec import visit_spec

    model.validate()
    model.optimize()
    visit_spec(model, _quantise)
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    model.save(str(output))
    # Only encoders have this file. They are given ids, and LaBSE's would take 100 MB of memory.
    if (vocabulary := output / "vocabulary.json").exists():
        vocabulary.write_text('["<unk>"]', encoding="ascii")


def _convert(source: Path, kind: str, layers: int, output: Path) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, name: str, **kwargs: Any) -> Any:
            # CTranslate2 returns only the last layer, so the model must end at the wanted one.
            if layers:
                config = kwargs["config"]
                config.num_hidden_layers = min(layers, config.num_hidden_layers)
            return _mended(super().load_model(model_class, name, **kwargs))

        def load_tokenizer(self, *arguments: Any, **kwargs: Any) -> Any:
            tokenizer = super().load_tokenizer(*arguments, **kwargs)
            # On transformers 5, M2M100's vocabulary leaves out its languages.
            if languages := getattr(tokenizer, "lang_token_to_id", None):
                vocabulary = tokenizer.get_vocab() | languages
                tokenizer.get_vocab = lambda: vocabulary
            return tokenizer

    if not (source / "config.json").is_file():
        raise ValueError("it has no config.json")
    architecture = json.loads((source / "config.json").read_bytes()).get("model_type")
    if kind == "translator" and architecture not in _TRANSLATORS:
        raise ValueError(f"it is a {architecture} model, not one of {', '.join(_TRANSLATORS)}")
    _save_as_int8(Converter(str(source))._load(), output)
    tokenizer = transformers.AutoTokenizer.from_pretrained(str(source))
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        backend.no_truncation()
        backend.no_padding()
        backend.save(str(output / "tokenizer.json"))
    else:
        for file in [*source.glob("*.spm"), *source.glob("*.model")]:
            _keep(file, output)
    if kind in ("classifier", "masked-lm"):
        np.savez(output / "head.npz", **_head(kind, str(source), tokenizer))
    elif kind == "translator":
        _describe_translator(source, tokenizer, output)


def prepare(source: Path, file: str, kind: str, layers: int, output: Path) -> None:
    if kind == "gguf":
        _keep(source / file, output)
    elif kind == "comet":
        _keep_comet(source, output)
    elif kind == "metricx":
        _keep_metricx(source, output)
    else:
        _convert(source, kind, layers, output)
