"""Progress on stderr: the job's own, and that of models being fetched for it."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeAlias

from tqdm import tqdm

from prephrase.errors import DaemonError
from prephrase_proto.client import Client

Bar: TypeAlias = "tqdm[NoReturn]"

_POLL_SECONDS = 0.5
_ANNOUNCED_BYTES = 10**9


def _bar(description: str, total: int | None, unit: str) -> Bar:
    # A log gets a line now and then, and nothing at all from a job that ends or fails at once.
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        leave=False,
        delay=interval,
        mininterval=interval,
    )


def _follow_models(preparing: Callable[[], Iterable[Any]], finished: threading.Event) -> None:
    bars: dict[tuple[str, str], Bar] = {}
    with suppress(DaemonError):  # The job's own call reports it.
        while not finished.wait(_POLL_SECONDS):
            steps = {(step.stage, step.model): step for step in preparing()}
            for key in bars.keys() - steps.keys():
                bars.pop(key).close()
            for key, step in steps.items():
                if key not in bars:
                    bars[key] = _bar(step.model, None, "B")
                    if step.stage == "converting":
                        tqdm.write(f"Converting {step.model} (first use only)", sys.stderr)
                if step.total > (bars[key].total or 0):
                    if step.total >= _ANNOUNCED_BYTES > (bars[key].total or 0):
                        size = f"{step.total / 1e9:.1f} GB"
                        tqdm.write(f"Downloading {step.model}: {size} (first use only)", sys.stderr)
                    bars[key].total = step.total
                if step.done:
                    bars[key].update(step.done - bars[key].n)
    for bar in bars.values():
        bar.close()


@contextmanager
def model_progress(preparing: Callable[[], Iterable[Any]]) -> Iterator[None]:
    """`preparing` lists the models being fetched: their `model`, `stage`, `done` and `total`."""
    finished = threading.Event()
    follower = threading.Thread(target=_follow_models, args=(preparing, finished), daemon=True)
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()


@contextmanager
def progress(client: Client, description: str, total: int) -> Iterator[Bar]:
    with (
        _bar(description, total, "segment") as bar,
        model_progress(lambda: client.status().preparing),
    ):
        yield bar
