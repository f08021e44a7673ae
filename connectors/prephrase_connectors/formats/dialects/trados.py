"""SDLXLIFF: each segment has its status in an `sdl:seg`."""

import re
import uuid
from collections.abc import Sequence
from functools import cached_property

from prephrase_connectors.formats.dialects.base import Dialect
from prephrase_connectors.formats.inline import has_text
from prephrase_connectors.formats.xml_node import Edits, Node, Place, with_attributes
from prephrase_connectors.formats.xml_unit import ENGINE, Slot, Status

_CONFIRMED = frozenset({"Translated", "ApprovedTranslation", "ApprovedSignOff"})
_DRAFT: dict[bytes, bytes | None] = {
    b"conf": b"Draft",
    b"origin": b"mt",
    b"origin-system": ENGINE,
    # A match rate would describe the translation that was replaced.
    b"percent": None,
    b"struct-match": None,
    b"text-match": None,
}
_LOCK_REFERENCE = re.compile(rb"""(\sxid\s*=\s*["'])(lockTU_[^"']+)""")


class Trados(Dialect):
    namespace = "http://sdl.com/FileTypes/SdlXliff/1.0"

    _clones = 0

    @cached_property
    def _locks(self) -> dict[bytes, Node]:
        return {
            unit.attributes["id"].encode(): unit
            for unit, _ in self.text.elements("trans-unit")
            if is_lock(unit)
        }

    def unit_status(self, unit: Node) -> Status:
        source = unit.child("source")
        is_structure = source and not has_text(source) and not self._definitions(unit)
        return Status.LOCKED if is_structure or is_lock(unit) else Status.UNMARKED

    def segment_statuses(self, unit: Node) -> dict[str, Status]:
        return {mid: _status(node.attributes) for mid, node in self._definitions(unit).items()}

    def mark_unit(self, unit: Node) -> Edits | None:
        return {} if self._definitions(unit) else None

    def mark_segments(self, unit: Node, mids: Sequence[str], slots: list[Slot]) -> list[Slot]:
        definitions = self._definitions(unit)
        has_locks = unit.data.find(b"lockTU_", unit.start, unit.close) >= 0
        if has_locks:
            for frame in slots[0].also:
                self._relock_frame(frame, {slot.place for slot in slots})
        marked = []
        for mid, slot in zip(mids, slots, strict=True):
            edits = definitions[mid].changed(_DRAFT) if mid in definitions else {}
            content = slot.content
            if has_locks:
                markup = tuple(self._relocked(code, edits) for code in content.markup)
                content = content._replace(markup=markup)
            marked.append(slot._replace(content=content, also=(*slot.also, edits)))
        return marked

    def _relock_frame(self, frame: Edits, holes: set[Place]) -> None:
        for place, markup in list(frame.items()):
            if place not in holes:
                frame[place] = self._relocked(markup, frame)

    def _relocked(self, markup: bytes, edits: Edits) -> bytes:
        """Locked text lies in a unit of its own, and Studio writes one for each use of it."""

        def clone(reference: re.Match[bytes]) -> bytes:
            lock = self._locks.get(reference[2])
            if lock is None:
                return reference[0]
            self._clones += 1
            seed = f"{reference[2].decode()} {reference.start()} {len(lock.data)} {self._clones}"
            name = f"lockTU_{uuid.uuid5(uuid.NAMESPACE_OID, seed)}".encode()
            tag = with_attributes(lock.start_tag(), {b"id": name})
            edits[lock.end(), lock.end(), self._clones] = tag + lock.inner() + lock.end_tag()
            return reference[1] + name

        return _LOCK_REFERENCE.sub(clone, markup)

    def _definitions(self, unit: Node) -> dict[str, Node]:
        parent = unit.child(f"{self.namespace}}}seg-defs")
        nodes = parent.children(f"{self.namespace}}}seg") if parent else []
        # A split segment is `3 a` here and `3_x0020_a` in its mark, where a space is not allowed.
        by_id = {node.attributes.get("id", ""): node for node in nodes}
        return by_id | {mid.replace(" ", "_x0020_"): node for mid, node in by_id.items()}


def is_lock(unit: Node) -> bool:
    return unit.attributes.get("id", "").startswith("lockTU_")


def _status(attributes: dict[str, str]) -> Status:
    if attributes.get("locked", "").lower() in ("true", "1"):
        return Status.LOCKED
    if attributes.get("conf") in _CONFIRMED:
        return Status.CONFIRMED
    if attributes.get("origin") in ("mt", "nmt", "amt"):
        return Status.MACHINE
    is_new = attributes.get("conf", "Unspecified") == "Unspecified"
    return Status.UNTRANSLATED if is_new else Status.UNMARKED
