"""The tree that a segment's codes form, and whether a translation keeps it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from prephrase.segment import CodeKind, Segment, Span


@dataclass
class Node:
    id: str
    span: Span  # In characters; empty for a standalone code.
    is_pair: bool
    children: list["Node"] = field(default_factory=list)

    def descendants(self) -> list["Node"]:
        return [node for child in self.children for node in (child, *child.descendants())]


def tree_of(segment: Segment) -> Node | None:
    """Return None unless the pairs are properly nested."""
    stack = [Node("", Span(0, len(segment.text)), is_pair=True)]
    for code in segment.codes:
        if code.kind == CodeKind.CLOSE:
            if len(stack) == 1 or stack[-1].id != code.id:
                return None
            node = stack.pop()
            node.span = Span(node.span.start, code.offset)
        else:
            node = Node(code.id, Span(code.offset, code.offset), code.kind == CodeKind.OPEN)
            stack[-1].children.append(node)
            if node.is_pair:
                stack.append(node)
    return stack[0] if len(stack) == 1 else None


def is_sound(source: Segment, target: Segment, halves: Collection[str]) -> bool:
    """Check for the same codes, once each and in the same pairs, with no pair emptied."""
    if sorted(code[:2] for code in source.codes) != sorted(code[:2] for code in target.codes):
        return False
    source_tree, target_tree = tree_of(source), tree_of(target)
    if not source_tree or not target_tree or _parents(source_tree) != _parents(target_tree):
        return False
    if _filled(source_tree, source.text) != _filled(target_tree, target.text):
        return False

    # Standalone codes may be halves of pairs, so they keep their order and the text between.
    (source_ids, source_runs), (target_ids, target_runs) = _runs(source), _runs(target)
    if source_ids != target_ids:
        return False
    for index, (had_text, has_text) in enumerate(zip(source_runs, target_runs, strict=True)):
        beside = source_ids[max(index - 1, 0) : index + 1]
        if had_text and not has_text and (len(beside) == 2 or any(i in halves for i in beside)):
            return False
    return True


def _parents(root: Node) -> dict[str, str]:
    parents: dict[str, str] = {}
    pending = [root]
    while pending:
        node = pending.pop()
        parents |= {child.id: node.id for child in node.children}
        pending += node.children
    return parents


def _filled(root: Node, text: str) -> set[str]:
    return {node.id for node in root.descendants() if node.span.of(text).strip()}


def _runs(segment: Segment) -> tuple[list[str], list[bool]]:
    """List the standalone codes, and whether text lies before, between and after them."""
    codes = [code for code in segment.codes if code.kind == CodeKind.STANDALONE]
    offsets = [code.offset for code in codes]
    runs = zip([0, *offsets], [*offsets, len(segment.text)], strict=True)
    return [code.id for code in codes], [bool(segment.text[a:b].strip()) for a, b in runs]
