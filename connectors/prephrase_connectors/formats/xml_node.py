"""An element that knows where its bytes are, and edits to those bytes."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

XML_LANG = "http://www.w3.org/XML/1998/namespace}lang"

# A range of bytes to replace, and its rank among the insertions at one position.
Place = tuple[int, int, int]
Edits = dict[Place, bytes]

_START_TAG = re.compile(rb"""<([^\s/>]+)[^>"']*+(?>(?:(?:"[^"]*+"|'[^']*+')[^>"']*+)*)>""")
_ATTRIBUTE = re.compile(rb"""(?<!\s)(\s++)([^\s=]++)(\s*=\s*)("[^"]*"|'[^']*')""")
_COMMENT = re.compile(rb"<!\[CDATA\[.*?]]>|<\?.*?\?>|(<!--.*?-->)", re.DOTALL)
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

    def end(self) -> int:
        if not self.content and self.data.startswith(b"/>", self.close - 2):
            return self.close
        return self.data.index(b">", self.close) + 1

    def start_tag(self) -> bytes:
        return self._match()[0]

    def end_tag(self) -> bytes:
        return b"</%b>" % self._match()[1]

    def prefix(self) -> bytes:
        return prefix_of(self.start_tag())

    def _match(self) -> re.Match[bytes]:
        match = _START_TAG.match(self.data, self.start)
        assert match is not None
        return match

    def declarations(self) -> dict[bytes, bytes | None]:
        """The namespaces that the start tag declares, which a copy of its content needs too."""
        tag = self.start_tag()
        return attributes_of(tag, b"xmlns") if b"xmlns" in tag else {}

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

    def emptied(self, attributes: Mapping[bytes, bytes | None]) -> tuple[bytes, bytes]:
        """What stays before and after new content: the tags, and any comments."""
        opening = self.opening(attributes)
        if self.data.find(b"<!--", self.start, self.close) >= 0:
            opening += b"".join(_COMMENT.findall(self.inner()))
        return opening, self.end_tag()


def prefix_of(tag: bytes) -> bytes:
    """A start tag's namespace prefix with its colon, or nothing."""
    name = tag.split(maxsplit=1)[0]
    return name[1 : name.find(b":") + 1]


def attributes_of(tag: bytes, *starts: bytes) -> dict[bytes, bytes | None]:
    """A start tag's attributes whose names have one of these starts."""
    found = _ATTRIBUTE.findall(tag)
    return {name: value[1:-1] for _, name, _, value in found if name.startswith(starts)}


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


def writable(text: str) -> str:
    """Drop the characters that XML cannot hold."""
    return _UNWRITABLE.sub("", text)


def escaped(text: str, newline: str = "\n") -> bytes:
    """Text as element content."""
    if _SPECIAL.search(text):
        text = writable(text).replace("&", "&amp;").replace("<", "&lt;")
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
