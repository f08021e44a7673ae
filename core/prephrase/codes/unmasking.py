"""Turn prose with numbered codes and stand-ins back into the source's own markup."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from prephrase.codes.flat import Part
from prephrase.codes.masking import Masks, key_of, runs_of
from prephrase.codes.repair import edited
from prephrase.codes.stand_ins import StandIn, locate
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase.text import token_spans

_ELISION = re.compile(r"(?<=[^\W\d])'$")


def unmask(target: Segment, source_text: str, masks: Masks) -> Segment:
    """`target` must hold each code once. Its stand-ins are put back where they are."""
    target, wraps = _with_wraps(_with_access_key(target, masks), len(source_text), masks)
    found = _with_hugs(_found(target.text, masks.stand_ins), target.text)
    runs = list(runs_of(list(target.parts())))
    leading, trailing = masks.edge_spaces
    last_words = max((index for index, run in enumerate(runs) if isinstance(run, str)), default=0)
    parts: list[Part] = []
    position = 0
    for index, run in enumerate(runs):
        if isinstance(run, str):
            span = Span(position, position + len(run))
            parts += [leading, *_words(target.text, span, found, source_text, masks)]
            parts.append(trailing if index == last_words else "")
            position, leading = span.end, ""
            continue
        position += sum(len(part) for part in run if isinstance(part, str))
        if wrap := next((wraps[p.id] for p in run if isinstance(p, Code) and p.id in wraps), ""):
            parts.append(wrap)
            continue
        for part in _gap(run, masks, str(runs[index - 1]) if index else ""):
            parts += masks.markup[key_of(part)] if isinstance(part, Code) else [part]
    return Segment.from_parts(parts)


def _words(
    text: str, run: Span, found: list[tuple[Span, StandIn]], source_text: str, masks: Masks
) -> Iterator[Part]:
    """Yield a run of words with its placeholders, which are taken off the end of `found`."""
    position = run.start
    while found and found[-1][0].start < run.end:
        span, stand_in = found.pop()
        before = text[position : span.start]
        if stand_in.glued_before and before.endswith(stand_in.glued_before + " "):
            before = before[:-1]
        if str(stand_in.parts[0]).startswith("{") and "'" not in source_text:
            before = _ELISION.sub("’", before)  # In ICU, l'{name} would quote the brace.
        yield before.translate(masks.escapes)
        yield from stand_in.parts
        position = span.end
        if stand_in.glued_after and text.startswith(" " + stand_in.glued_after, position, run.end):
            position += 1
    yield text[position : run.end].translate(masks.escapes)


def _found(text: str, stand_ins: list[StandIn]) -> list[tuple[Span, StandIn]]:
    """Locate the stand-ins, last first. Those filled by position go back in source order."""
    spans = locate(stand_ins, text)
    found = sorted(
        ((span, stand_in) for stand_in in stand_ins for span in spans[stand_in.word][:1]),
        key=lambda item: item[0],
    )
    present = {stand_in.word for _, stand_in in found}
    in_order = (each for each in stand_ins if each.is_ordered and each.word in present)
    return [(span, next(in_order) if each.is_ordered else each) for span, each in found][::-1]


def _with_hugs(found: list[tuple[Span, StandIn]], text: str) -> list[tuple[Span, StandIn]]:
    """In "see %sthe file%s" the placeholders stand for tags, and hug whatever words they get."""
    for index, ((closing, closer), (opening, opener)) in enumerate(pairwise(found[:])):
        inside = text[opening.end : closing.start].split()
        faces_in = opener.glued_after and closer.glued_before
        if inside and faces_in and not (opener.glued_before or closer.glued_after):
            found[index] = closing, closer._replace(glued_before=inside[-1])
            found[index + 1] = opening, opener._replace(glued_after=inside[0])
    return found


def _gap(run: list[Part], masks: Masks, before: str) -> list[Part]:
    """Space a run of codes as the source does, if the same codes meet there."""
    codes: list[Part] = [part for part in run if isinstance(part, Code)]
    spaces = [part for part in run if isinstance(part, str)]
    if not codes or not before:
        return codes or run
    gap = masks.gaps.get(tuple(key_of(part) for part in run if isinstance(part, Code)))
    if gap and gap.is_spaced and spaces:
        return [spaces[0] if part == " " and len(spaces[0]) == 1 else part for part in gap.parts]
    if gap and gap.parts[0] == " " and gap.parts[-1] == " " and before[-1].islower():
        is_alone = all(isinstance(c, Code) and c.kind == CodeKind.STANDALONE for c in codes)
        if is_alone:  # It stood apart like a word, and now punctuation or nothing follows.
            return [" ", *codes]
    first_space = run.index(spaces[0]) if spaces else 0
    return [*codes[:first_space], *spaces[:1], *codes[first_space:]]


def _with_access_key(target: Segment, masks: Masks) -> Segment:
    """Mark the source's letter if the translation has it, else its first letter."""
    if not masks.access_key:
        return target
    marker, key, text = masks.access_key[0], masks.access_key[1:], target.text
    taken = {span.start for span, _ in _found(text, masks.stand_ins)}
    letters = [at for at, c in enumerate(text) if c.lower() != c.upper() and at not in taken]
    if not letters:  # Chinese and Japanese menus name the key in brackets.
        end = len(text.rstrip(".…:："))
        return edited(target, [(Span(end, end), f"({marker}{key.upper()})")])
    at = next((at for at in letters if text[at].lower() == key.lower()), letters[0])
    return edited(target, [(Span(at, at), marker)])


def _with_wraps(
    target: Segment, source_length: int, masks: Masks
) -> tuple[Segment, dict[str, str]]:
    """Wrap the translation about where the source is wrapped, with a code for each line end."""
    if not masks.wraps:
        return target, {}
    text = target.text
    taken = {code.offset + shift for code in target.codes for shift in (0, 1)}
    starts = [span.start for span in token_spans(text)[1:] if span.start not in taken]
    after_spaces = [start for start in starts if text[start - 1] == " "]
    starts = after_spaces if " " in text else [start for start in starts if text[start].isalpha()]
    codes, wraps = list(target.codes), {}
    for offset, space in masks.wraps:
        if starts:
            wanted = (offset + 1) * len(text) / source_length
            index = bisect_left(starts, wanted)
            start = min(starts[max(index - 1, 0) : index + 1], key=lambda s: abs(s - wanted))
            starts.remove(start)
            wraps[f"wrap{offset}"] = space
            codes.append(Code(CodeKind.STANDALONE, f"wrap{offset}", start))
    return Segment(text, tuple(sorted(codes, key=lambda code: code.offset))), wraps
