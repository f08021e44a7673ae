"""Tags as OPUS-CAT's Trados plugin writes them: three marker words, padded with spaces."""

import re

from prephrase.segment import Code, CodeKind, Segment

_START, _END, _PLACEHOLDER = "TAGPAIRSTART", "TAGPAIREND", "PLACEHOLDER"
_MARKER = re.compile(rf" ?\b({_START}|{_END}|{_PLACEHOLDER})\b ?")
_TWO_WORD_CHARACTERS = re.compile(r"\w\w")


def read(text: str) -> Segment:
    """A code's id is its marker and its number among the markers of that kind."""
    parts: list[str | Code] = []
    counts = dict.fromkeys((_START, _END, _PLACEHOLDER), 0)
    unclosed: list[tuple[int, str]] = []
    for index, part in enumerate(_MARKER.split(text)):
        if index % 2 == 0:
            parts.append(part)
        elif part == _END and unclosed:
            place, name = unclosed.pop()
            parts[place] = Code(CodeKind.OPEN, name)
            parts.append(Code(CodeKind.CLOSE, name))
        else:
            name = f"{part} {counts[part]}"
            counts[part] += 1
            if part == _START:
                unclosed.append((index, name))
            kind = CodeKind.PLACEHOLDER if part == _PLACEHOLDER else CodeKind.STANDALONE
            parts.append(Code(kind, name))
    return Segment.from_parts(parts)


def write(translation: Segment) -> str:
    """Leave out any tag that comes before its turn.

    The plugin fills the markers in source order, so two that changed places would trade meanings
    unseen. A missing tag is flagged by Trados.
    """
    counts = dict.fromkeys((_START, _END, _PLACEHOLDER), 0)
    written: set[str] = set()
    pieces = [""]
    was_marker = False
    for part in translation.parts():
        if isinstance(part, str):
            piece = part
        elif part.kind == CodeKind.CLOSE:
            piece = _END if part.id in written else ""
        else:
            marker, number = part.id.split()
            piece = marker if int(number) == counts[marker] else ""
            if piece:
                counts[marker] += 1
                written.add(part.id)
        if piece:
            # The plugin finds a marker only between word boundaries, and keeps other padding.
            is_marker = isinstance(part, Code)
            touches = _TWO_WORD_CHARACTERS.match(pieces[-1][-1:] + piece[0])
            pieces.append(" " + piece if touches and (is_marker or was_marker) else piece)
            was_marker = is_marker
    return "".join(pieces)
