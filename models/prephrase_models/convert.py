"""Download one model and convert it to int8 CTranslate2.

This runs as a program of its own, so that torch and the full-size weights never enter the daemon.
It prints JSON lines: progress, and the cause if it fails.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from tqdm.auto import tqdm

_WANTED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.spm"]


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


class _DownloadProgress(tqdm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("name", None)
        super().__init__(*args, **{**kwargs, "disable": False})

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if self.unit == "B":
            _say(stage="downloading", done=int(self.n), total=int(self.total or 0))


def download(hub: str) -> str:
    if Path(hub).is_dir():
        return hub
    return snapshot_download(
        hub, allow_patterns=_WANTED_FILES, ignore_patterns=["*/*"], tqdm_class=_DownloadProgress
    )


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
            if word[:1] == " " and word[1:].isalpha() and word.islower()
        ]
        labels = [decoded[index][1:] for index in rows]
    arrays = {"labels": np.array(labels)}
    for name, layer in layers.items():
        for part in ("weight", "bias"):
            values = getattr(layer, part).detach().float().numpy()
            arrays[f"{name}_{part}"] = values[rows] if name == "out" else values
    return arrays


def convert(source: str, kind: str, layers: int, output: Path) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, name: str, **kwargs: Any) -> Any:
            # CTranslate2 returns only the last layer, so the model must end at the wanted one.
            if layers:
                config = kwargs["config"]
                config.num_hidden_layers = min(layers, config.num_hidden_layers)
            return super().load_model(model_class, name, **kwargs)

    Converter(source).convert(str(output), quantization="int8", force=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(output / "tokenizer.json"))
    if kind in ("classifier", "masked-lm"):
        np.savez(output / "head.npz", **_head(kind, source, tokenizer))


def main(hub: str, kind: str, layers: str, output: str) -> int:
    verb = "download"
    try:
        source = download(hub)
        verb = "convert"
        _say(stage="converting")
        convert(source, kind, int(layers), Path(output))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        _say(verb=verb, error=cause)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
