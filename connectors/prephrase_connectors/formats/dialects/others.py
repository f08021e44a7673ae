"""Vendors that add only a marker or two to the standard's."""

from prephrase_connectors.formats.dialects.base import Dialect
from prephrase_connectors.formats.xml_node import Node
from prephrase_connectors.formats.xml_unit import Status


class Wordfast(Dialect):
    namespace = "http://www.gs4tr.org/schema/xliff-ext"

    def unit_status(self, unit: Node) -> Status:
        nodes = (unit, *unit.children("source", "target"))
        is_locked = any(self.get(node, "locked") == "true" for node in nodes)
        return Status.LOCKED if is_locked else Status.UNMARKED


class WorldServer(Dialect):
    namespace = "http://www.idiominc.com/ws/asset"

    def unit_status(self, unit: Node) -> Status:
        for node in unit.descendants():
            if node.name == f"{self.namespace}}}status":
                if node.attributes.get("lock_status") == "locked":
                    return Status.LOCKED
                if node.attributes.get("translation_status") == "finished":
                    return Status.CONFIRMED
        return Status.UNMARKED


class Smartcat(Dialect):
    namespace = "SmartcatXliff"
    qualifier = b"leveraged-mt"

    def unit_status(self, unit: Node) -> Status:
        return Status.LOCKED if self.get(unit, "locked") == "true" else Status.UNMARKED
