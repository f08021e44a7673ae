"""Watched folders. Events only prompt a scan, so one that is lost or repeated does no harm."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from prephrase_connectors.jobs import Plan
from prephrase_connectors.watch.watcher import open_watcher, say

_PAUSE_SECONDS = 0.5
_RESCAN_SECONDS = 5  # Network shares send no events for changes made on other computers.
_IDLE_SHARE = 10  # A slow share is left in peace for this many times the length of a scan.

# Not the events for opening a file, which each scan would raise itself.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class _Alarm(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.changed = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.changed.set()


@contextmanager
def _changes_in(folder: Path) -> Iterator[threading.Event]:
    alarm, observer = _Alarm(), Observer()
    try:
        observer.schedule(alarm, str(folder), recursive=True, event_filter=_CHANGES)
        observer.start()
    except OSError:
        say(f"This folder sends no events, so it is checked every {_RESCAN_SECONDS} seconds.")
    try:
        yield alarm.changed
    finally:
        observer.stop()


def watch(inbox: Path, outbox: Path, plan: Plan, report: Path | None) -> None:
    """Run until interrupted."""
    with open_watcher(inbox, outbox, plan, report) as watcher, _changes_in(inbox) as changed:
        say(f"Watching {inbox}; results go to {outbox}. Press Ctrl+C to stop.")
        while True:
            changed.clear()
            start = time.monotonic()
            ready = watcher.inbox.scan()
            scan_seconds = time.monotonic() - start
            for arrival in ready:
                watcher.handle(arrival)
            next_scan = time.monotonic() + max(_RESCAN_SECONDS, _IDLE_SHARE * scan_seconds)
            time.sleep(max(_PAUSE_SECONDS, scan_seconds))
            # On Windows, Ctrl+C interrupts a sleep but not a wait for an event.
            while not (changed.is_set() or watcher.inbox.is_settling):
                if time.monotonic() >= next_scan:
                    break
                time.sleep(_PAUSE_SECONDS / 5)
