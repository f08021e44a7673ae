"""Trains the model that `PermutationModel` runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from prephrase_models.preorderer import subwords
from prephrase_models.trained import HEAD_FILE, INT8
from prephrase_models.training import bases
from prephrase_models.training.loop import Budget, Outcome, Task, fit
from prephrase_models.training.orders import Reordered
from prephrase_models.training.seq2seq import export, padded

_VOCABULARY = 4_000
_PAIR_WIDTH = 64
_MOST_EPOCHS = 4
_DROPPED, _ABSENT = -1, -2


class _Example(NamedTuple):
    ids: list[int]
    ends: list[int]
    ranks: list[int]


class _Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.encoder = bases.fresh_encoder(vocabulary)
        self.encoder.pooler.requires_grad_(False)
        width = self.encoder.config.hidden_size
        layers = {"stays": (width, 1), "sides": (width, 3 * _PAIR_WIDTH), "swaps": (_PAIR_WIDTH, 1)}
        self.head = torch.nn.ModuleDict({k: torch.nn.Linear(*size) for k, size in layers.items()})

    def loss(self, batch: Sequence[_Example], device: str) -> Any:
        ids = padded([example.ids for example in batch], bases.PAD, device)
        ends = padded([example.ends for example in batch], 0, device)
        ranks = padded([example.ranks for example in batch], _ABSENT, device)
        states = self.encoder(ids, ids != bases.PAD).last_hidden_state
        vectors = states.take_along_dim(ends[..., None], 1)
        kept, present = ranks > _DROPPED, ranks > _ABSENT
        stays = self.head["stays"](vectors)[..., 0]
        first, second, passed = self.head["sides"](vectors).float().chunk(3, -1)
        # The difference of two running sums tells a pair of words what stands between them.
        passed = passed.cumsum(1)
        row, left, right = (kept[:, :, None] & kept[:, None]).triu(1).nonzero(as_tuple=True)
        left, right = row * ends.shape[1] + left, row * ends.shape[1] + right
        pairs = (first - passed).flatten(0, 1).index_select(0, left)
        pairs = pairs + (second + passed).flatten(0, 1).index_select(0, right)
        swaps = self.head["swaps"](pairs.relu())[:, 0]
        swapped = ranks.flatten()[left] > ranks.flatten()[right]
        order_loss = cross_entropy(swaps, swapped.float(), reduction="sum") / max(len(swaps), 1)
        return order_loss + 0.5 * cross_entropy(stays[present], kept[present].float())


def train_permutation(
    train: Sequence[Reordered],
    dev: Sequence[Reordered],
    budget: Budget,
    checkpoints: Path,
    folder: Path,
) -> Outcome:
    torch.manual_seed(budget.seed)
    tokenizer = bases.fresh_tokenizer((" ".join(each.words) for each in train), _VOCABULARY)
    backend = tokenizer.backend_tokenizer
    backend.encode_special_tokens = True

    def example(sentence: Reordered) -> _Example:
        ranks = {index: rank for rank, index in enumerate(sentence.order)}
        places = [ranks.get(index, _DROPPED) for index in range(len(sentence.words))]
        return _Example(*subwords(backend, sentence.words), places)

    network = _Network(len(tokenizer))
    seen, unseen = (list(map(example, part)) for part in (train, dev))
    task = Task(network, True, network.loss, lambda each: len(each.ids), seen, unseen, _MOST_EPOCHS)
    outcome = fit(task, budget, checkpoints, "pre-orderer")
    export(network.encoder, tokenizer, "encoder", folder)
    head = {name: values.cpu().numpy() for name, values in network.head.state_dict().items()}
    np.savez(folder / INT8 / HEAD_FILE, **head)
    return outcome
