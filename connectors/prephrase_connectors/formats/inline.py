"""The inline elements of XLIFF 1, XLIFF 2 and TMX, as a segment's codes and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from prephrase.errors import InputError
from prephrase.segment import MAX_SEGMENT_CODES, Code, CodeKind, Segment
from prephrase_connectors.formats.dialects import angular
from prephrase_connectors.formats.inline_kinds import is_deleted, is_protected, is_variable, pair_id
from prephrase_connectors.formats.xml_node import Node, escaped

OPEN, CLOSE, STANDALONE, PLACEHOLDER = CodeKind

# Whether text is to be translated: the unit's own answer, then that of each open annotation.
Annotations = tuple[tuple[str, bool], ...]
TRANSLATE: Annotations = (("", True),)

# What these hold is native code. Any other element with content wraps text, known or not.
_NATIVE = frozenset({"bpt", "ept", "ph", "it", "ut", "x", "bx", "ex"})
_OPENER_OF = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_OPENERS = frozenset(_OPENER_OF.values())


class Content(NamedTuple):
    """A segment, and what is needed to write its codes."""

    segment: Segment
    markup: tuple[bytes, ...]  # Of each of the segment's codes.
    ordered: tuple[int, ...]  # The codes that must stay in their order, by index.
    is_cdata: bool


@dataclass(slots=True)
class _Found:
    kind: CodeKind
    offset: int
    markup: bytes
    node: Node
    pair: object = None  # What the halves of a pair have in common.


def has_text(node: Node) -> bool:
    """Whether there is more than whitespace, codes and protected text."""
    for part in node.content:
        if isinstance(part, str):
            if not part.isspace():
                return True
        elif part.name not in _NATIVE and not is_protected(part) and has_text(part):
            return True
    return False


def read_content(
    node: Node, annotations: Annotations = TRANSLATE, max_length: int | None = None
) -> Content:
    return _read(node, annotations, max_length)[0]


def read_pair(source: Node, target: Node) -> tuple[Segment, Segment]:
    """Read both sides, and give each code of the target the id that it has in the source."""
    (first, *_), source_codes = _read(source, TRANSLATE, None)
    (second, *_), target_codes = _read(target, TRANSLATE, None)
    unused: dict[object, list[str]] = {}
    for code, found in zip(first.codes, source_codes, strict=True):
        if code.kind != CLOSE:
            unused.setdefault((code.kind, _identity(found)), []).append(code.id)
    ids = {}
    for code, found in zip(second.codes, target_codes, strict=True):
        if code.kind != CLOSE:
            matches = unused.get((code.kind, _identity(found)))
            ids[code.id] = matches.pop(0) if matches else f"target-{code.id}"
    codes = tuple(code._replace(id=ids[code.id]) for code in second.codes)
    return first, Segment(second.text, codes)


def annotations_after(node: Node, annotations: Annotations) -> Annotations:
    """Follow `sm` and `em`, whose reach may span segments."""
    for marker in node.descendants():
        annotations = _annotated(marker, annotations)
    return annotations


def write_content(segment: Segment, source: Content, write: Callable[[str], bytes]) -> bytes:
    """Write a translation with the source's own markup."""
    text = segment.text
    if not segment.codes and not source.markup:
        return write(text)
    pieces = []
    position = 0
    for (_, _, offset), markup in zip(segment.codes, _arranged(segment, source), strict=True):
        if offset > position:
            pieces.append(write(text[position:offset]))
            position = offset
        pieces.append(markup)
    if position < len(text):
        pieces.append(write(text[position:]))
    return b"".join(pieces)


def _arranged(segment: Segment, source: Content) -> Sequence[bytes]:
    """The markup of the translation's codes. Wrong codes would make the file unreadable."""
    if [code[:2] for code in segment.codes] == [code[:2] for code in source.segment.codes]:
        return source.markup
    indexes = {code[:2]: index for index, code in enumerate(source.segment.codes)}
    order = []
    opened = [""]
    for kind, number, _ in segment.codes:
        index = indexes.pop((kind, number), None)
        if index is None or (kind == CLOSE and opened.pop() != number):
            break
        if kind == OPEN:
            opened.append(number)
        order.append(index)
    if indexes or len(order) < len(segment.codes):
        raise InputError("a translation's inline codes do not match those of its source")
    if source.ordered:
        fixed, in_order = set(source.ordered), iter(source.ordered)
        order = [next(in_order) if index in fixed else index for index in order]
    return [source.markup[index] for index in order]


def _read(
    node: Node, annotations: Annotations, max_length: int | None
) -> tuple[Content, list[_Found]]:
    is_cdata = node.data.find(b"<![CDATA[", node.start, node.close) >= 0
    parts = node.content
    if len(parts) == 1 and isinstance(parts[0], str) and annotations[-1][1]:
        return Content(Segment(parts[0], (), "", "", max_length), (), (), is_cdata), []
    flat = _Flattened(annotations)
    flat.add(node)
    codes, ordered = _numbered(flat.codes)
    if node.data.find(b"canReorder", node.start, node.close) >= 0 and any(
        found.node.attributes.get("canReorder") == "no" for found in flat.codes
    ):
        ordered = tuple(range(len(codes)))
    segment = Segment("".join(flat.runs), codes, "", "", max_length)
    markup = tuple([found.markup for found in flat.codes])
    return Content(segment, markup, ordered, is_cdata and flat.has_cdata(node)), flat.codes


