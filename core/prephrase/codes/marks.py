"""Find what is not prose in a segment: its codes, and the markup written in its text."""

import html
import re
from collections.abc import Iterator
from enum import Enum, auto
from html.entities import html5
from typing import NamedTuple

from prephrase.codes.flat import LONE_CODE, PAIRED_CODE, FlatText
from prephrase.codes.icu import find_blocks
from prephrase.segment import CodeKind, Span


class Role(Enum):
    OPEN = auto()
    CLOSE = auto()
    STANDALONE = auto()
    PLACEHOLDER = auto()
    BREAK = auto()  # The texts on its two sides are translated separately.
    CHARACTER = auto()  # An entity that the engine should read as the character it spells.
    ACCESS_KEY = auto()  # The & of &File.


class Mark(NamedTuple):
    role: Role
    start: int
    end: int
    name: str = ""  # Shared by the halves of a pair; for an entity, its character.
    is_number: bool = False
    is_ordered: bool = False  # Filled in by position, as `%s` is, so it must not pass another.


# A text without any of these holds no markup.
MAY_HOLD_MARKUP = re.compile(r"[%{<&$@\[\\|`*\t\n\r\v\f\x85\u2028\u2029]|://|www\.|_[A-Z]")

_BLOCK_TAGS = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|d[dlt]|details|div|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|head|header|html|legend|li|main|meta|nav|ol|option"
    "|p|pre|section|select|summary|t[dhr]|table|tbody|tfoot|thead|title|ul"
)
_INLINE_TAGS = re.compile(r"[abisu]|em|font|small|span|strong|su[bp]|wbr|[a-z]*\d+")
_NUMBER_NAME = re.compile(
    r"(?<![a-z])(?:count|total|num|number)(?![a-z])|[a-z]Count\b|^\W*n\W*$|:,?d\}"
)

