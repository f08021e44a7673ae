"""Progress on stderr: the job's own, and that of models being fetched for it."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from prephrase.errors import DaemonError

if TYPE_CHECKING:
    from tqdm import tqdm

    from prephrase_proto.client import Client

_POLL_SECONDS = 0.5
_BAR_DELAY_SECONDS = 0.3
_LOG_SECONDS = 10
_ANNOUNCED_BYTES = 10**9


class Bar:
    """A bar on a terminal, and a line now and then in a log. A quick job shows nothing."""

    def __init__(self, description: str, total: int, unit: str = "segments") -> None:
        self.total, self.done = total, 0
        self._description, self._unit = description, unit
        self._on_terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (_BAR_DELAY_SECONDS if self._on_terminal else _LOG_SECONDS)
        self._drawn: tqdm[NoReturn] | None = None

    def update(self, steps: int = 1) -> None:
        self.done += steps
        if self._drawn is not None:
            self._drawn.total = self.total
            self._drawn.update(steps)
        elif not steps or time.monotonic() < self._due:
            return
        elif self._on_terminal:
            from tqdm import tqdm

            self._drawn = tqdm(
                desc=self._description,
                total=self.total,
                initial=self.done,
                unit=f" {self._unit}",
                leave=False,
                mininterval=0.2,
            )
        else:
            count = f"{self.done:,} of {self.total:,} {self._unit}"
            print(f"{self._description}: {count}", file=sys.stderr, flush=True)
            self._due = time.monotonic() + _LOG_SECONDS

    def close(self) -> None:
        if self._drawn is not None:
            self._drawn.close()


def _announce(line: str) -> None:
    from tqdm import tqdm

    tqdm.write(f"{line} (first use only)", sys.stderr)  # Above any bar.


def _follow_models(preparing: Callable[[], Iterable[Any]], finished: threading.Event) -> None:
    bars: dict[tuple[str, str], Bar] = {}
    with suppress(DaemonError):  # The job's own call reports it.
        while not finished.wait(_POLL_SECONDS):
            steps = {(step.stage, step.model): step for step in preparing()}
            for key in bars.keys() - steps.keys():
                bars.pop(key).close()
            for key, step in steps.items():
                if key not in bars:
                    bars[key] = Bar(step.model, 0, "MB")
                    if step.stage == "converting":
                        _announce(f"Converting {step.model}")
                bar = bars[key]
                if step.total >= _ANNOUNCED_BYTES > bar.total * 10**6:
                    _announce(f"Downloading {step.model}: {step.total / 1e9:.1f} GB")
                bar.total = max(bar.total, step.total // 10**6)
                if step.done:
                    bar.update(step.done // 10**6 - bar.done)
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
def progress(client: "Client", description: str, total: int) -> Iterator[Bar]:
    with (
        closing(Bar(description, total)) as bar,
        model_progress(lambda: client.status().preparing),
    ):
        yield bar
