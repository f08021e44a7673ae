"""Fuzz the parsers and the way back, with engines that do their worst."""

import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prephrase.codes import take_apart
from prephrase.codes.structure import tree_of
from prephrase.segment import MAX_SEGMENT_CHARACTERS, Code, CodeKind, Segment

SCRAPS = [
    *"<>{}%&;$#|'\"`*[]()\\/ \n\t\xa0\ufffc\ufffb",
    *("<b>", "</b>", "<i>", "</i>", "<br/>", "<p>", "</p>", '<a href="', '">', "</a>", "<!--"),
    *("-->", "{1>", "<1}", "%s", "%d", "{n, plural, one {", "} other {", "}}", "&amp;", "&#88;"),
    *(
        "http://a.b",
        "word",
        "Word",
        "X1",
        "X",
        "25",
        "1",
        "日本",
        "é",
        "a line long enough to wrap\n",
    ),
]
codes = st.builds(Code, st.sampled_from(CodeKind), st.sampled_from("abc"))
soup = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3) | codes, max_size=25)

PLACEHOLDERS = ["%1$s", "%2$d", "{name}", "{{x}}", "[X3X]"]
leaves = st.sampled_from(
    [
        *PLACEHOLDERS,
        *("<br1/>", "one", "two words", "Name", "m", "3", " ", " ", ", ", "語"),
        *(Code(CodeKind.STANDALONE, ""), Code(CodeKind.PLACEHOLDER, "")),
    ]
)
trees = st.recursive(
    st.lists(leaves, max_size=5),
    lambda inner: st.lists(leaves | st.tuples(st.sampled_from("big"), inner), max_size=5),
)


def build(tree, ids):
    for item in tree:
        if isinstance(item, Code):
            yield item._replace(id=str(next(ids)))
        elif isinstance(item, str):
            yield item
        elif item[0] == "g":
            name = str(next(ids))
            yield from (Code(CodeKind.OPEN, name), *build(item[1], ids), Code(CodeKind.CLOSE, name))
        else:
            yield from (f"<{item[0]}>", *build(item[1], ids), f"</{item[0]}>")


def rough_engine(seed):
    chance = random.Random(seed)

    def engine(text):
        words = [word for word in text.split() for _ in range(chance.choice([0, 1, 1, 1, 2]))]
        words += ["somethinglongenoughforeverypair"]
        chance.shuffle(words)
        return chance.choice([" ", " ", ""]).join(words).swapcase()

    return engine


def as_markup(segment):
    forms = {CodeKind.OPEN: "<g{}>", CodeKind.CLOSE: "</g{}>", CodeKind.STANDALONE: "<x{}/>"}
    return "".join(
        part if isinstance(part, str) else forms.get(part.kind, "{{p{}}}").format(part.id)
        for part in segment.parts()
    )


def filled_pairs(markup):
    """Name the pairs that hold text, and fail unless all nest."""
    stack, filled = [], Counter()
    for tag in re.finditer(r"<(/?)(\w+)>", markup):
        if tag[1]:
            name, start = stack.pop()
            assert name == tag[2]
            filled[name] += bool(re.sub(r"<[^>]*>|\s", "", markup[start : tag.start()]))
        else:
            stack.append((tag[2], tag.end()))
    assert not stack
    return filled


@settings(max_examples=400)
@given(soup)
def test_an_echo_gives_everything_back_in_place(translate, parts):
    source = Segment.from_parts(parts)
    assert translate(source, str, None) == source


@settings(max_examples=300)
@given(soup, st.integers(0, 99), st.text(max_size=8).filter(str.strip))
def test_no_input_or_answer_loses_a_code(translate, parts, seed, answer):
    source = Segment.from_parts(parts)
    for engine in (rough_engine(seed), lambda _: answer):
        result = translate(source, engine)
        assert sorted(c[:2] for c in result.codes) == sorted(c[:2] for c in source.codes)


@settings(max_examples=300)
@given(trees, st.integers(0, 99))
def test_markup_survives_once_each_nested_and_filled(translate, tree, seed):
    source = Segment.from_parts(build(tree, iter(range(1000))))
    before, after = as_markup(source), as_markup(translate(source, rough_engine(seed)))
    markup = re.compile("|".join([r"<[^>]*>|\{p\d+\}", *map(re.escape, PLACEHOLDERS)]))
    assert Counter(markup.findall(after)) == Counter(markup.findall(before))
    assert filled_pairs(after) == filled_pairs(before)


@settings(max_examples=200)
@given(trees, st.randoms(use_true_random=False))
def test_an_engines_scrambled_tags_end_up_nested(translate, tree, chance):
    source = Segment.from_parts(build(tree, iter(range(1000))))
    pieces = iter(take_apart(source).pieces)

    def engine(text):
        parts = list(next(pieces).with_codes(text).parts())
        first, second = chance.randrange(len(parts)), chance.randrange(len(parts))
        parts[first], parts[second] = parts[second], parts[first]
        return Segment.from_parts([*parts, " more"])

    result = translate(source, engine)
    assert tree_of(result) is not None
    assert filled_pairs(as_markup(result)) == filled_pairs(as_markup(source))


@pytest.mark.parametrize(
    "unit",
    [
        *("<", "<a ", '<a b="', "{", "{{", "%", "[", "**a ", "<!--", "a@", "a.", "{a, plural, b {"),
        *("`", "<b>a", "</b>a", "<script>", "\n a", "http://", "|a", "a%s", "&a"),
    ],
)
def test_hostile_input_at_the_size_limit(unit, translate):
    source = Segment(unit * (MAX_SEGMENT_CHARACTERS // len(unit)))
    assert translate(source, str, None) == source
