"""Turn a piece into clean prose, and remember how to undo that."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import regex

from prephrase.codes.flat import FlatText, Part
from prephrase.codes.marks import Mark, Role, between
from prephrase.codes.stand_ins import StandIn, StandInWords
from prephrase.segment import Code, CodeKind, Segment, Span

MAX_NESTING = 40  # Deeper pairs are kept in order, as standalone codes are.

CodeKey = tuple[CodeKind, str]

_SPACE_OR_WORDS = re.compile(r"\s+|\S+(?: \S+)*")
_JOINER = re.compile(r"[-/:.,_@=+x×]{0,3}")
_COUNTED = re.compile(
    r" (?:new |more )?(?:second|minute|hour|day|week|month|year|byte|character|word|line|row|page"
    r"|item|file|result|error|message|comment|user|time)s\b"
)
_WORD_END = regex.compile(r"[\p{Cased}\d]+$", regex.REVERSE)
_WORD_START = regex.compile(r"[\p{Cased}\d]+")
_CLOSING_PUNCTUATION = regex.compile(r"[\p{Pe}\p{Pf}\p{Po}\p{Pd}]")
_OPENING_PUNCTUATION = regex.compile(r"[\p{Ps}\p{Pi}\"'/]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]")


class Gap(NamedTuple):
    """A run of codes and whitespace between two words, as the source has it."""

    parts: list[Part]
    is_spaced: bool  # Whether the engine sees a space here.


@dataclass
class Masks:
    original: Segment
    markup: dict[CodeKey, list[Part]] = field(default_factory=dict)  # What each code stands for.
    halves: set[str] = field(default_factory=set)  # Standalone codes that are half of a pair.
    gaps: dict[tuple[CodeKey, ...], Gap] = field(default_factory=dict)
    edge_spaces: tuple[str, str] = ("", "")  # Inside pairs that start or end the piece.
    wraps: list[tuple[int, str]] = field(default_factory=list)  # Line ends inside a sentence.
    stand_ins: list[StandIn] = field(default_factory=list)
    access_key: str = ""  # The marker and its letter.
    escapes: dict[int, str] = field(default_factory=dict)  # For `str.translate`.


def key_of(code: Code) -> CodeKey:
    return code.kind, code.id


def partners_of(marks: list[Mark]) -> dict[int, int]:
    """Match the halves of properly nested pairs, by index and in both directions."""
    partners: dict[int, int] = {}
    stack: list[int] = []
    open_names: Counter[str] = Counter()
    for index, mark in enumerate(marks):
        if mark.role == Role.OPEN:
            stack.append(index)
            open_names[mark.name] += 1
        elif mark.role == Role.CLOSE and open_names[mark.name]:
            while marks[opening := stack.pop()].name != mark.name:
                open_names[marks[opening].name] -= 1
            open_names[mark.name] -= 1
            if len(stack) < MAX_NESTING:
                partners |= {opening: index, index: opening}
    return partners


def runs_of(parts: list[Part]) -> Iterator[str | list[Part]]:
    """Yield words, and between them each run of codes and whitespace as a list."""
    split = (
        item
        for part in parts
        for item in (_SPACE_OR_WORDS.findall(part) if isinstance(part, str) else [part])
    )
    for is_gap, run in groupby(split, lambda item: isinstance(item, Code) or item.isspace()):
        items = list(run)
        yield items if is_gap else "".join(map(str, items))


def mask(flat: FlatText, span: Span, marks: list[Mark]) -> tuple[Segment, Masks]:
    masks = Masks(Segment.from_parts(flat.parts(*span)))
    runs = list(runs_of(_replace_marks(flat, span, _join_placeholders(flat.text, marks), masks)))
    parts: list[Part] = []
    length = 0
    stand_ins = tuple(stand_in.word for stand_in in masks.stand_ins)
    edges = ["", ""]
    for index, run in enumerate(runs):
        if isinstance(run, str):
            parts.append(run)
            length += len(run)
            continue
        codes = [part for part in run if isinstance(part, Code)]
        space = "".join(part for part in run if isinstance(part, str))
        if not codes:
            if "\n" in space:
                masks.wraps.append((length, space))
                space = " "
        elif index in (0, len(runs) - 1):
            edges[index > 0], space = space, ""
        elif len(space) != 1 or space == "\n":
            left, right = str(runs[index - 1]), str(runs[index + 1])
            space = " " if space or _separates_words(left, codes, right, stand_ins) else ""
        if codes:
            masks.gaps[tuple(map(key_of, codes))] = Gap(run, bool(space))
        before = _codes_before_space(run)
        parts += [*codes[:before], space, *codes[before:]]
        length += len(space)
    masks.edge_spaces = edges[0], edges[1]
    return Segment.from_parts(parts), masks


def _join_placeholders(text: str, marks: list[Mark]) -> list[Mark]:
    """Make one placeholder of `%d/%d` or `{a}{b}`, which an engine would pull apart."""
    joined: list[Mark] = []
    for mark in marks:
        if (
            joined
            and (last := joined[-1]).role == mark.role == Role.PLACEHOLDER
            and _JOINER.fullmatch(text, last.end, mark.start)
        ):
            is_ordered = last.is_ordered or mark.is_ordered
            joined[-1] = last._replace(end=mark.end, is_ordered=is_ordered)
        else:
            joined.append(mark)
    return joined


def _replace_marks(flat: FlatText, span: Span, marks: list[Mark], masks: Masks) -> list[Part]:
    """Put a numbered code in place of each tag, and a word in place of each placeholder."""
    text = flat.text
    partners = partners_of(marks)
    words = StandInWords(_prose(text, span, marks))
    parts: list[Part] = []
    position = span.start
    for index, mark in enumerate(marks):
        before = text[position : mark.start]
        parts.append(before)
        position = mark.end
        if mark.role == Role.CHARACTER:
            masks.escapes[ord(mark.name)] = text[mark.start : mark.end]
            parts.append(mark.name)
        elif mark.role == Role.ACCESS_KEY:
            masks.access_key = text[mark.start : mark.end + 1]
        elif mark.role == Role.PLACEHOLDER:
            after = text[position : marks[index + 1].start if index + 1 < len(marks) else span.end]
            left, right = _WORD_END.search(before), _WORD_START.match(after)
            glued = left[0] if left else "", right[0] if right else ""
            word = words.take(mark.is_number or _COUNTED.match(after) is not None)
            original = flat.parts(mark.start, mark.end)
            masks.stand_ins.append(StandIn(word, original, mark.is_ordered, *glued))
            parts.append(f"{' ' if left else ''}{word}{' ' if right else ''}")
        else:
            kind = CodeKind[mark.role.name] if index in partners else CodeKind.STANDALONE
            code = Code(kind, str(min(index, partners.get(index, index)) + 1))
            masks.markup[key_of(code)] = flat.parts(mark.start, mark.end)
            if kind == CodeKind.STANDALONE and mark.role != Role.STANDALONE:
                masks.halves.add(code.id)
            parts.append(code)
    parts.append(text[position : span.end])
    is_format = any(mark.name == "%" for mark in marks)
    if is_format and not any("%" in part for part in parts if isinstance(part, str)):
        masks.escapes[ord("%")] = "%%"  # A bare one would break the format string.
    return parts


def _prose(text: str, span: Span, marks: list[Mark]) -> str:
    """Give the text between the marks, both as it may be joined and as it may be spaced."""
    runs = between(text, span, marks)
    return " ".join([*runs, "".join(runs)])


def _separates_words(left: str, codes: list[Code], right: str, stand_ins: tuple[str, ...]) -> bool:
    """Tell `Hello<br/>world` and `law<sup>1</sup>` from `m<sup>3</sup>` and `<b>H</b>ello`."""
    last, first = left[-1], right[0]
    if _UNSPACED.match(last) or _UNSPACED.match(first):
        return False
    if _CLOSING_PUNCTUATION.match(first) or _OPENING_PUNCTUATION.match(last):
        return False
    if any(code.kind == CodeKind.STANDALONE for code in codes):
        return True
    if left.endswith(stand_ins) or right.startswith(stand_ins):
        return last.isalnum() and first.isalnum()
    if first.isdigit():
        return len(left) > 2 and left[-3:].isalpha() and left[-2:].islower()
    if last.isdigit() and first.isupper():
        return True
    return (first.isupper() and last.islower()) or (first.isalpha() and last in ".:!?")


def _codes_before_space(run: list[Part]) -> int:
    spaces = (index for index, part in enumerate(run) if isinstance(part, str))
    not_closing = (
        index
        for index, part in enumerate(run)
        if isinstance(part, Code) and part.kind != CodeKind.CLOSE
    )
    return next(spaces, next(not_closing, len(run)))
