"""XLIFF 2.0 to 2.2."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase_connectors.formats.document import Reading, languages_of, tag_of
from prephrase_connectors.formats.inline import Annotations, Content, annotations_after
from prephrase_connectors.formats.xml_node import XML_LANG, Edits, Node, quoted
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import (
    Entry,
    Slot,
    Status,
    after,
    before,
    positive_number,
    shares,
    target_tags,
)

_STRUCTURE = frozenset({"xliff", "file", "group"})
_SIZE = "urn:oasis:names:tc:xliff:sizerestriction:2.0}sizeRestriction"
_STATES = {
    "initial": Status.UNTRANSLATED,
    "new": Status.UNTRANSLATED,  # Not in the standard, but Angular tools write it.
    "reviewed": Status.CONFIRMED,
    "final": Status.CONFIRMED,
}
_MACHINE = "prephrase:mt"
_STATE = {b"state": b"translated", b"subState": _MACHINE.encode()}


def read_units(text: XmlText, reading: Reading) -> Iterator["Xliff2Unit"]:
    languages = _Languages(text.root, reading)
    parent = inherited = None
    for node, ancestors in text.elements("unit"):
        if ancestors[-1] is not parent:
            parent = ancestors[-1]
            inherited = "yes"
            for ancestor in ancestors:
                inherited = ancestor.attributes.get("translate", inherited)
            if any(ancestor.name not in _STRUCTURE for ancestor in ancestors):
                inherited = None
        if inherited is not None:
            yield Xliff2Unit(node, node.attributes.get("translate", inherited) != "no", languages)


class _Languages:
    def __init__(self, root: Node, reading: Reading) -> None:
        self._root = root
        self._reading = reading
        self._target = root.attributes.get("trgLang", "").strip()

    @cached_property
    def pair(self) -> LanguagePair:
        return languages_of(self._root.attributes.get("srcLang"), self._target, self._reading)

    @cached_property
    def relabelled(self) -> tuple[Edits, ...]:
        """The standard requires trgLang as soon as there is a target."""
        if tag_of(self._target) == self.pair.target:
            return ()
        return (self._root.changed({b"trgLang": quoted(self.pair.target)}),)


class Xliff2Unit:
    def __init__(self, node: Node, translate: bool, languages: _Languages) -> None:
        self.node = node
        self._languages = languages
        self._segments: dict[Node, Node] = {}  # By their sources.
        self.entries: list[Entry] = []
        annotations: Annotations = (("", translate),)
        unit_id = node.attributes.get("id", "")
        parts = node.children("segment", "ignorable")
        for part in parts:
            source = part.child("source")
            if source is None:
                raise InputError(f"line {part.line()}: a {part.name} has no source")
            if part.name == "segment":
                self._segments[source] = part
                number = part.attributes.get("id", len(self._segments))
                name = unit_id if len(parts) == 1 else f"{unit_id}/{number}"
                status = _status(part, annotations[-1][1] or _invites_translation(source))
                self.entries.append(
                    Entry(name, source, part.child("target"), status, None, annotations)
                )
            if part is not parts[-1]:
                annotations = annotations_after(source, annotations)
        if original_data := node.child("originalData"):
            _show_original_data(original_data, self._segments)
        if _SIZE in node.attributes:
            limit = positive_number(node.attributes[_SIZE].rpartition(",")[2].strip())
            for entry, share in zip(self.entries, shares(limit, [*self._segments]), strict=True):
                entry.max_length = share

    def languages(self) -> LanguagePair:
        return self._languages.pair

    def slots(self, chosen: Sequence[tuple[Entry, Content]]) -> list[Slot]:
        relabelled = self._languages.relabelled
        slots = []
        for entry, content in chosen:
            source, target = entry.source, entry.target
            also = (*relabelled, self._segments[source].changed(_STATE))
            attributes: dict[bytes, bytes | None] = {}
            if relabelled and target and XML_LANG in target.attributes:
                attributes[b"xml:lang"] = quoted(self.languages().target)
            place = target.place() if target else after(source)
            slots.append(Slot(place, *target_tags(source, target, attributes), content, also))
        return slots

    def sources(self) -> dict[str, Node]:
        return {f"source {number}": source for number, source in enumerate(self._segments, 1)}

    def with_sources(self, edits: Edits) -> Edits:
        return edits

    def with_note(self, text: bytes) -> Edits:
        prefix = self.node.prefix()
        note = b'<%bnote category="prephrase">%b</%bnote>' % (prefix, text, prefix)
        notes = self.node.child("notes")
        if notes and (others := notes.children("note")):
            return {after(others[-1]): others[-1].indent() + note}
        first = self.node.children("originalData", "segment", "ignorable")[0]
        return {before(first): first.indent() + b"<%bnotes>%b</%bnotes>" % (prefix, note, prefix)}


def _show_original_data(original_data: Node, sources: Iterable[Node]) -> None:
    """Let each `ph` show its native code, which tells a variable from a tag."""
    native = {data.attributes.get("id"): data.text() for data in original_data.children("data")}
    for source in sources:
        for code in source.descendants():
            if code.name == "ph" and "dataRef" in code.attributes:
                code.attributes.setdefault("disp", native.get(code.attributes["dataRef"], ""))


def _status(segment: Node, is_translatable: bool) -> Status:
    if not is_translatable:
        return Status.LOCKED
    status = _STATES.get(segment.attributes.get("state", ""), Status.UNMARKED)
    return max(status, Status.MACHINE) if segment.attributes.get("subState") == _MACHINE else status


def _invites_translation(source: Node) -> bool:
    """Whether an annotation may lift `translate="no"` from a part of the segment."""
    return any(
        node.name == "em" or node.attributes.get("translate") == "yes"
        for node in source.descendants()
    )
