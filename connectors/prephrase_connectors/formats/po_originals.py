"""Keeping the original sources in a pre-edited PO file, and putting them back."""

from collections.abc import Mapping

from prephrase.errors import InputError
from prephrase_connectors.formats import originals
from prephrase_connectors.formats.originals import Record
from prephrase_connectors.formats.po_text import LineEdits, Message, PoText, block


def preedited(text: PoText, changed: Mapping[Message, Mapping[str, str]]) -> bytes:
    """Change sources, and put each original in a translator's comment, which all tools keep."""
    if any(originals.is_note(line) for line in text.lines):
        raise originals.already_preedited()
    taken = {(message.context, message.sources["msgid"]) for message in text.messages}
    distinct = {}
    for message, sources in changed.items():
        key = message.context, sources.get("msgid", "")
        if "msgid" not in sources or (key[1] and key not in taken):  # A msgid must be unique.
            taken.add(key)
            distinct[message] = sources
    edits: LineEdits = {}
    for number, (message, sources) in enumerate(distinct.items(), 1):
        for keyword, source in sources.items():
            edits |= text.replaced(message.blocks[keyword], block(keyword, source))
        raw = {keyword: message.raw(keyword) for keyword in sources}
        record = Record(number, len(distinct), raw, _fingerprints({**message.sources, **sources}))
        note = originals.write_note(" / ".join(message.sources.values()), record)
        text.insert(edits, message.span.start, f"# {note}")
    return text.edited(edits, {})


def restored(text: PoText, original: PoText | None) -> tuple[bytes, int]:
    """The file with its original sources, and how many entries got theirs back."""
    changes = _from_notes(text) if original is None else _from_file(text, original)
    edits: LineEdits = {}
    for message, raw in changes.items():
        for keyword, lines in raw.items():
            edits |= text.replaced(message.blocks[keyword], lines)
        edits |= dict.fromkeys(_note_lines(text, message), "")
    result = text.edited(edits, {})
    PoText(result)
    return result, len(changes)


def _from_notes(text: PoText) -> dict[Message, dict[str, str]]:
    records = {}
    for message in text.messages:
        if lines := _note_lines(text, message):
            with originals.at_line(message.line):
                record = originals.read_note(_comment(text, lines))
                originals.check_unchanged(record, _fingerprints(message.sources))
            records[message] = record
    originals.check_complete(list(records.values()))
    return {message: record.originals for message, record in records.items()}


def _from_file(text: PoText, original: PoText) -> dict[Message, dict[str, str]]:
    changes = {}
    likeness = originals.Likeness()
    for message, old in originals.side_by_side(text.messages, original.messages):
        with originals.at_line(message.line):
            if (message.context, message.sources.keys()) != (old.context, old.sources.keys()):
                raise originals.mismatch()
            for keyword, source in old.sources.items():
                likeness.add(source, message.sources[keyword])
        raw = {key: old.raw(key) for key in old.sources if old.sources[key] != message.sources[key]}
        if raw:
            changes[message] = raw
    likeness.check()
    # An edit never equals another entry's msgid, so a match elsewhere means a new order.
    known = {(old.context, old.sources["msgid"]) for old in original.messages}
    if any(
        "msgid" in raw and (message.context, message.sources["msgid"]) in known
        for message, raw in changes.items()
    ):
        raise InputError("the entries are not in the order of the original file")
    return changes


def _note_lines(text: PoText, message: Message) -> list[int]:
    """The lines of Prephrase's comment, which some tools wrap."""
    comments = message.comments("# ")
    starts = [index for index in comments if originals.LABEL in text.lines[index]]
    if not starts or not originals.is_note(_comment(text, comments)):
        return []
    lines = []
    for index in comments[comments.index(starts[-1]) :]:
        lines.append(index)
        if text.lines[index].rstrip().endswith("]") and originals.is_note(_comment(text, lines)):
            break
    return lines


def _comment(text: PoText, lines: list[int]) -> str:
    return "".join(text.lines[index].strip()[2:] for index in lines)


def _fingerprints(sources: Mapping[str, str]) -> dict[str, str]:
    return {keyword: originals.fingerprint(source) for keyword, source in sources.items()}
