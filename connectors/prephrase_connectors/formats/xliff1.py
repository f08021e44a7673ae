"""XLIFF 1.0 to 1.2, which most vendors' formats extend."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase_connectors.formats.dialects.registry import Dialects
from prephrase_connectors.formats.document import Reading, languages_of, tag_of
from prephrase_connectors.formats.inline import Content, has_text
from prephrase_connectors.formats.xml_node import XML_LANG, Edits, Node, quoted, splice
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import (
    Entry,
    Slot,
    Status,
    after,
    positive_number,
    shares,
    target_tags,
)

_STRUCTURE = frozenset({"xliff", "file", "body", "group", "bin-unit"})
_INHERITED = (
    "translate",
    "maxwidth",
    "maxbytes",
    "size-unit",
    "source-language",
    "target-language",
)

# A segment's `mid`, and how many segments before it have the same one.
MarkKey = tuple[str, int]


def read_units(text: XmlText, reading: Reading) -> Iterator["Xliff1Unit"]:
    dialects = Dialects(text)
    parent = scope = None
    for node, ancestors in text.elements("trans-unit"):
        if ancestors[-1] is not parent:
            parent = ancestors[-1]
            is_own = all(ancestor.name in _STRUCTURE for ancestor in ancestors)
            scope = _Scope(ancestors, reading, dialects) if is_own else None
        if scope is not None:
            yield Xliff1Unit(node, scope)


class _Scope:
    """What the units of one group inherit."""

    def __init__(self, ancestors: tuple[Node, ...], reading: Reading, dialects: Dialects) -> None:
        self.reading = reading
        self.dialects = dialects
        self.file = next((node for node in ancestors if node.name == "file"), ancestors[0])
        self.attributes = {
            name: node.attributes[name]
            for node in ancestors
            for name in _INHERITED
            if name in node.attributes
        }
        self.source_language = self.attributes.pop("source-language", "").strip()
        self.target_language = self.attributes.pop("target-language", "").strip()

    @cached_property
    def languages(self) -> LanguagePair:
        return languages_of(self.source_language, self.target_language, self.reading)

    @cached_property
    def relabelled(self) -> tuple[Edits, ...]:
        """A template that still named its source language as target would overwrite that."""
        if not self.target_language:
            return ()
        language = languages_of(self.source_language or "und", self.target_language, self.reading)
        if tag_of(self.target_language) == language.target:
            return ()
        return (self.file.changed({b"target-language": quoted(language.target)}),)


class Xliff1Unit:
    def __init__(self, node: Node, scope: _Scope) -> None:
        self.node = node
        self._scope = scope
        parts = {part.name: part for part in reversed(node.content) if not isinstance(part, str)}
        if "source" not in parts:
            raise InputError(f"line {node.line()}: a trans-unit has no source")
        self._source = parts["source"]
        self._segmented = parts.get("seg-source")
        self.target = target = parts.get("target")
        attributes = scope.attributes | node.attributes if scope.attributes else node.attributes
        unit_id = attributes.get("id", "")
        dialects = scope.dialects
        status = dialects.unit_status(node, attributes, self._source, target)
        limit = _limit(attributes) or dialects.limit(node)
        self._marks = segment_marks(self._segmented) if self._segmented else {}
        if not self._marks:
            self.entries = [Entry(unit_id, self._source, target, status, limit)]
            return
        self._target_marks = segment_marks(target) if target else {}
        self._is_aligned = self._target_marks.keys() >= self._marks.keys()
        statuses = dialects.segment_statuses(node)
        if target and self._is_divided_otherwise(target):
            # No one can tell which segments its text translates, so all stay or all go.
            status = max([status, *statuses.values()])
            is_copy = target.text().split() == self._source.text().split()
            is_open = scope.reading.retranslate or (is_copy and status == Status.UNTRANSLATED)
            if status >= Status.CONFIRMED or not is_open:
                self.entries = [Entry(unit_id, self._source, target, status)]
                return
            self._target_marks, self._is_aligned = {}, False
        limits = shares(limit, list(self._marks.values()))
        self.entries = [
            Entry(
                f"{unit_id}/{key[0]}",
                mark,
                self._target_marks.get(key),
                max(status, statuses.get(key[0], status)),
                share,
            )
            for (key, mark), share in zip(self._marks.items(), limits, strict=True)
        ]

    def _is_divided_otherwise(self, target: Node) -> bool:
        """Whether the target holds a translation outside the marks of the source's segments."""
        if not has_text(target):
            return False
        if any(
            key not in self._marks and has_text(mark) for key, mark in self._target_marks.items()
        ):
            return True
        if self._is_aligned and any(map(has_text, self._target_marks.values())):
            return False
        assert self._segmented is not None
        own = _outside(target, self._target_marks)[0] - _outside(self._segmented, self._marks)[0]
        return any(not character.isspace() for character in own)

    def languages(self) -> LanguagePair:
        scope = self._scope
        if scope.source_language and scope.target_language:
            return scope.languages
        source = scope.source_language or self._source.attributes.get(XML_LANG)
        target = self.target.attributes.get(XML_LANG) if self.target else None
        return languages_of(source, scope.target_language or target, scope.reading)

    def slots(self, chosen: Sequence[tuple[Entry, Content]]) -> list[Slot]:
        dialects = self._scope.dialects
        state, marked = dialects.mark_unit(self.node, self.target)
        if not self._scope.target_language or self._scope.relabelled:
            state = self._language_attribute() | state
        if self._segmented:
            state = self._segmented.declarations() | state
        opening, closing = target_tags(self._source, self.target, state)
        place = self.target.place() if self.target else after(self._segmented or self._source)
        also = self._scope.relabelled + marked
        if not self._marks:
            return [Slot(place, opening, closing, chosen[0][1], also)]
        if self.target and self._is_aligned and not self._lacks_gaps(self.target):
            also += (self.target.changed(state),) if state else ()
            slots = [
                Slot(mark.place(), *mark.emptied({}), content, also)
                for entry, content in chosen
                if (mark := entry.target)
            ]
        else:
            slots = self._framed(chosen, place[0], place[1], opening, closing, also)
        mids = [entry.source.attributes.get("mid", "") for entry, _ in chosen]
        return dialects.mark_segments(self.node, mids, slots)

    def _language_attribute(self) -> dict[bytes, bytes | None]:
        """Where the file names no target language, each new translation names its own."""
        is_stated = self.target is not None and XML_LANG in self.target.attributes
        is_needed = is_stated if self._scope.target_language else not is_stated
        return {b"xml:lang": quoted(self.languages().target)} if is_needed else {}

    def _lacks_gaps(self, target: Node) -> bool:
        """Whether the target has lost the spaces or the tags around its segments."""
        assert self._segmented is not None
        characters, tags = _outside(target, self._target_marks)
        source_characters, source_tags = _outside(self._segmented, self._marks)
        if characters.keys() - source_characters.keys() - set(" \t\n"):
            return False  # Someone has put text of their own there.
        return tags < source_tags or bool(source_characters and not characters)

    def _framed(
        self,
        chosen: Sequence[tuple[Entry, Content]],
        start: int,
        end: int,
        opening: bytes,
        closing: bytes,
        also: tuple[Edits, ...],
    ) -> list[Slot]:
        """Build a target that mirrors seg-source: its marks, and all that lies between them."""
        assert self._segmented is not None
        data = self.node.data
        position, last, _ = self._segmented.inner_place()
        frame: Edits = {(start, end, 0): opening}
        holes = {}
        for index, (key, source) in enumerate(self._marks.items()):
            old = self._target_marks.get(key)
            tags = old.emptied({}) if old else (source.opening({}), source.end_tag())
            place = end, end, 2 * index + 2
            frame[end, end, 2 * index + 1] = data[position : source.start]
            frame[place] = old.outer() if old else b"".join(tags)
            holes[source] = (place, *tags)
            position = source.end()
        frame[end, end, 2 * len(holes) + 1] = data[position:last] + closing
        also += (frame,)
        return [Slot(*holes[entry.source], content, also) for entry, content in chosen]

    def sources(self) -> dict[str, Node]:
        return {node.name: node for node in (self._source, self._segmented) if node}

    def with_sources(self, edits: Edits) -> Edits:
        """Tools compare source with seg-source, so both get the edit."""
        if self._segmented is None:
            return edits
        if b"lockTU_" in self._segmented.inner():
            return {}  # Trados renames these references on saving; an original's would dangle.
        if not (self._source.content and self._segmented.content):
            return edits
        if not self._marks:
            return edits | {self._segmented.inner_place(): edits[self._source.inner_place()]}
        start, end, _ = self._segmented.inner_place()
        joined = splice(self.node.data, edits | unmarked(self._segmented), start, end)
        return edits | {self._source.inner_place(): joined}

    def with_note(self, text: bytes) -> Edits:
        last = max(filter(None, (self._source, self._segmented, self.target)), key=Node.end)
        prefix = self.node.prefix()
        note = b'<%bnote from="prephrase">%b</%bnote>' % (prefix, text, prefix)
        return {after(last): self._source.indent() + note}


