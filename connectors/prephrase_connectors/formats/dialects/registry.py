"""The standard's markers of XLIFF 1, combined with those of each vendor that a file names."""

from collections.abc import Sequence

from prephrase_connectors.formats.dialects import symfony
from prephrase_connectors.formats.dialects.base import Dialect
from prephrase_connectors.formats.dialects.memoq import MemoQ
from prephrase_connectors.formats.dialects.others import Smartcat, Wordfast, WorldServer
from prephrase_connectors.formats.dialects.phrase import Phrase
from prephrase_connectors.formats.dialects.trados import Trados
from prephrase_connectors.formats.xml_node import Edits, Node
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import Slot, Status

_DIALECTS: tuple[type[Dialect], ...] = (MemoQ, Phrase, Trados, Wordfast, WorldServer, Smartcat)
_STATES = {
    "new": Status.UNTRANSLATED,
    "needs-translation": Status.UNTRANSLATED,
    "final": Status.CONFIRMED,
    "signed-off": Status.CONFIRMED,
}
_QUALIFIERS = {
    "mt-suggestion": Status.MACHINE,
    "leveraged-mt": Status.MACHINE,
    "x-manual-notrans": Status.LOCKED,  # XTM
}


class Dialects:
    """Every vendor's locks count, since a file may have passed through several tools."""

    def __init__(self, text: XmlText) -> None:
        self._text = text
        self._vendors: list[Dialect] = []
        self._state: dict[bytes, bytes | None] = {b"state": b"needs-review-translation"}
        if text.root.attributes.get("version") != "1.0":
            self._state[b"state-qualifier"] = b"mt-suggestion"
        self._namespaces = 0

    def _notice_vendors(self) -> None:
        prefixes = self._text.prefixes
        self._namespaces = len(prefixes)
        for dialect in _DIALECTS:
            if dialect.namespace in prefixes and dialect not in map(type, self._vendors):
                self._vendors.append(dialect(self._text))
                if dialect.qualifier:
                    self._state[b"state-qualifier"] = dialect.qualifier

    def unit_status(
        self, unit: Node, attributes: dict[str, str], source: Node, target: Node | None
    ) -> Status:
        """`attributes` are the unit's own and those that it inherits."""
        if len(self._text.prefixes) != self._namespaces:
            self._notice_vendors()
        status = Status.UNMARKED
        if attributes.get("translate") == "no":
            status = Status.LOCKED
        elif attributes.get("approved") == "yes":
            status = Status.CONFIRMED
        elif "resname" in attributes and symfony.is_key(attributes["resname"], source):
            status = Status.LOCKED
        if target is not None and target.attributes:
            state = target.attributes.get("state", "")
            qualified = _QUALIFIERS.get(target.attributes.get("state-qualifier", ""), status)
            if qualified == Status.MACHINE and state == "translated":
                qualified = status  # Someone has post-edited it.
            status = max(status, _STATES.get(state, status), qualified)
        for vendor in self._vendors:
            status = max(status, vendor.unit_status(unit))
        return status

    def segment_statuses(self, unit: Node) -> dict[str, Status]:
        statuses: dict[str, Status] = {}
        for vendor in self._vendors:
            statuses |= vendor.segment_statuses(unit)
        return statuses

    def limit(self, unit: Node) -> int | None:
        for vendor in self._vendors:
            if limit := vendor.limit(unit):
                return limit
        return None

    def mark_unit(
        self, unit: Node, target: Node | None
    ) -> tuple[dict[bytes, bytes | None], tuple[Edits, ...]]:
        """The target's new attributes, and the other edits that mark a unit as MT."""
        for vendor in self._vendors:
            if (edits := vendor.mark_unit(unit)) is not None:
                has_state = target is not None and "state" in target.attributes
                return self._state if has_state else {}, (edits,)
        return self._state, ()

    def mark_segments(self, unit: Node, mids: Sequence[str], slots: list[Slot]) -> list[Slot]:
        for vendor in self._vendors:
            slots = vendor.mark_segments(unit, mids, slots)
        return slots