class _Flattened:
    """An element's text at every depth, and its codes in reading order."""

    def __init__(self, annotations: Annotations) -> None:
        self.runs: list[str] = []
        self._length = 0
        self.codes: list[_Found] = []
        self._annotations = annotations

    def add(self, parent: Node) -> None:
        for part in parent.content:
            if isinstance(part, str):
                if self._annotations[-1][1]:
                    self.runs.append(part)
                    self._length += len(part)
                else:
                    self._add_code(PLACEHOLDER, escaped(part), parent)
            elif part.content and part.name not in _NATIVE:
                self._add_wrapper(part)
            else:
                self._add_leaf(part)

    def has_cdata(self, node: Node) -> bool:
        """Whether the text uses CDATA, and not just the native codes."""
        in_codes = sum(found.markup.count(b"<![CDATA[") for found in self.codes)
        return node.inner().count(b"<![CDATA[") > in_codes

    def _add_code(self, kind: CodeKind, markup: bytes, node: Node, pair: object = None) -> None:
        self.codes.append(_Found(kind, self._length, markup, node, pair))

    def _add_wrapper(self, node: Node) -> None:
        if node.name == "mrk" and is_deleted(node):
            self._add_code(STANDALONE, node.outer(), node)
        elif is_protected(node):
            self._add_code(PLACEHOLDER, node.outer(), node)
        else:
            self._add_code(OPEN, node.start_tag(), node, node)
            if "translate" in node.attributes:
                mark = (str(node.start), node.attributes["translate"] != "no")
                self._annotations += (mark,)
                self.add(node)
                self._annotations = tuple(other for other in self._annotations if other != mark)
            else:
                self.add(node)
            self._add_code(CLOSE, node.data[node.close : node.end()], node, node)

    def _add_leaf(self, node: Node) -> None:
        name, attributes = node.name, node.attributes
        if name in _OPENERS:
            self._add_code(OPEN, node.outer(), node, (name, pair_id(attributes)))
        elif name in _OPENER_OF:
            self._add_code(CLOSE, node.outer(), node, (_OPENER_OF[name], pair_id(attributes)))
        elif half := angular.half_of_pair(attributes):
            self._add_code(half[0], node.outer(), node, half[1])
        else:
            self._add_code(PLACEHOLDER if is_variable(node) else STANDALONE, node.outer(), node)
        if name in ("sm", "em"):
            self._annotations = _annotated(node, self._annotations)
            self._join_protected()

    def _join_protected(self) -> None:
        """Make one placeholder of `sm`, protected text and `em`, so that nothing comes between."""
        if [found.kind for found in self.codes[-3:]] == [OPEN, PLACEHOLDER, CLOSE]:
            first, _, last = run = self.codes[-3:]
            if first.pair == last.pair and first.offset == last.offset:
                del self.codes[-3:]
                self._add_code(PLACEHOLDER, b"".join(found.markup for found in run), first.node)


def _numbered(found: list[_Found]) -> tuple[tuple[Code, ...], tuple[int, ...]]:
    """Number the codes. Halves that lack a partner, or cross another pair, stand alone."""
    codes: list[Code] = []
    opened: list[int] = []
    waiting: dict[object, int] = {}  # How many of `opened` each kind of pair has.
    alone: list[int] = []
    for index, code in enumerate(found):
        kind, pair, number = code.kind, code.pair, index
        if kind is OPEN:
            opened.append(index)
            waiting[pair] = waiting.get(pair, 0) + 1
        elif kind is CLOSE and not waiting.get(pair):
            alone.append(index)
        elif kind is CLOSE:
            crossed = _crossed(found, opened, pair)
            if crossed is None:
                alone.append(index)
            else:
                for other in crossed:
                    waiting[found[other].pair] -= 1
                alone += crossed
                number = opened.pop()
                waiting[pair] -= 1
        codes.append(_code(kind, number, code.offset))
    alone = sorted(alone + opened)
    for index in alone:
        codes[index] = _code(STANDALONE, index, codes[index].offset)
    return tuple(codes), tuple(alone)


@lru_cache(maxsize=4096)
def _code(kind: CodeKind, index: int, offset: int) -> Code:
    """Segments share equal codes, which saves memory."""
    return Code(kind, str(index + 1), offset)


def _crossed(found: list[_Found], opened: list[int], pair: object) -> list[int] | None:
    """Take off the halves opened since this pair was. None if one is an element, which wins."""
    depth = len(opened) - 1
    is_long = len(found) > MAX_SEGMENT_CODES  # It will be refused; searching could take long.
    while (other := found[opened[depth]].pair) != pair:
        if isinstance(other, Node) or (is_long and not isinstance(pair, Node)):
            return None
        depth -= 1
    crossed = opened[depth + 1 :]
    del opened[depth + 1 :]
    return crossed


def _annotated(marker: Node, annotations: Annotations) -> Annotations:
    attributes = marker.attributes
    if marker.name == "sm" and "translate" in attributes:
        return (*annotations, (attributes.get("id", "?"), attributes["translate"] != "no"))
    if marker.name == "em":
        return tuple(mark for mark in annotations if mark[0] != (attributes.get("startRef") or "?"))
    return annotations


def _identity(found: _Found) -> object:
    """What a code of a source has in common with the same code in its translation."""
    get = found.node.attributes.get
    return found.node.name, get("x") or get("id") or get("mid") or get("i") or found.markup
