"""MQXLIFF: one unit is one segment, with its status on the unit."""

from datetime import UTC, datetime

from prephrase_connectors.formats.dialects.base import Dialect
from prephrase_connectors.formats.xml_node import Edits, Node
from prephrase_connectors.formats.xml_unit import Status, positive_number

_STATUSES = {
    "NotStarted": Status.UNTRANSLATED,
    "MachineTranslated": Status.MACHINE,
    "ManuallyConfirmed": Status.CONFIRMED,
    "Reviewer1Confirmed": Status.CONFIRMED,
    "Proofread": Status.CONFIRMED,
}


class MemoQ(Dialect):
    namespace = "MQXliff"

    def unit_status(self, unit: Node) -> Status:
        if self.get(unit, "locked") in ("locked", "true"):
            return Status.LOCKED
        return _STATUSES.get(self.get(unit, "status") or "", Status.UNMARKED)

    def limit(self, unit: Node) -> int | None:
        return positive_number(self.get(unit, "maxlengthchars"))

    def mark_unit(self, unit: Node) -> Edits | None:
        if not self.is_declared_for(unit):
            return None
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return unit.changed(
            {
                self.prefix + b"status": b"MachineTranslated",
                self.prefix + b"lastchangedtimestamp": now.encode(),
            }
        )
