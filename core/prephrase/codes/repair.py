"""Mend what an engine did to stand-ins and to the spacing of codes."""

from collections.abc import Sequence

from prephrase.codes.matching import Matching, Weights
from prephrase.codes.stand_ins import StandIn
from prephrase.segment import CodeKind, Segment, Span
from prephrase.text import splice

Edit = tuple[Span, str]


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


def with_clean_stand_ins(translation: Segment, stand_ins: Sequence[StandIn]) -> Segment:
    """Spell each stand-in as it was sent, and drop its repeats."""
    text = translation.text
    found = sorted((span, each.word) for each in stand_ins for span in each.find(text))
    edits: list[Edit] = []
    seen = set()
    position = 0
    for span, word in found:
        if span.start < position:
            continue
        if word not in seen:
            edits.append((span, word))
        else:
            has_space = span.start > position and text[span.start - 1] == " "
            edits.append((Span(span.start - has_space, span.end), ""))
        seen.add(word)
        position = span.end
    return stripped(edited(translation, edits))


def with_lost_stand_ins(
    translation: Segment, lost: Sequence[StandIn], matching: Matching, weights: Weights
) -> Segment:
    """Insert each stand-in beside the translation of its neighbours."""
    source, spans, text = matching.tokens.source, matching.target_spans, translation.text
    edits: list[Edit] = []
    for stand_in in lost:
        at = next(index for index, token in enumerate(source) if stand_in.word in token)
        if at == 0 or not spans:
            edits.append((Span(0, 0), stand_in.word + " "))
            continue
        left = weights[at - 1]
        right = weights[at + 1] if at + 1 < len(source) else left * 0
        if at + 1 == len(source):
            offset = len(text)
        elif right.max() > left.max() and source[at + 1].isalnum():
            offset = spans[int(right.argmax())].start
            edits.append((Span(offset, offset), stand_in.word + " "))
            continue
        else:
            offset = spans[int(left.argmax())].end
        edits.append((Span(offset, offset), " " + stand_in.word))
    return stripped(edited(translation, edits))
