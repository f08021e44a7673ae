"""XCOMET and CometKiwi through unbabel-comet, without the Trainer that `predict` builds."""

import inspect
import logging
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from tokenizers import Tokenizer

from prephrase.errors import SetupError
from prephrase.roles import Bitext, ErrorSpan, Severity
from prephrase.segment import Span
from prephrase.text import token_spans
from prephrase_models.devices import CPU, Device
from prephrase_models.estimators.judge import Judge, Pair, Verdict
from prephrase_models.runtime import Floats

_SPECIAL_TOKEN = re.compile(r"<(?=(?:/?s|pad|unk|mask)>)")
# Buffers, and weights that only training uses.
_OPTIONAL_WEIGHTS = re.compile(r"position_ids|pooler|loss|dropout")


def load_comet(folder: Path) -> Any:
    """Unlike the library's loader, this needs no network and refuses a checkpoint with gaps."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers[:]
    from comet.models import str2model

    root.level, root.handlers = level, handlers  # The import sets up logging.
    settings = yaml.safe_load((folder / "hparams.yaml").read_bytes())
    family = settings["class_identifier"]
    if family not in ("unified_metric", "xcomet_metric"):
        raise SetupError(f"the estimator is a {family}; use XCOMET or CometKiwi")
    checkpoint = torch.load(folder / "model.ckpt", "cpu", weights_only=True, mmap=True)
    arguments = dict(checkpoint["hyper_parameters"])
    arguments |= {"pretrained_model": str(folder / "encoder"), "load_pretrained_weights": False}
    if settings.get("layer_transformation") == "sparsemax_patch":
        arguments["layer_transformation"] = "softmax"  # What those models were trained with.
    known = inspect.signature(str2model[family]).parameters
    model = str2model[family](**{key: arguments[key] for key in arguments.keys() & known.keys()})
    missing = model.load_state_dict(checkpoint["state_dict"], strict=False).missing_keys
    if gaps := [name for name in missing if not _OPTIONAL_WEIGHTS.search(name)]:
        raise SetupError(f"the estimator's checkpoint lacks weights, such as {gaps[0]}")
    return model


def error_spans(
    translation: str, offsets: Sequence[tuple[int, int]], chances: Floats
) -> list[ErrorSpan]:
    """Runs of subwords that are likelier wrong than right, widened to whole words.

    `chances` has a row for each subword, and columns for right, minor, major and critical.
    """
    words = token_spans(translation)
    labels = chances.argmax(axis=1)
    real = (index for index, (start, end) in enumerate(offsets) if start < end)
    errors: list[ErrorSpan] = []
    for is_wrong, group in groupby(real, key=lambda index: bool(labels[index])):
        run = list(group)
        marked = Span(offsets[run[0]][0], offsets[run[-1]][1])
        if is_wrong and (inside := [word for word in words if word.overlaps(marked)]):
            start, severity = inside[0].start, Severity(int(labels[run].max()))
            confidence = float(np.mean(1 - chances[run, 0]))
            if errors and errors[-1].span.end > start:  # Two runs in one word.
                last = errors.pop()
                start, severity = last.span.start, max(severity, last.severity)
            errors.append(ErrorSpan(Span(start, inside[-1].end), severity, confidence))
    return errors


def _as_text(text: str) -> str:
    """A user's "</s>" must not end the input. The length stays, and so do the offsets."""
    return _SPECIAL_TOKEN.sub("‹", text)


class Comet(Judge):
    window = 512

    def __init__(self, folder: Path, device: Device = CPU) -> None:
        model = load_comet(folder)
        self._finds_errors = model.word_level and model.hidden2tag.out_features == 1 + len(Severity)
        self._logits: Any = None
        if self._finds_errors:
            # The library's own spans drop a final error and understate severity.
            model.hidden2tag.register_forward_hook(lambda *call: setattr(self, "_logits", call[2]))
        # The model's own tokenizer keeps its padding and truncation between calls.
        self._counter = Tokenizer.from_str(model.encoder.tokenizer.backend_tokenizer.to_str())
        self._counter.no_padding()
        self._counter.no_truncation()
        super().__init__(model, device)

    def _count(self, pairs: list[Pair]) -> list[int]:
        return [len(self._counter.encode(_as_text(a), _as_text(b))) for a, b in pairs]

    def _forward(self, pairs: list[Pair]) -> list[Verdict]:
        samples = [{"src": _as_text(source), "mt": _as_text(text)} for source, text in pairs]
        inputs = {
            name: value.to(str(self._device)) if isinstance(value, torch.Tensor) else value
            for name, value in self._model.prepare_for_inference(samples)[0].items()
        }
        scores = self._model.predict_step((inputs,)).scores.tolist()
        if not self._finds_errors:
            return [Verdict(score) for score in scores]
        chances = self._logits.softmax(dim=2).cpu().numpy()
        return [
            Verdict(scores[row], error_spans(text, inputs["mt_offsets"][row], chances[row]))
            for row, (_, text) in enumerate(pairs)
        ]

    def detect(self, batch: Sequence[Bitext]) -> list[list[ErrorSpan]]:
        if not self._finds_errors:
            raise SetupError("this COMET model finds no error spans; use XCOMET as the detector")
        return super().detect(batch)
