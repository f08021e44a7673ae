"""XML read with the byte position of every element, so that edits can be spliced in.

Serialising a tree would change quotes, entities, empty tags and line ends. Expat reports
positions, which lxml does not.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn
from xml.parsers import expat

from prephrase.errors import InputError
from prephrase_connectors.formats.storage import decode, marked_codec
from prephrase_connectors.formats.xml_node import Edits, Node, splice, writable

MAX_DEPTH = 200
_CHUNK_BYTES = 16_384
_DECLARATION = re.compile(rb"""<\?xml[^>]{,99}\sencoding\s*=\s*["']([\w.-]+)""")


class _Names(dict[str, str]):
    """Drops the root's namespace from element names. The root is looked up first."""

    def __missing__(self, name: str) -> str:
        if not self:
            self._namespace = name[: name.rfind("}") + 1]
        self[name] = name.removeprefix(self._namespace)
        return self[name]


class XmlText:
    """A file held as UTF-8, and written back in its own encoding."""

    def __init__(self, original: bytes) -> None:
        self._original = original
        self._codec = marked_codec(original) or _declared_codec(original)
        is_utf8 = self._codec == "utf-8"
        self.data = original if is_utf8 else decode(original, self._codec).encode()
        self.newline = "\r\n" if b"\r\n" in self.data else "\n"
        self.prefixes: dict[str, bytes] = {}  # Of the namespaces that reading has met so far.
        self.root = next(self.elements(None))[0]

    def edited(self, edits: Edits) -> bytes:
        if not edits:
            return self._original
        data = splice(self.data, edits)
        if self._codec == "utf-8":
            return data
        return data.decode().encode(self._codec, "xmlcharrefreplace")

    def cdata(self, text: str) -> bytes:
        """Text as CDATA, which is left for the characters that only a reference can hold."""
        text = writable(text).replace("]]>", "]]]]><![CDATA[>")
        references = {
            ord(character): f"]]>&#{ord(character)};<![CDATA["
            for character in set(text)
            if character == "\r" or not character.encode(self._codec, "ignore")
        }
        text = text.translate(references).replace("\n", self.newline)
        return f"<![CDATA[{text}]]>".encode()

    def elements(self, name: str | None) -> Iterator[tuple[Node, tuple[Node, ...]]]:
        """Stream the elements of a name, each with its ancestors, which have no content yet.

        With no name, the root comes first, as soon as its start tag is read.
        """
        data = self.data
        names = _Names()
        stack: list[Node] = []
        starts: list[int] = []  # Where each open element's content starts in `pending`.
        pending: list[Node | str] = []
        found: list[tuple[Node, tuple[Node, ...]]] = []
        parser = self._parser()

        def start(tag: str, attributes: dict[str, str]) -> None:
            node = Node()
            node.name = names[tag]
            node.attributes = attributes
            node.data = data
            node.start = parser.CurrentByteIndex
            stack.append(node)
            starts.append(len(pending))
            if len(stack) > MAX_DEPTH:
                raise InputError(f"line {node.line()}: elements nest over {MAX_DEPTH} deep")
            if name is None:
                found.append((node, ()))

        @lru_cache(maxsize=1)
        def ancestors_of(_parent: Node | None) -> tuple[Node, ...]:
            """Nothing for an element within another of its name, of which it is mere content."""
            return () if any(node.name == name for node in stack) else tuple(stack)

        def end(_: str) -> None:
            node = stack.pop()
            first = starts.pop()
            node.close = parser.CurrentByteIndex
            node.content = pending[first:]
            if node.name == name and (ancestors := ancestors_of(stack[-1] if stack else None)):
                found.append((node, ancestors))
                del pending[starts[-1] :]
            else:
                pending[first:] = (node,)

        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = pending.append
        position, size = 0, _CHUNK_BYTES
        while position <= len(data):
            try:
                parser.Parse(data[position : position + size], position + size > len(data))
            except expat.ExpatError as error:
                cause = expat.ErrorString(error.code)
                raise InputError(f"line {error.lineno}: malformed XML: {cause}") from None
            position += size
            # Expat reads an unfinished token anew with each chunk, so chunks grow while one may be.
            size = _CHUNK_BYTES if found else size * 2
            yield from found
            found.clear()

    def _parser(self) -> expat.XMLParserType:
        parser = expat.ParserCreate("utf-8", "}")
        parser.buffer_text = True

        def refuse(cause: str) -> NoReturn:
            raise InputError(f"line {parser.CurrentLineNumber}: {cause}")

        def declare_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
            if value and "<" in value and not is_parameter:
                refuse(f"the entity {name} holds markup, which cannot be edited in place")

        def declare_namespace(prefix: str | None, namespace: str) -> None:
            if prefix:
                self.prefixes.setdefault(namespace, prefix.encode() + b":")

        parser.EntityDeclHandler = declare_entity
        parser.StartNamespaceDeclHandler = declare_namespace
        parser.ExternalEntityRefHandler = lambda *_: refuse("external entities are never loaded")
        parser.SkippedEntityHandler = lambda name, _: refuse(f"the entity {name} is not defined")
        return parser


def _declared_codec(data: bytes) -> str:
    if b"\0" in data[:2]:
        return "utf-16-le" if data[0] else "utf-16-be"
    declared = _DECLARATION.match(data)
    # .NET writes "utf-16" into UTF-8 files; a declaration that reads as ASCII is not UTF-16.
    name = declared[1].decode().lower() if declared else "utf-8"
    return "utf-8" if name in ("utf-16", "utf8") else name
