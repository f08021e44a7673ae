"""XML read with the byte position of every element, so that edits can be spliced in.

Serialising a tree would change quotes, entities, empty tags and line ends. Expat reports
positions, which lxml does not.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NoReturn
from xml.parsers import expat

from lxml import etree

from prephrase.errors import InputError
from prephrase_connectors.formats.storage import decode, marked_codec

MAX_DEPTH = 200
XML_LANG = "http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "http://www.w3.org/XML/1998/namespace}space"

# A range of bytes to replace, and its rank among the insertions at one position.
Place = tuple[int, int, int]
Edits = dict[Place, bytes]

_CHUNK_BYTES = 16_384
_START_TAG = re.compile(rb"""<([^\s/>]+)[^>"']*+(?:(?:"[^"]*+"|'[^']*+')[^>"']*+)*+>""")
_ATTRIBUTE = re.compile(rb"""(\s+)([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')""")
_FORBIDDEN = r"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_SPECIAL = re.compile(rf"[&<>\r\n{_FORBIDDEN}]")
_UNWRITABLE = re.compile(rf"[{_FORBIDDEN}]")


class Node:
    """An element. Names outside the root's namespace read `namespace}name`."""

    __slots__ = ("attributes", "close", "content", "data", "name", "start")
    name: str
    attributes: dict[str, str]
    content: list["Node | str"]
    data: bytes  # The whole file.
    start: int
    close: int  # Where the end tag starts, or where an empty-element tag ends.

    def is_empty_tag(self) -> bool:
        return not self.content and self.data.startswith(b"/>", self.close - 2)

    def end(self) -> int:
        return self.close if self.is_empty_tag() else self.data.index(b">", self.close) + 1

    def start_tag(self) -> bytes:
        return self._match()[0]

    def end_tag(self) -> bytes:
        return b"</%b>" % self._match()[1]

    def prefix(self) -> bytes:
        """The namespace prefix with its colon, or nothing."""
        name = self._match()[1]
        return name[: name.find(b":") + 1]

    def _match(self) -> re.Match[bytes]:
        match = _START_TAG.match(self.data, self.start)
        assert match is not None
        return match

    def outer(self) -> bytes:
        return self.data[self.start : self.end()]

    def inner(self) -> bytes:
        return self.data[self._match().end() : self.close]

    def place(self) -> Place:
        return self.start, self.end(), 0

    def inner_place(self) -> Place:
        return self._match().end(), self.close, 0

    def indent(self) -> bytes:
        """The whitespace before the element."""
        before = self.data[self.data.rfind(b">", 0, self.start) + 1 : self.start]
        return before[len(before.rstrip()) :]

    def line(self) -> int:
        return self.data.count(b"\n", 0, self.start) + 1

    def children(self, *names: str) -> list["Node"]:
        return [part for part in self.content if not isinstance(part, str) and part.name in names]

    def child(self, name: str) -> "Node | None":
        for part in self.content:
            if not isinstance(part, str) and part.name == name:
                return part
        return None

    def descendants(self) -> Iterator["Node"]:
        for part in self.content:
            if not isinstance(part, str):
                yield part
                yield from part.descendants()

    def text(self) -> str:
        return "".join([part if isinstance(part, str) else part.text() for part in self.content])

    def changed(self, attributes: Mapping[bytes, bytes | None]) -> Edits:
        """The edit that sets attributes, or removes those given as None."""
        tag = self.start_tag()
        return {(self.start, self.start + len(tag), 0): with_attributes(tag, attributes)}

    def opening(self, attributes: Mapping[bytes, bytes | None]) -> bytes:
        """The start tag, made fit to stand before new content."""
        tag = with_attributes(self.start_tag(), attributes)
        return tag[:-2].rstrip() + b">" if tag.endswith(b"/>") else tag


def with_attributes(tag: bytes, attributes: Mapping[bytes, bytes | None]) -> bytes:
    return _with_attributes(tag, tuple(attributes.items())) if attributes else tag


@lru_cache(maxsize=256)
def _with_attributes(tag: bytes, attributes: tuple[tuple[bytes, bytes | None], ...]) -> bytes:
    wanted = dict(attributes)

    def replace(found: re.Match[bytes]) -> bytes:
        space, name, equals, old = found.groups()
        if name not in wanted:
            return found[0]
        value = wanted.pop(name)
        return b"" if value is None else space + name + equals + old[:1] + value + old[:1]

    tag = _ATTRIBUTE.sub(replace, tag)
    added = b"".join(b' %b="%b"' % (name, value) for name, value in wanted.items() if value)
    end = len(tag[:-1].removesuffix(b"/").rstrip())
    return tag[:end] + added + tag[end:]


def escaped(text: str, newline: str = "\n") -> bytes:
    """Text as element content, without the characters that XML cannot hold."""
    if _SPECIAL.search(text):
        text = _UNWRITABLE.sub("", text).replace("&", "&amp;").replace("<", "&lt;")
        text = text.replace(">", "&gt;").replace("\r", "&#13;").replace("\n", newline)
    return text.encode()


def quoted(text: str) -> bytes:
    """Text as an attribute's value."""
    return escaped(text, " ").replace(b'"', b"&quot;").replace(b"'", b"&apos;")


def splice(data: bytes, edits: Edits, start: int = 0, end: int | None = None) -> bytes:
    """Apply edits, which must not overlap, to `data[start:end]`."""
    result = bytearray()
    for place in sorted(edits):
        assert place[0] >= start, "edits overlap"
        result += data[start : place[0]]
        result += edits[place]
        start = place[1]
    result += data[start:end]
    return bytes(result)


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
        text = _UNWRITABLE.sub("", text).replace("]]>", "]]]]><![CDATA[>")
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

        def end(_: str) -> None:
            node = stack.pop()
            first = starts.pop()
            node.close = parser.CurrentByteIndex
            node.content = pending[first:]
            if node.name == name and stack:
                found.append((node, tuple(stack)))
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
    """Let lxml read the declaration."""
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    declaration = re.match(rb"<\?xml[^>]{,200}>", data)
    root = etree.fromstring((declaration[0] if declaration else b"") + b"<a/>", parser)
    name = "utf-8" if root is None else root.getroottree().docinfo.encoding
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise InputError(f"unknown encoding {name!r}") from None
