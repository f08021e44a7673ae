"""The one training loop: within a budget, resumable, and ending on the best checkpoint."""

import math
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from tqdm import tqdm

from prephrase.errors import SetupError
from prephrase_models.training.optimiser import best_device, has_fast_bfloat16, optimisers

T = TypeVar("T")

_CHECKS = 10
_MOST_SECONDS_UNSAVED = 300
_WARM_UP, _COOL_DOWN = 0.04, 0.7  # Shares of the budget.
_FEWEST_STEPS = 300
_FRESH_BATCH, _PRETRAINED_BATCH = (96, 6_000), (16, 1_500)  # Most examples, most tokens.


class Budget(NamedTuple):
    seconds: float
    steps: int | None = None  # If set, it replaces the time, and a run can be repeated exactly.
    seed: int = 0


@dataclass(frozen=True)
class Task(Generic[T]):
    model: Any
    fresh: bool
    loss: Callable[[Sequence[T], str], Any]  # Of a batch, on a device.
    length: Callable[[T], int]
    train: Sequence[T]
    dev: Sequence[T]
    most_epochs: int  # More would only memorise the corpus.

    def batches(self, examples: Sequence[T]) -> list[list[T]]:
        most, most_tokens = _FRESH_BATCH if self.fresh else _PRETRAINED_BATCH
        batches: list[list[T]] = [[]]
        for example in sorted(examples, key=self.length):
            size = len(batches[-1])
            if size and (size == most or (size + 1) * self.length(example) > most_tokens):
                batches.append([])
            batches[-1].append(example)
        return batches

    def epochs(self, seed: int) -> Iterator[list[T]]:
        for epoch in count():
            shuffler = random.Random(f"{seed} {epoch}")
            batches = self.batches(shuffler.sample(self.train, len(self.train)))
            yield from shuffler.sample(batches, len(batches))

    def mean_loss(self, examples: Sequence[T]) -> float:
        device = next(self.model.parameters()).device.type
        self.model.eval()
        with torch.no_grad(), _precision(device):
            total = sum(len(b) * float(self.loss(b, device)) for b in self.batches(examples))
        return total / len(examples)


@dataclass
class Outcome:
    steps: int = 0
    progress: float = 0.0
    best_step: int = 0
    dev_loss: float = math.inf
    cpu_seconds: float = 0.0
    device: str = "cpu"


def _precision(device: str) -> Any:
    return torch.autocast(device, torch.bfloat16, enabled=has_fast_bfloat16(device))


def _save(state: object, path: Path) -> None:
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


class _Run(Generic[T]):
    def __init__(self, task: Task[T], folder: Path) -> None:
        self.task, self.device = task, best_device()
        self.model = task.model.to(self.device)
        bfloat16 = has_fast_bfloat16(self.device)
        self.optimisers = optimisers(self.model, fresh=task.fresh, bfloat16=bfloat16)
        self.groups = [group for each in self.optimisers for group in each.param_groups]
        self.rates = [group["lr"] for group in self.groups]
        self.outcome = Outcome(device=self.device)
        self.last, self.best = folder / "last.pt", folder / "best.pt"
        folder.mkdir(parents=True, exist_ok=True)

    def resume(self) -> None:
        state = torch.load(self.last, "cpu", weights_only=True)
        self.model.load_state_dict(state["model"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.groups = [group for each in self.optimisers for group in each.param_groups]
        self.outcome = Outcome(**state["outcome"])

    def step(self, batch: Sequence[T]) -> float:
        progress = self.outcome.progress
        share = min((progress + 0.002) / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = share * rate
        self.model.train()
        with _precision(self.device):
            loss = self.task.loss(batch, self.device)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.step()
        self.model.zero_grad()
        self.outcome.steps += 1
        return float(loss.detach())

    def check(self) -> None:
        loss, weights = self.task.mean_loss(self.task.dev), self.model.state_dict()
        if loss < self.outcome.dev_loss:
            self.outcome.dev_loss, self.outcome.best_step = loss, self.outcome.steps
            _save(weights, self.best)
        saved = [optimiser.state_dict() for optimiser in self.optimisers]
        _save({"model": weights, "optimisers": saved, "outcome": asdict(self.outcome)}, self.last)


def fit(task: Task[T], budget: Budget, folder: Path, label: str) -> Outcome:
    """Train `task.model`. Called again with the same folder, it goes on where it stopped."""
    run = _Run(task, folder)
    if run.last.exists():
        run.resume()
        print(f"Resuming the {label} after step {run.outcome.steps:,}.", file=sys.stderr)
    outcome = run.outcome
    most_steps = budget.steps or max(
        task.most_epochs * len(task.batches(task.train)), _FEWEST_STEPS
    )
    seconds = math.inf if budget.steps else max(budget.seconds, 1.0)
    earlier = checked = outcome.progress
    started = saved = time.monotonic()
    cpu_start = time.process_time() - outcome.cpu_seconds
    batches = islice(task.epochs(budget.seed), outcome.steps, None)
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    pause = 1 if sys.stderr.isatty() else 30
    with tqdm(None, label, 1.0, initial=earlier, bar_format=layout, mininterval=pause) as bar:
        while outcome.progress < 1:
            torch.manual_seed(budget.seed * 1_000_003 + outcome.steps)  # The same after a resume.
            loss = run.step(next(batches))
            now = time.monotonic()
            by_time = (0 if budget.steps else earlier) + (now - started) / seconds
            outcome.progress = min(1.0, max(outcome.steps / most_steps, by_time))
            outcome.cpu_seconds = round(time.process_time() - cpu_start, 1)
            is_due = int(outcome.progress * _CHECKS) > int(checked * _CHECKS)
            if is_due or now - saved > _MOST_SECONDS_UNSAVED:
                run.check()
                checked, saved = outcome.progress, time.monotonic()
            status = f"step {outcome.steps}, loss {loss:.2f}, best on dev {outcome.dev_loss:.2f}"
            bar.set_postfix_str(status.removesuffix(", best on dev inf"), refresh=False)
            bar.update(outcome.progress - bar.n)
    if not run.best.exists():
        raise SetupError(f"training the {label} diverged; try another --base")
    task.model.load_state_dict(torch.load(run.best, "cpu", weights_only=True))
    return outcome
