"""Keeps enough files under way to fill the models' batches, and no more."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from prephrase.errors import PrephraseError, SetupError
from prephrase.languages import LanguagePair
from prephrase_connectors.formats.document import Document
from prephrase_connectors.jobs import Outcome, Sender
from prephrase_connectors.progress import Bar

Tag = TypeVar("Tag")

# For each worker. It searches 256 segments at once, and the next must be waiting.
_SEGMENTS_AHEAD = 512
_FILES_AT_ONCE = 32
_SEGMENTS_HELD = 100_000  # Counting those that need no work, since a file is held whole.
_WAIT_SECONDS = 0.2  # On Windows, Ctrl+C cannot end a wait.


class _File(Generic[Tag]):
    def __init__(self, tag: Tag, document: Document) -> None:
        self.tag, self.document = tag, document
        self.pairs = frozenset(unit.languages for unit in document.units)
        self.size = len(document.units) + document.kept
        self.outcomes: dict[int, Outcome] = {}
        self.error: Exception | None = None


class ManyFiles(Generic[Tag]):
    """Each file is a job of its own, so that it spends only what its own segments earn."""

    def __init__(self, sender: Sender, bar: Bar) -> None:
        self._sender, self._bar = sender, bar
        self._running: set[_File[Tag]] = set()
        self._unfinished = 0
        self._news: SimpleQueue[_File[Tag] | None] = SimpleQueue()  # None for a segment.
        self._hopeless: dict[frozenset[LanguagePair], SetupError] = {}

    def run(
        self, files: Iterable[tuple[Tag, Document]]
    ) -> Iterator[tuple[Tag, Document, list[Outcome] | Exception]]:
        """Yield each file as it ends. `files` is read only when there is room."""
        waiting, has_more = iter(files), True
        while has_more or self._running:
            if has_more and self._news.empty() and self._has_room():
                if opened := next(waiting, None):
                    self._start(_File(*opened))
                has_more = opened is not None
            elif file := self._next_ended():
                places = range(len(file.outcomes))
                yield file.tag, file.document, file.error or [file.outcomes[i] for i in places]

    def _has_room(self) -> bool:
        workers = max(self._sender.backend.workers, 1)
        return (
            len(self._running) < _FILES_AT_ONCE * workers
            and self._unfinished < _SEGMENTS_AHEAD * workers
            and sum(file.size for file in self._running) < _SEGMENTS_HELD * workers
        )

    def _start(self, file: _File[Tag]) -> None:
        self._running.add(file)
        self._unfinished += len(file.document.units)
        try:
            if file.pairs in self._hopeless:  # A wrong key must not be tried for every file.
                raise self._hopeless[file.pairs].with_traceback(None)
            outcomes = self._sender.send(file.document.units)
        except (PrephraseError, OSError) as error:
            file.error, outcomes = error, iter(())
        threading.Thread(target=self._collect, args=(file, outcomes), daemon=True).start()

    def _collect(self, file: _File[Tag], outcomes: Iterator[tuple[int, Outcome]]) -> None:
        try:
            for index, outcome in outcomes:
                file.outcomes[index] = outcome
                self._news.put(None)
        except Exception as error:
            file.error = error
        self._news.put(file)

    def _next_ended(self) -> _File[Tag] | None:
        with suppress(Empty):
            if file := self._news.get(timeout=_WAIT_SECONDS):
                self._running.remove(file)
                self._unfinished -= len(file.document.units) - len(file.outcomes)
                if isinstance(file.error, SetupError):
                    self._hopeless[file.pairs] = file.error
                return file
            self._unfinished -= 1
            self._bar.update()
        return None
