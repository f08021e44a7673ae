"""Symfony's catalogues."""

import re

from prephrase_connectors.formats.xml_node import Node

_KEY = re.compile(r"[a-z][\w-]*(?:\.[\w-]+)+")


def is_stand_in(source: str, target: str) -> bool:
    """`translation:extract` fills each new target with its source behind two underscores."""
    return target == f"__{source}"


def is_key(name: str, source: Node) -> bool:
    """Whether a source is a message key, such as `form.submit`, with nothing to translate."""
    return source.content == [name] and _KEY.fullmatch(name) is not None