_CODES = LONE_CODE + PAIRED_CODE
_ADDRESS = rf"[!#-&*-;=?-Z\\^_a-z~\u00c0-\u024f{LONE_CODE}]"
_BRACKETED = r"\([\w%.,-]*+\)|\{[\w.]*+\}|\{\{[\w. ]*+\}\}"
# Every repeat is possessive, and is bounded or stops where another match could start, so a
# search takes linear time. No match holds half of a pair of codes. A repeated group is made
# atomic instead, since early releases of Python 3.11 mismatch a possessive one.
_PATTERNS = {
    "verbatim": rf"<(?P<element>code|kbd|samp|var)(?:\s[^<>{PAIRED_CODE}]*+)?>"
    rf"[^<{PAIRED_CODE}]*+</(?P=element)>|<x id=\"\d++\"></x>",
    "hidden": rf"<(?P<program>script|style)\b(?>(?:(?!</?(?:script|style))[^{PAIRED_CODE}])*)"
    rf"</(?P=program)>|<!--(?>(?:(?!<!--|-->)[^{PAIRED_CODE}])*)-->"
    rf"|<(?:!DOCTYPE|\?xml)[^<>{PAIRED_CODE}]*+>|<!\[CDATA\[|\]\]>",
    "tag": r"<(?P<slash>/?)(?P<name>[A-Za-z][\w:.-]*+|\d++)(?P<attributes>\s(?>(?:"
    rf"\"[^\"<{PAIRED_CODE}]*+\"|'[^'<{PAIRED_CODE}]*+'|[^<>{PAIRED_CODE}])*)|/)?>",
    "phrase_open": r"\{(?:\d++|[biu_^]{1,4})>",
    "phrase_close": r"<(?:\d++|[biu_^]{1,4})\}",
    "link_open": rf"\[(?=[^\[\]\n]++\]\([^\s()\[{PAIRED_CODE}]++\))",
    "link_close": rf"\]\([^\s()\[{PAIRED_CODE}]++\)",
    "bold_open": r"(?<![\w*])\*\*(?=[^\s*][^*]*+(?<=\S)\*\*)",
    "bold_close": r"(?<=[^\s*])\*\*(?![\w*])",
    "entity": r"&lt;/?[A-Za-z][\w:.-]*+/?&gt;"
    r"|&(?:[A-Za-z][A-Za-z0-9.]++|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});",
    "named": r"%[A-Za-z_][A-Za-z0-9_.]{1,40}+%(?![sd]\b)|%#@\w++@|%<\w++>[\d.]*+[a-z]?"
    r"|\$[A-Za-z_][A-Za-z0-9_]*+\$|\$t?\([\w.:-]++\)|(?<!\w)\$[A-Za-z_][A-Za-z0-9_]++"
    rf"|\[X\d++X\]|`[^`\n{PAIRED_CODE}]{{1,200}}+`|<%[^<>{PAIRED_CODE}]*+(?<=%)>|'[{{}}]'",
    # "20%off" and "50% of" are prose.
    "printf": r"%%|%L\d{1,2}|(?!(?<=\d)%[a-z]{2})%(?P<argument>\d++\$|\([\w. -]++\))?"
    r"[-+#0',]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlqzjL])?"
    r"(?P<conversion>[@diufs]|[A-Za-z](?![A-Za-z]))|%\d{1,2}(?!\d)",
    "braces": rf"\$?\{{\{{\{{?[^{{}}{PAIRED_CODE}]*+\}}\}}\}}?|[$%#]\{{[^{{}}{PAIRED_CODE}]++\}}"
    rf"|\{{%[^{{}}{PAIRED_CODE}]*+(?<=%)\}}"
    rf"|\{{ ?[$!@-]?[\w.\[\]{LONE_CODE}-]*+(?:![rsa])?(?:(?::(?! )|, ?(?:-?\d|number|date|time"
    rf"|spellout|ordinal|duration))[^{{}}{PAIRED_CODE}]*+)? ?\}}",
    "address": rf"(?<![A-Za-z0-9])(?:[a-z]{{2,8}}://|www\.|mailto:|[A-Z]:\\)"
    rf"(?>(?:[.,;:!?*]{{0,3}}+(?:{_ADDRESS}|{_BRACKETED}))+)"
    r"|(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]++@[A-Za-z0-9-]++(?>(?:\.[A-Za-z0-9-]++)+)",
    # Symfony separates plural forms with bars, and may put an interval before each.
    "bar": r"(?:\||\A(?=[^|]*+\|))\s?(?:\{\d[\d, ]*+\}(?= )|[\[\]]-?\w++, ?[+\w*]++[\[\]])|\|",
    "access_key": r"(?:(?<![\w&])&|(?<=[A-Za-z])&(?=[a-z])|(?<!\S)_(?=[A-Z][a-z]))(?=[^\W\d_])",
    "escape": r"(?>(?:\\[nrt])+)",
    "line": r"[\t\n\r\v\f\x85\u2028\u2029]\s*+",
}
_ORDER = sorted(_PATTERNS, key=lambda kind: kind != "bar")
_MARKUP = re.compile("|".join(f"(?P<{kind}>{_PATTERNS[kind]})" for kind in _ORDER))
_SPACED_CODE = re.compile(rf"(?<=\w ){LONE_CODE} \w")
_OTHER_BACKSLASH = re.compile(r"\\[^nrt\"']")
_FIRST_LETTER = re.compile(rf"(?:<[^<>]{{1,200}}+>|[\s{_CODES}(\"“]){{0,20}}+(.?)")
_SHORTEST_WRAPPED_LINE = 20
_FULL_LINE = 60
_LONGEST_LABEL = 80


def find_marks(flat: FlatText) -> list[Mark]:
    """List the marks in order. A code inside markup, as in an attribute, is part of that mark."""
    text = flat.text
    fixed = []
    for block in find_blocks(text):
        fixed += [Mark(Role.BREAK, *span) for span in block.syntax]
        fixed += [Mark(Role.PLACEHOLDER, *span, is_number=True) for span in block.counts]
    fixed.sort(key=lambda mark: mark.start)

    marks = []
    scanner = _Scanner(text)
    position = 0
    for mark in fixed:
        marks += [*scanner.scan(position, mark.start), mark]
        position = mark.end
    marks += scanner.scan(position, len(text))
    # One standalone code that is spaced like a word is an icon or a variable, not half of a pair.
    is_alone = sum(code.kind == CodeKind.STANDALONE for code in flat.codes) == 1
    for start, code in zip(flat.positions, flat.codes, strict=True):
        is_word = is_alone and _SPACED_CODE.match(text, start)
        role = Role.PLACEHOLDER if is_word else Role[code.kind.name]
        marks.append(Mark(role, start, start + 1, PAIRED_CODE + code.id))

    outermost: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.start):
        if not outermost or mark.start >= outermost[-1].end:
            outermost.append(mark)
    return outermost


