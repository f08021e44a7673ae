"""Keeping the original sources in a pre-edited XML file, and putting them back."""

import re
from collections.abc import Iterator, Sequence

from prephrase.errors import InputError
from prephrase_connectors.formats import originals
from prephrase_connectors.formats.dialects import trados
from prephrase_connectors.formats.document import Reading
from prephrase_connectors.formats.inline import read_content
from prephrase_connectors.formats.originals import Record
from prephrase_connectors.formats.xliff1 import unmarked
from prephrase_connectors.formats.xml_node import Edits, Node, escaped
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import UnitReader, XmlUnit, before

_TAG_START = re.compile(rb"<!\[CDATA\[.*?]]>|<!--.*?-->|<\?.*?\?>|(</?)([^\s/>:]+:)?", re.DOTALL)


def check_not_preedited(unit: XmlUnit) -> None:
    if _own_note(unit.node):
        raise originals.already_preedited()


def preedited(
    text: XmlText, read_units: UnitReader, reading: Reading, changes: Sequence[Edits]
) -> bytes:
    """Apply each unit's edits, and give each edited unit a note with its original."""
    edits = {place: markup for change in changes for place, markup in change.items()}
    total = sum(map(bool, changes))
    number = 0
    edited_units = read_units(XmlText(text.edited(edits)), reading)
    for unit, edited, change in zip(read_units(text, reading), edited_units, changes, strict=True):
        if not change:
            continue
        number += 1
        old, new = unit.sources(), edited.sources()
        starts = {start for start, _, _ in change}
        markup = {
            key: node.inner().decode()
            for key, node in old.items()
            if node.inner_place()[0] in starts or key == "seg-source"
        }
        fingerprints = {key: _fingerprint(node) for key, node in new.items() if key in markup}
        record = Record(number, total, markup, fingerprints, unit.node.prefix().decode())
        readable = " ".join(read_content(entry.source).segment.text for entry in unit.entries)
        edits |= unit.with_note(escaped(originals.write_note(readable, record)))
    return text.edited(edits)


def restored(text: XmlText, read_units: UnitReader, original: XmlText | None) -> tuple[bytes, int]:
    """The file with its original sources, and how many units got theirs back."""
    units = read_units(text, Reading())
    if original is None:
        changes = _from_notes(units)
    elif text.root.name != "xliff" or original.root.name != "xliff":
        raise InputError("--original needs two XLIFF files or two PO files")
    else:
        changes = _from_file(units, read_units(original, Reading()))
    result = text.edited({place: markup for change in changes for place, markup in change.items()})
    try:
        for _ in read_units(XmlText(result), Reading()):
            pass
    except InputError:
        raise InputError("the original sources use XML names that the file has lost") from None
    return result, len(changes)


def _from_notes(units: Iterator[XmlUnit]) -> list[Edits]:
    records, changes = [], []
    for unit in units:
        note = _own_note(unit.node)
        if note is None:
            continue
        with originals.at_line(unit.node.line):
            record = originals.read_note(note.text())
            edits = _put_back(unit, record)
        records.append(record)
        changes.append(edits | _removed(note))
    originals.check_complete(records)
    return changes


def _from_file(units: Iterator[XmlUnit], old_units: Iterator[XmlUnit]) -> list[Edits]:
    changes = []
    likeness = originals.Likeness()
    for unit, old in originals.side_by_side(filter(_is_text, units), filter(_is_text, old_units)):
        if _own_note(old.node):
            raise InputError("the file named as the original is itself pre-edited")
        sources, old_sources = unit.sources(), old.sources()
        with originals.at_line(unit.node.line):
            if unit.node.attributes.get("id") != old.node.attributes.get("id"):
                raise originals.mismatch()
            markup = _differences(sources, old_sources, likeness)
            note = _own_note(unit.node)
            if markup or note:
                current = {key: _fingerprint(sources[key]) for key in old_sources}
                edits = _put_back(unit, Record(1, 1, markup, current, old.node.prefix().decode()))
                changes.append(edits | (_removed(note) if note else {}))
    likeness.check()
    return changes


def _differences(
    sources: dict[str, Node], old_sources: dict[str, Node], likeness: originals.Likeness
) -> dict[str, str]:
    """The original markup of the sources that were edited."""
    if not sources.keys() >= old_sources.keys():
        raise originals.mismatch()
    markup = {}
    for key, old in old_sources.items():
        if old.text() != sources[key].text():
            markup[key] = old.inner().decode()
        if key == "source" and "seg-source" in old_sources:
            continue  # Pre-editing made it from seg-source, which may always have differed.
        likeness.add(old.text(), sources[key].text())
        if key in markup and sorted(_tags(old)) != sorted(_tags(sources[key])):
            raise originals.mismatch()
    return markup


def _is_text(unit: XmlUnit) -> bool:
    """Trados adds and renames the units that hold locked text."""
    return not trados.is_lock(unit.node)


def _put_back(unit: XmlUnit, record: Record) -> Edits:
    originals.check_unchanged(record, _fingerprints(unit))
    sources = unit.sources()
    edits: Edits = {}
    if "seg-source" in sources and "seg-source" not in record.fingerprints:
        edits = _unsegmented(unit.node, sources["seg-source"])
    for key, markup in record.originals.items():
        node = sources[key]
        inner = _with_prefix(markup.encode(), record.prefix.encode(), node.prefix())
        if inner != node.inner():
            edits[node.place()] = node.opening({}) + inner + node.end_tag()
    return edits


def _unsegmented(unit: Node, segmented: Node) -> Edits:
    """Undo a tool's segmentation of the edited source, which the original cannot take over."""
    if any(
        node.name.endswith("}seg-defs") or (node.name == "alt-trans" and "mid" in node.attributes)
        for node in unit.descendants()
    ):
        raise InputError("a tool segmented the edited source, so the original no longer fits")
    target = unit.child("target")
    return _removed(segmented) | (unmarked(target) if target else {})


def _own_note(unit: Node) -> Node | None:
    """Prephrase's note, or the `notes` element if that holds nothing else."""
    for parent in (unit, *unit.children("notes")):
        notes = parent.children("note")
        for note in notes:
            if originals.is_note(note.text()):
                return parent if parent is not unit and len(notes) == 1 else note
    return None


def _removed(node: Node) -> Edits:
    """Remove an element. A note into which a tool has merged others keeps their text."""
    others = originals.without_note(node.text()) if node.name.startswith("note") else ""
    if others:
        return {(node.child("note") or node).inner_place(): escaped(others)}
    return {(before(node)[0], node.end(), 0): b""}


def _fingerprints(unit: XmlUnit) -> dict[str, str]:
    return {key: _fingerprint(node) for key, node in unit.sources().items()}


def _fingerprint(node: Node) -> str:
    return originals.fingerprint(node.text() + "".join(_tags(node)))


def _tags(node: Node) -> list[str]:
    return [
        f"<{tag.name} {tag.attributes.get('id')} {tag.attributes.get('mid')}>"
        for tag in node.descendants()
    ]


def _with_prefix(markup: bytes, old: bytes, new: bytes) -> bytes:
    """Follow a tool that has given the format's namespace another prefix."""
    return _TAG_START.sub(
        lambda tag: tag[1] + new if tag[1] and (tag[2] or b"") == old else tag[0], markup
    )
