"""The output folder while it is being trained. An earlier model stays usable until the end."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock, Timeout

from prephrase import __version__
from prephrase.errors import UsageError
from prephrase.options import Options
from prephrase_models.trained import INT8, PREORDERER, RECORD_FILE, WEIGHTS, Record, is_trained
from prephrase_models.training.corpus import Corpus
from prephrase_models.training.loop import Budget, Outcome

T = TypeVar("T")

_UNFINISHED = "unfinished"
_PARTS = (WEIGHTS, INT8, PREORDERER, RECORD_FILE)  # The record comes last, as it marks the end.
_EXPORT_SECONDS = 5


class Job(NamedTuple):
    """What the user asked for."""

    corpus: Corpus
    output: Path
    base: str
    budget: Budget
    options: Options
    started: float  # By the monotonic clock.


class Workspace:
    def __init__(self, job: Job, recipe: object) -> None:
        self.job, self.scratch = job, job.output / _UNFINISHED
        self.result = self.scratch / "result"
        budget = job.budget
        self._recipe = repr((recipe, job.corpus.digest(), job.base, budget.steps, budget.seed))
        self._spent_earlier = 0.0

    def begin(self) -> None:
        stamp = self.scratch / "recipe"
        if stamp.exists() and stamp.read_text("utf-8") != self._recipe:
            print("The unfinished run here had other settings; starting anew.", file=sys.stderr)
            shutil.rmtree(self.scratch)
        self.result.mkdir(parents=True, exist_ok=True)
        stamp.write_text(self._recipe, "utf-8")

    def budget(self, share: float = 1.0) -> Budget:
        """A share of the time that is left."""
        spent = self._spent_earlier + time.monotonic() - self.job.started + _EXPORT_SECONDS
        return self.job.budget._replace(seconds=share * (self.job.budget.seconds - spent))

    def allowance(self, share: float) -> float:
        """Seconds for preparing data. A run that counts steps prepares all of it."""
        return float("inf") if self.job.budget.steps else self.budget(share).seconds

    def once(self, name: str, make: Callable[[], T]) -> T:
        """Do a stage whose result is JSON, unless an interrupted run has done it."""
        path, start = self.scratch / f"{name}.json", time.monotonic()
        if path.exists():
            seconds, value = json.loads(path.read_bytes())
            self._spent_earlier += seconds
        else:
            value = make()
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps([time.monotonic() - start, value]), "utf-8")
            partial.replace(path)
        result: T = value
        return result

    def described(self, record: Record, outcome: Outcome, **facts: Any) -> Record:
        corpus, budget = self.job.corpus, self.job.budget
        training = {name: value for name, value in asdict(outcome).items() if name != "progress"}
        made = {
            "corpus": corpus.name,
            "corpus_sha256": corpus.digest(),
            "pairs": len(corpus.sentences),
            "dev_pairs": corpus.dev_size,
            "seed": budget.seed,
            "minutes": None if budget.steps else budget.seconds / 60,
            **training,
            **facts,
            "versions": {
                "prephrase": __version__,
                **{name: version(name) for name in ("torch", "transformers", "ctranslate2")},
            },
        }
        return replace(record, made=made)

    def finish(self) -> None:
        output = self.job.output
        (output / RECORD_FILE).unlink(missing_ok=True)
        for name in _PARTS:
            shutil.rmtree(output / name, ignore_errors=True)
            if (self.result / name).exists():
                (self.result / name).rename(output / name)
        shutil.rmtree(self.scratch)


@contextmanager
def workspace(job: Job, recipe: object) -> Iterator[Workspace]:
    output = job.output
    is_ours = is_trained(str(output)) or (output / _UNFINISHED / "recipe").exists()
    if not is_ours and any((output / name).exists() for name in (*_PARTS, _UNFINISHED)):
        raise UsageError(f"{output} holds files that training would replace; name a new folder")
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / ".lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"another run is training into {output}") from None
    with lock:
        space = Workspace(job, recipe)
        space.begin()
        try:
            yield space
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from the last checkpoint.", file=sys.stderr)
            raise
        space.finish()
