"""A vendor's own markers in XLIFF 1."""

from collections.abc import Sequence
from typing import ClassVar

from prephrase_connectors.formats.xml_node import Edits, Node
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import Slot, Status


class Dialect:
    namespace: ClassVar[str]
    qualifier: ClassVar[bytes | None] = None  # Its word for MT in `state-qualifier`, if it differs.

    def __init__(self, text: XmlText) -> None:
        self.text = text
        self.prefix = text.prefixes[self.namespace]
        self._is_global = b"xmlns:" + self.prefix[:-1] in text.root.declarations()

    def get(self, node: Node, name: str) -> str | None:
        """Read one of the vendor's attributes."""
        return node.attributes.get(f"{self.namespace}}}{name}")

    def is_declared_for(self, unit: Node) -> bool:
        """Whether the prefix may be used on a unit."""
        return self._is_global or any(name.startswith(self.namespace) for name in unit.attributes)

    def unit_status(self, unit: Node) -> Status:
        return Status.UNMARKED

    def segment_statuses(self, unit: Node) -> dict[str, Status]:
        """By the segments' `mid`."""
        return {}

    def limit(self, unit: Node) -> int | None:
        return None

    def mark_unit(self, unit: Node) -> Edits | None:
        """Mark a unit as MT. None leaves that to the standard's `state`."""
        return None

    def mark_segments(self, unit: Node, mids: Sequence[str], slots: list[Slot]) -> list[Slot]:
        return slots
