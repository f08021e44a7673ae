"""MXLIFF. Its inline tags, such as `{1>` and `<1}`, are text."""

from prephrase_connectors.formats.dialects.base import Dialect
from prephrase_connectors.formats.xml_node import Edits, Node
from prephrase_connectors.formats.xml_unit import ENGINE, Status


class Phrase(Dialect):
    namespace = "http://www.memsource.com/mxlf/2.0"

    def unit_status(self, unit: Node) -> Status:
        if self.get(unit, "locked") in ("true", "1"):
            return Status.LOCKED
        # The value is the workflow step; work confirmed in an earlier one is still someone's.
        if self.get(unit, "confirmed") not in (None, "", "0", "false"):
            return Status.CONFIRMED
        return Status.MACHINE if self.get(unit, "trans-origin") == "mt" else Status.UNMARKED

    def mark_unit(self, unit: Node) -> Edits | None:
        if not self.is_declared_for(unit):
            return None
        attributes = {b"trans-origin": b"mt", b"created-by": ENGINE, b"modified-by": ENGINE}
        for score in ("score", "gross-score"):  # They would describe the replaced translation.
            if (self.get(unit, score) or "").strip("0."):
                attributes[score.encode()] = b"0.0"
        return unit.changed({self.prefix + name: value for name, value in attributes.items()})
