"""Trains a model to write one text from another, and makes it ready to run as int8."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from prephrase.errors import InputError, SetupError
from prephrase.languages import LanguagePair
from prephrase_models.convert import prepare
from prephrase_models.trained import INT8, WEIGHTS
from prephrase_models.training import bases
from prephrase_models.training.loop import Budget, Outcome, Task, fit

TextPair = tuple[str, str]
Example = tuple[list[int], list[int]]

IGNORED = -100
_MOST_UNKNOWN = 0.05
_MOST_EPOCHS = 15


def padded(rows: Sequence[Sequence[int]], filler: int, device: str) -> Any:
    tensors = [torch.tensor(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=filler).to(device)


def export(model: Any, tokenizer: Any, kind: str, folder: Path) -> None:
    model.cpu().save_pretrained(folder / WEIGHTS)
    tokenizer.save_pretrained(folder / WEIGHTS)
    try:
        prepare(folder / WEIGHTS, "", kind, 0, folder / INT8)
    except (ValueError, AttributeError, NotImplementedError) as error:
        kept = f"the trained weights are in {folder / WEIGHTS}"
        raise SetupError(f"cannot convert the model to int8: {error}; {kept}") from None


class TextTrainer:
    def __init__(
        self,
        base: str,
        languages: LanguagePair,
        train: Sequence[TextPair],
        dev: Sequence[TextPair],
        seed: int,
    ) -> None:
        torch.manual_seed(seed)
        if base == bases.FRESH:
            self._tokenizer = bases.fresh_tokenizer(text for pair in train for text in pair)
            self._model = bases.fresh_seq2seq(len(self._tokenizer))
        else:
            self._model, self._tokenizer = bases.pretrained(base, languages)
        examples = self._encode(train)
        for side, language in enumerate(languages):
            ids = [token for example in examples[:2_000] for token in example[side]]
            if ids.count(self._tokenizer.unk_token_id) > _MOST_UNKNOWN * len(ids):
                raise InputError(f"{base} cannot spell {language!r}; use mT5, mBART or fresh")
        self._task = Task(
            self._model,
            base == bases.FRESH,
            self._loss,
            lambda example: len(example[0]) + len(example[1]),
            examples,
            self._encode(dev),
            _MOST_EPOCHS,
        )

    def _encode(self, pairs: Sequence[TextPair]) -> list[Example]:
        sources, targets = map(list, zip(*pairs, strict=True))
        encoded = self._tokenizer(
            sources,
            text_target=targets,
            truncation=True,
            max_length=bases.MAX_TOKENS,
            split_special_tokens=True,
        )
        return list(zip(encoded["input_ids"], encoded["labels"], strict=True))

    def _decoder_inputs(self, labels: Any) -> Any:
        return self._model.prepare_decoder_input_ids_from_labels(labels=labels)

    def _loss(self, batch: Sequence[Example], device: str) -> Any:
        pad = self._tokenizer.pad_token_id
        inputs = padded([source for source, _ in batch], pad, device)
        labels = padded([target for _, target in batch], IGNORED, device)
        logits = self._model(
            input_ids=inputs,
            attention_mask=inputs != pad,
            decoder_input_ids=self._decoder_inputs(labels),
            use_cache=False,
        ).logits
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), label_smoothing=0.1 * self._model.training
        )

    def fit(self, budget: Budget, checkpoints: Path, label: str) -> Outcome:
        return fit(self._task, budget, checkpoints, label)

    def loss_on(self, pairs: Sequence[TextPair]) -> float:
        return self._task.mean_loss(self._encode(pairs))

    def export(self, folder: Path) -> None:
        export(self._model, self._tokenizer, "seq2seq", folder)
        # The converter guesses the token that starts the output, and for mBART guesses wrongly.
        start = self._decoder_inputs(torch.tensor([self._task.dev[0][1]]))[0, 0]
        path = folder / INT8 / "config.json"
        config = json.loads(path.read_bytes())
        config["decoder_start_token"] = self._tokenizer.convert_ids_to_tokens(int(start))
        config["bos_token"] = config["bos_token"] or "<s>"  # Unused, but it must not be null.
        path.write_text(json.dumps(config), encoding="utf-8")
