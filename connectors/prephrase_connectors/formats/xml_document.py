"""The layer that all XML formats share: choosing segments, and splicing translations in."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PureWindowsPath

from prephrase.segment import Segment
from prephrase_connectors.formats import xml_originals
from prephrase_connectors.formats.dialects import symfony
from prephrase_connectors.formats.document import Pair, Reading, Unit
from prephrase_connectors.formats.inline import (
    Content,
    has_text,
    read_content,
    read_pair,
    write_content,
)
from prephrase_connectors.formats.xml_node import Edits, escaped, quoted
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import ENGINE, Entry, Slot, Status, UnitReader


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes many objects and no cycles. Searching them took a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class XmlDocument:
    @_collector_paused()
    def __init__(self, text: XmlText, read_units: UnitReader, reading: Reading) -> None:
        self._text = text
        self._read_units = read_units
        self._reading = reading
        self._retranslate = reading.retranslate
        self._escaped: Callable[[str], bytes] = (
            escaped if text.newline == "\n" else partial(escaped, newline=text.newline)
        )
        self._slots: list[Slot] = []
        self.units: list[Unit] = []
        self.kept = 0
        for unit in self._read_units(self._text, self._reading):
            entries = unit.entries
            chosen = self._chosen(entries)
            if len(chosen) < len(entries):
                taken = {entry.source for entry, _ in chosen}
                self.kept += sum(
                    has_text(entry.source) for entry in entries if entry.source not in taken
                )
            if chosen:
                languages = unit.languages()
                for entry, content in chosen:
                    self.units.append(Unit(entry.id, content.segment, languages))
                self._slots += unit.slots(chosen)

    @_collector_paused()
    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        name = quoted(_public_name(engine))
        edits: Edits = {}
        applied: set[int] = set()
        for slot, translation in zip(self._slots, translations, strict=True):
            if translation is None:
                continue
            place, before, after, content, also = slot
            for others in also:
                if id(others) not in applied:
                    applied.add(id(others))
                    for other, markup in others.items():
                        edits[other] = markup.replace(ENGINE, name)
            edits[place] = before.replace(ENGINE, name) + self._write(translation, content) + after
        return self._text.edited(edits)

    def preedited(self, sources: Sequence[Segment | None]) -> bytes:
        if len(sources) != len(self.units):
            raise ValueError("there must be one source a unit")
        remaining = iter(sources)
        changes = []
        for unit in self._read_units(self._text, self._reading):
            xml_originals.check_not_preedited(unit)
            edits = {
                entry.source.inner_place(): self._write(edited, content)
                for entry, content in self._chosen(unit.entries)
                if (edited := next(remaining)) and edited.text != content.segment.text
            }
            changes.append(unit.with_sources(edits) if edits else {})
        return xml_originals.preedited(self._text, self._read_units, self._reading, changes)

    def _write(self, segment: Segment, source: Content) -> bytes:
        return write_content(
            segment, source, self._text.cdata if source.is_cdata else self._escaped
        )

    def _chosen(self, entries: list[Entry]) -> list[tuple[Entry, Content]]:
        """The entries that need a translation."""
        chosen = []
        for entry in entries:
            if entry.status >= Status.CONFIRMED:
                continue
            if entry.target is not None and not self._retranslate and _is_translated(entry):
                continue
            content = read_content(entry.source, entry.annotations, entry.max_length)
            if content.segment.text.strip() or _is_to_copy(entry, content):
                chosen.append((entry, content))
        return chosen


def read_pairs(text: XmlText, read_units: UnitReader, reading: Reading) -> Iterator[Pair]:
    for unit in read_units(text, reading):
        for entry in unit.entries:
            if entry.target is None or entry.status == Status.MACHINE or not _is_translated(entry):
                continue
            source, reference = read_pair(entry.source, entry.target)
            is_held_back = entry.status == Status.LOCKED and source.text == reference.text
            if source.text.strip() and not is_held_back:
                yield Pair(source, reference, unit.languages())


def _is_translated(entry: Entry) -> bool:
    """Whether the target holds text other than a stand-in that the file calls untranslated."""
    if entry.target is None or not has_text(entry.target):
        return False
    source, target = entry.source.text(), entry.target.text()
    if entry.status == Status.UNTRANSLATED and source.split() == target.split():
        return False
    return not symfony.is_stand_in(source, target)


def _is_to_copy(entry: Entry, content: Content) -> bool:
    """A source of codes alone needs them in its target, or they would be lost on merging."""
    is_empty = entry.target is None or not (entry.target.content and entry.target.inner().strip())
    return bool(content.markup) and is_empty and entry.annotations[-1][1]


def _public_name(engine: str) -> str:
    """The file goes to a client, who should see no arguments or folders of this computer."""
    return "command" if engine.startswith("command:") else PureWindowsPath(engine).name or "MT"
