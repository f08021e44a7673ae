"""What happens to each file that arrives."""

import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prephrase.errors import InputError, PrephraseError, UsageError
from prephrase.result import Failure
from prephrase_connectors.files import check_writable, write_atomically, write_sparing_edits
from prephrase_connectors.formats import SUFFIXES
from prephrase_connectors.jobs import DoneFile, Plan, Row, process_file
from prephrase_connectors.report import renderer_for
from prephrase_connectors.watch.inbox import NOTE_SUFFIX, Arrival, Inbox
from prephrase_connectors.watch.ledger import Ledger, open_ledger, version_of

_WHEN_CHANGED = "The file is tried again when it changes, or when the watch is restarted."
_SOON = "The file will be tried again shortly."


def say(message: str) -> None:
    line = "".join(character if character.isprintable() else " " for character in message)
    print(time.strftime("%H:%M:%S"), line, file=sys.stderr, flush=True)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


class Watcher:
    def __init__(
        self, inbox: Inbox, outbox: Path, plan: Plan, ledger: Ledger, report: Path | None
    ) -> None:
        self.inbox = inbox
        self._outbox, self._plan, self._ledger, self._report = outbox, plan, ledger, report
        self._rows: dict[Path, list[Row]] = {}
        self._unwritten: dict[Path, tuple[bytes, DoneFile]] = {}  # Paid for, so kept until written.

    def handle(self, arrival: Arrival) -> None:
        """Whatever goes wrong with one file, the rest go on."""
        name = arrival.name
        if name.suffix.lower() not in SUFFIXES:
            say(f"{name}: skipped, as this type of file is not known")
            return
        folder = self.inbox.folder
        if folder.is_relative_to(self._outbox) and (self._outbox / name).is_relative_to(folder):
            say(f"{name}: skipped, as its result would land in the watched folder")
            return
        try:
            self._process(arrival)
        except (InputError, UsageError) as error:
            self._fail(arrival, str(error), _WHEN_CHANGED)
        except (PrephraseError, OSError) as error:  # The engine is down, or the file is locked.
            # Windows keeps a file locked while it is being copied.
            is_copying = isinstance(error, PermissionError) and error.filename == str(folder / name)
            is_first_try = not arrival.retries
            self.inbox.retry(arrival)
            if not (is_copying and is_first_try):
                self._fail(arrival, _describe(error), _SOON)
        except Exception as error:
            traceback.print_tb(error.__traceback__)
            self._fail(arrival, f"a fault in Prephrase ({type(error).__name__})", _WHEN_CHANGED)

    def _process(self, arrival: Arrival) -> None:
        name, path = arrival.name, self.inbox.folder / arrival.name
        version = version_of(path)
        if self._ledger.has(name, version) and not self._note(name).exists():
            return
        if self.inbox.defer_if_changed(arrival):
            return
        known = self._ledger.result_for(name, version)
        done = self._translate(name, version) if known is None else DoneFile([], 0, known)
        if self.inbox.defer_if_changed(arrival):
            self._unwritten.pop(name, None)
            return  # The next scan finds its new state.

        failures = [
            f"Segment {row.unit.id}: {row.outcome.message}"
            for row in done.rows
            if isinstance(row.outcome, Failure)
        ]
        output = write_sparing_edits(self._outbox / name, done.content)
        if failures:
            self._write_note(name, ["Written without these segments:", *failures, _WHEN_CHANGED])
        else:
            self._note(name).unlink(missing_ok=True)
        self._ledger.add(name, version, output, None if failures else done.content)
        self._unwritten.pop(name, None)

        facts = [f"wrote {output}"]
        if known is None:
            facts.append(f"{len(done.rows) - len(failures):,} segment(s) done")
            self._update_report(name, done.rows)
        facts += [f"{len(failures):,} failed"] if failures else []
        facts += (
            [f"{name.name} there is open or has edits, and stays"]
            if output.name != name.name
            else []
        )
        say(f"{name}: {'; '.join(facts)}")

    def _translate(self, name: Path, version: bytes) -> DoneFile:
        held = self._unwritten.get(name)
        if not held or held[0] != version:
            check_writable(self._outbox / name, self.inbox.folder / name)
            held = self._unwritten[name] = (
                version,
                process_file(self.inbox.folder / name, self._plan),
            )
        return held[1]

    def _fail(self, arrival: Arrival, message: str, outlook: str) -> None:
        if self.inbox.defer_if_changed(arrival):
            return  # It was still being written, or has been taken away.
        message = message.removeprefix(f"{self.inbox.folder / arrival.name}: ")
        say(f"{arrival.name}: failed: {message}")
        with suppress(OSError):  # The line above has said what is wrong.
            self._write_note(arrival.name, [f"Not processed: {message}", outlook])

    def _note(self, name: Path) -> Path:
        return self._outbox / f"{name}{NOTE_SUFFIX}"

    def _write_note(self, name: Path, lines: list[str]) -> None:
        text = "".join(f"{line}\n" for line in (name, *lines))
        write_atomically(self._note(name), text.encode(errors="replace"))

    def _update_report(self, name: Path, rows: list[Row]) -> None:
        if self._report:
            self._rows[name] = rows
            every_row = [row for rows in self._rows.values() for row in rows]
            try:
                write_atomically(self._report, renderer_for(self._report)(every_row))
            except OSError as error:
                say(f"{self._report}: {error.strerror}")


@contextmanager
def open_watcher(
    inbox: Path,
    outbox: Path,
    plan: Plan,
    report: Path | None = None,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[Watcher]:
    if not inbox.is_dir():
        raise UsageError(f"{inbox}: no such folder")
    if outbox.exists() and not outbox.is_dir():
        raise UsageError(f"{outbox}: not a folder")
    if report:
        renderer_for(report)
    if plan.glossary:
        plan.glossary.stat()
    outbox.mkdir(parents=True, exist_ok=True)
    if outbox.samefile(inbox):
        raise UsageError("IN and OUT must be different folders; OUT may be inside IN")
    inbox, outbox = inbox.resolve(), outbox.resolve()
    memory = plan.memory.path if plan.memory else None
    excluded = [path for path in (outbox, plan.glossary, memory, report) if path]
    # Another engine or method is no reason to pay for finished files again.
    languages = plan.reading.source_language, plan.reading.target_language
    with open_ledger(str(inbox), str(outbox), plan.preedit, languages) as ledger:
        yield Watcher(Inbox(inbox, excluded, clock, say), outbox, plan, ledger, report)