def between(text: str, span: Span, marks: list[Mark]) -> list[str]:
    """Give the runs of text that the marks in a span leave."""
    starts = [span.start, *(mark.end for mark in marks)]
    ends = [*(mark.start for mark in marks), span.end]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._closed = {name.lower() for name in re.findall(r"</([\w:.-]++)", text)}
        self._has_paths = _OTHER_BACKSLASH.search(text) is not None
        self._line_start = 0

    def scan(self, position: int, end: int) -> Iterator[Mark]:
        while match := _MARKUP.search(self._text, position, end):
            mark = self._read(match)
            if mark:
                yield mark
            # What looked like a tag and is prose may still hold a placeholder.
            position = match.start() + 1 if not mark and match["tag"] else match.end()
            position = mark.end if mark else position

    def _read(self, match: re.Match[str]) -> Mark | None:
        start, end = match.span()
        found = match[0]
        match match.lastgroup:
            case "tag":
                role = self._role_of_tag(match)
                return Mark(role, start, end, match["name"].lower()) if role else None
            case "phrase_open" | "phrase_close":
                role = Role.OPEN if found[0] == "{" else Role.CLOSE
                return Mark(role, start, end, "{" + found[1:-1])
            case "link_open" | "link_close" | "bold_open" | "bold_close":
                name, _, half = str(match.lastgroup).partition("_")
                return Mark(Role[half.upper()], start, end, "*" + name)
            case "entity":
                return _entity(found, start, end)
            case "printf":
                is_number = (match["conversion"] or "s") in "diufn"
                is_ordered = bool(match["conversion"] and not match["argument"])
                return Mark(Role.PLACEHOLDER, start, end, "%", is_number, is_ordered)
            case "address":
                return Mark(Role.PLACEHOLDER, start, start + len(found.rstrip(".,;:!?*")))
            case "hidden":
                return Mark(Role.STANDALONE, start, end)
            case "access_key":
                is_label = len(self._text) <= _LONGEST_LABEL and self._text.count(found) == 1
                return Mark(Role.ACCESS_KEY, start, end) if is_label else None
            case "escape" if self._has_paths:
                return None
            case "line" if self._is_wrapped(match):
                return None
            case "bar" | "escape" | "line":
                return Mark(Role.BREAK, start, end)
        is_number = _NUMBER_NAME.search(found) is not None
        is_ordered = found.startswith(("{}", "{:", "{!r", "{!s"))
        return Mark(Role.PLACEHOLDER, start, end, "", is_number, is_ordered)

    def _role_of_tag(self, match: re.Match[str]) -> Role | None:
        name, attributes = match["name"].lower(), (match["attributes"] or "").strip()
        is_empty, is_closed = attributes.endswith("/"), name in self._closed
        if attributes and not (is_empty or is_closed or "=" in attributes):
            return None  # "<not set>", "a <b and c> d"
        if name == "br":
            return Role.STANDALONE if self._next_letter(match.end()).islower() else Role.BREAK
        # OmegaT's <h1> is an inline tag, and HTML's starts a line.
        in_line = name[-1].isdigit() and self._next_letter(match.end()).islower()
        if _BLOCK_TAGS.fullmatch(name) and not in_line and (is_closed or len(name) < 4):
            return Role.BREAK
        if match["slash"]:
            return Role.CLOSE
        if is_closed and not is_empty:
            return Role.OPEN
        if _INLINE_TAGS.fullmatch(name):
            return Role.STANDALONE if is_empty else Role.OPEN
        return Role.PLACEHOLDER  # <img>, <filename>

    def _next_letter(self, position: int) -> str:
        match = _FIRST_LETTER.match(self._text, position)
        return match[1] if match else ""

    def _is_wrapped(self, match: re.Match[str]) -> bool:
        """Tell whether a line end falls inside a sentence."""
        line = self._text[self._line_start : match.start()].rstrip(" " + _CODES)
        self._line_start = match.end()
        if match[0].rstrip(" \t") not in ("\n", "\r\n") or len(line) < _SHORTEST_WRAPPED_LINE:
            return False
        following = self._next_letter(match.end())
        if following.islower():
            return line[-1] not in ".!?:"
        return len(line) >= _FULL_LINE and following.isalpha() and line[-1].islower()


def _entity(spelling: str, start: int, end: int) -> Mark:
    character = html.unescape(spelling)
    if len(character) != 1 or not (spelling[1] == "#" or spelling[1:] in html5):
        return Mark(Role.PLACEHOLDER, start, end)
    if character.isspace() or not character.isprintable():
        return Mark(Role.STANDALONE, start, end)
    if character.isalpha() or character in "&'\"‘’“”«»–—…":
        return Mark(Role.CHARACTER, start, end, character)
    return Mark(Role.PLACEHOLDER, start, end)
