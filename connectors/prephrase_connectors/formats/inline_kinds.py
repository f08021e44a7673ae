"""What an inline element stands for."""

import re

from prephrase_connectors.formats.dialects import angular
from prephrase_connectors.formats.xml_node import Node

_WORDLESS_TYPES = frozenset({"lb", "pb", "cb", "fmt", "image", "link", "fnote", "enote", "index"})
_VARIABLE_TYPES = re.compile(r"var|placeholder|date|time", re.IGNORECASE)
_VARIABLE = re.compile(r'\s*(?:[{%$#@\[]+\s*[\w@]|\w|<mq:rxt(?!.*val="&lt;))')


def pair_id(attributes: dict[str, str]) -> str | None:
    get = attributes.get
    return get("startRef") or get("rid") or get("i") or get("id")


def is_protected(node: Node) -> bool:
    get = node.attributes.get
    return get("mtype") == "protected" or (
        get("translate") == "no"
        and not any(inner.attributes.get("translate") == "yes" for inner in node.descendants())
    )


def is_deleted(node: Node) -> bool:
    """A tracked deletion of Trados or memoQ."""
    get = node.attributes.get
    return get("mtype") == "x-sdl-deleted" or get("MQXliff}tctype") == "del"


def is_variable(node: Node) -> bool:
    get = node.attributes.get
    if len(node.attributes) == 1 and not node.content:
        return angular.is_placeholder(get("id", ""))
    kind = get("ctype") or get("type") or ""
    if kind in _WORDLESS_TYPES or node.name not in ("x", "ph"):
        return False
    shown = get("equiv-text") or get("disp") or node.text() or get("equiv") or ""
    return bool(
        _VARIABLE.match(shown)
        or _VARIABLE_TYPES.search(kind + get("subType", ""))
        or angular.is_placeholder(get("id", ""))
        or get("xid", "").startswith("lockTU_")
    )
