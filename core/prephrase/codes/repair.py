"""Mend what an engine did to stand-ins and to the spacing of codes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

import regex

from prephrase.codes.matching import Matching, Weights
from prephrase.codes.scoring import Scorer
from prephrase.codes.stand_ins import StandIn, locate, look_alikes
from prephrase.codes.structure import tree_of
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase.text import splice

Edit = tuple[Span, str]

_JOINED_WORDS = regex.compile(r"(?<=[\p{Cased}\d])[\p{Cased}\d]")


def edited(segment: Segment, edits: list[Edit]) -> Segment:
    """Apply edits that do not overlap. A code inside a replaced span moves to its nearer end."""
    edits = sorted(edits, key=lambda edit: edit[0])
    codes = []
    shift = done = offset = 0
    for code in segment.codes:
        while done < len(edits) and edits[done][0].start < code.offset:
            span, replacement = edits[done]
            if span.end > code.offset and code.kind == CodeKind.OPEN:
                break
            shift += len(replacement) - (span.end - span.start)
            offset = max(offset, span.end + shift)
            done += 1
        at = min(code.offset, edits[done][0].start) if done < len(edits) else code.offset
        offset = max(offset, at + shift)
        codes.append(code._replace(offset=offset))
    return Segment(splice(segment.text, edits), tuple(codes))


def stripped(segment: Segment) -> Segment:
    text = segment.text.strip()
    cut = len(segment.text) - len(segment.text.lstrip())
    codes = (c._replace(offset=min(max(c.offset - cut, 0), len(text))) for c in segment.codes)
    return Segment(text, tuple(codes))


def with_clean_stand_ins(
    source: str, translation: Segment, stand_ins: Sequence[StandIn]
) -> Segment:
    """Spell each stand-in as it was sent, and drop its repeats."""
    text = translation.text
    found = locate(stand_ins, text)
    edits: list[Edit] = [(spans[0], word) for word, spans in found.items() if spans]
    repeats = [span for spans in found.values() for span in spans[1:]]
    used = {span.end for spans in found.values() for span in spans}
    strangers = [span for _, span in look_alikes(source, text) if span.end not in used]
    for word in (word for word, spans in found.items() if not spans):
        # An engine that miscopies a stand-in still puts the wrong copy in the right place.
        shape = word[0] == "X", len(word)
        for spans in (repeats, strangers):
            if like := [s for s in spans if (text[s.start] == "X", s.end - s.start) == shape]:
                spans.remove(like[0])
                edits.append((like[0], word))
                break
    for start, end in repeats:
        has_space = text[start - 1 : start] == " " and not text[end : end + 1].isalnum()
        edits.append((Span(start - has_space, end), "" if text[start - 1] == " " else " "))
    return stripped(edited(translation, edits))


def with_lost_stand_ins(
    translation: Segment, lost: Sequence[StandIn], matching: Matching, weights: Weights
) -> Segment:
    """Insert each stand-in between the translations of its neighbours."""
    text, spans = translation.text, matching.target_spans
    scorer = Scorer(matching, weights)
    ends = [span.end for span in matching.source_spans]
    edits: list[Edit] = []
    for word, found in locate(lost, matching.source.text).items():
        at = bisect_left(ends, found[0].end) if found else len(ends) - 1
        gap = int((scorer.gap_scores(at) + scorer.gap_scores(at + 1)).argmax()) if at else 0
        offset = spans[gap - 1].end if gap else 0
        after = " " if not gap or text[offset : offset + 1].isalnum() else ""
        edits.append((Span(offset, offset), f"{' ' if gap else ''}{word}{after}"))
    return stripped(edited(translation, edits))


def with_spaces(source: Segment, target: Segment) -> Segment:
    """Put back a space that an engine dropped beside a tag, joining two words."""
    spaced = {code[:2] for code in source.codes if not _joins_words(source.text, code.offset)}
    offsets = {
        offset
        for offset, codes in groupby(target.codes, lambda code: code.offset)
        if _joins_words(target.text, offset) and all(code[:2] in spaced for code in codes)
    }
    parts: list[str | Code] = []
    position = 0
    for part in target.parts():
        if position in offsets and (isinstance(part, str) or part.kind != CodeKind.CLOSE):
            offsets.remove(position)
            parts.append(" ")
        parts.append(part)
        position += len(part) if isinstance(part, str) else 0
    return Segment.from_parts(parts)


def _joins_words(text: str, offset: int) -> bool:
    return _JOINED_WORDS.match(text, offset) is not None


def strays(matching: Matching, target: Segment) -> bool:
    """Tell whether an engine moved a quote, or the m of m3, into a pair whose place is certain."""
    tree = tree_of(target)
    placed = {node.id: node.span for node in tree.descendants()} if tree else {}
    for node in matching.tree.descendants():
        if (known := matching.known.get(node.id)) and known.start < known.end:
            start = matching.target_spans[known.start].start
            end = matching.target_spans[known.end - 1].end
            span = placed[node.id]
            extra = target.text[span.start : start] + target.text[end : span.end]
            if span.overlaps(Span(start, end)) and 0 < len(extra.strip()) <= 2:
                return True
    return False