def segment_marks(parent: Node) -> dict[MarkKey, Node]:
    marks = {}
    seen: Counter[str] = Counter()
    end = 0
    for node in parent.descendants():
        if node.name == "mrk" and node.attributes.get("mtype") == "seg" and node.start >= end:
            mid = node.attributes.get("mid", "")
            marks[mid, seen[mid]] = node
            seen[mid] += 1
            end = node.close
    return marks


def unmarked(parent: Node) -> Edits:
    """The edits that remove the segment marks and keep their content."""
    edits: Edits = {}
    for mark in segment_marks(parent).values():
        edits[mark.start, mark.start + len(mark.start_tag()), 0] = b""
        edits[mark.close, mark.end(), 0] = b""
    return edits


def _outside(parent: Node, marks: dict[MarkKey, Node]) -> tuple[Counter[str], int]:
    """The characters and the number of elements that lie outside the marks."""
    characters: Counter[str] = Counter()
    tags = 0
    inside = set(marks.values())
    pending = [parent]
    while pending:
        for part in pending.pop().content:
            if isinstance(part, str):
                characters.update(part)
            elif part not in inside:
                tags += 1
                pending.append(part)
    return characters, tags


def _limit(attributes: dict[str, str]) -> int | None:
    # Tools that give no unit mean characters, though the standard's default is pixels.
    if "maxwidth" in attributes and attributes.get("size-unit", "char") in (
        "char",
        "byte",
        "glyph",
    ):
        return positive_number(attributes["maxwidth"])
    return positive_number(attributes["maxbytes"]) if "maxbytes" in attributes else None
