"""Inline elements as codes, and any text that an engine may return."""

import re
from xml.sax.saxutils import escape

import pytest
from formats.building import fill, filled, opened, segment, tree, unit, xliff, xliff2
from hypothesis import given
from hypothesis import strategies as st

from prephrase.errors import InputError
from prephrase.segment import CodeKind, Segment

SIGNS = {
    CodeKind.OPEN: "[",
    CodeKind.CLOSE: "]",
    CodeKind.STANDALONE: "|",
    CodeKind.PLACEHOLDER: "$",
}
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def shapes(content):
    return [
        "".join(part if isinstance(part, str) else SIGNS[part.kind] for part in unit.source.parts())
        for unit in opened(content).units
    ]


def second(*sources, before=""):
    return xliff2(f'<unit id="1">{before}{"".join(map(segment, sources))}</unit>')


def backwards(source):
    return Segment.from_parts(reversed(list(source.parts())))


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ('<g id="1">a</g><g id="2"/>', "[a]|"),
        ('<bpt id="1" rid="r">&lt;b></bpt>a<ept id="2" rid="r">&lt;/b></ept>', "[a]"),
        ('<bx id="1"/>a<ex id="1"/><it id="2" pos="open">x</it>', "[a]|"),
        ('<bx id="1"/>a<bx id="2"/>b<ex id="1"/>c<ex id="2"/>', "[a|b]c|"),
        ('<bx id="1"/>a<g id="2">b<ex id="1"/></g>', "|a[b|]"),
        ('<g id="2"><bx id="1"/>a</g>b<ex id="1"/>', "[|a]b|"),
        ('a <mrk mtype="protected">Name</mrk>', "a $"),
        ('a<mrk mtype="x-sdl-deleted">b</mrk><mrk mtype="x-sdl-added">c</mrk>', "a|[c]"),
        ('a<ph id="1">%1$s</ph><ph id="2">&lt;br/></ph><ph id="3" equiv-text="{0}"/>', "a$|$"),
        ('a<ph id="1">&lt;img alt="<sub>Text</sub>"></ph>', "a|"),
        ('a<x id="INTERPOLATION_1"/><x id="name" equiv-text="{{ name }}"/>', "a$$"),
        ('<x id="START_LINK_1" ctype="x-a"/>a<x id="CLOSE_LINK"/><x id="LINE_BREAK"/>', "[a]|"),
        ("a<!-- b --><?c?>d", "ad"),
        ('<x id="INTERPOLATION"/>', "$"),
    ],
)
def test_codes_of_xliff_1(source, shape):
    assert shapes(xliff(unit(source))) == [shape]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (['<sc id="1"/>a<ec startRef="1"/><cp hex="0001"/>'], ["[a]|"]),
        (['<sc id="1"/>a', 'b<ec startRef="1"/>'], ["|a", "b|"]),
        (['a <mrk id="1" translate="no">b</mrk>'], ["a $"]),
        (['a <mrk id="1" translate="no">b<mrk id="2" translate="yes">c</mrk></mrk>'], ["a [$[c]]"]),
        (['a <sm id="1" translate="no"/>b<em startRef="1"/> c'], ["a $ c"]),
        (['a<sm id="1" translate="no"/>b', "c", 'd<em startRef="1"/>e'], ["a|$", "$|e"]),
        (['a<ph id="1" dataRef="name"/><ph id="2" dataRef="break"/>'], ["a$|"]),
    ],
)
def test_codes_of_xliff_2(sources, expected):
    data = '<data id="name">{name}</data><data id="break">&lt;br></data>'
    assert shapes(second(*sources, before=f"<originalData>{data}</originalData>")) == expected


def test_codes_move_with_the_translation():
    output = filled(second('<ph id="1"/>a<ph id="2"/>'), engine=backwards)
    assert '<target><ph id="2"/>a<ph id="1"/></target>' in output


def test_codes_that_may_not_move_keep_their_order():
    source = '<ph id="1" canReorder="firstNo"/>a<ph id="2" canReorder="no"/>'
    assert f"<target>{source}</target>" in filled(second(source), engine=backwards)


@pytest.mark.parametrize(
    "engine",
    [backwards, lambda source: Segment("a"), lambda source: Segment("a", source.codes * 2)],
)
def test_wrong_codes_never_reach_the_file(engine):
    with pytest.raises(InputError, match="inline codes"):
        filled(xliff(unit('<g id="1">a</g>')), engine=engine)


def test_a_comment_in_an_empty_target_stays():
    assert "><!-- here -->A</target>" in filled(xliff(unit("a", "<target><!-- here --></target>")))


def test_a_namespace_declared_on_the_source_reaches_the_target():
    content = xliff(unit("<h:b>a</h:b>")).replace("<source>", '<source xmlns:h="urn:h">')
    assert tree(filled(content)).findtext(".//{*}target/{urn:h}b") == "A"


@pytest.mark.parametrize("source", ["a", "<![CDATA[a]]>"])
@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
@given(st.lists(st.sampled_from(["]]>", "]", ">", "\r", "\n", "&amp;", "\ud800"]) | st.text()))
def test_any_text_stays_text(source, encoding, pieces):
    text = "".join(pieces)
    content = xliff(unit(source)).replace("UTF-8", encoding).replace("\n", "\r\n")
    output = fill(opened(content), lambda _: Segment(text))
    assert tree(output).findtext(".//{*}target") == FORBIDDEN.sub("", text)


LEAVES = st.text("ab <&\né", min_size=1).map(escape) | st.builds(
    '<{} id="{}"/>'.format, st.sampled_from(["x", "bx", "ex", "bpt", "ept", "g"]), st.integers(1, 3)
)
MARKUP = st.recursive(
    LEAVES, lambda inner: st.lists(inner).map("".join) | inner.map('<g id="9">{}</g>'.format)
)


@given(MARKUP)
def test_any_markup_gives_nested_codes_and_comes_back(markup):
    document = opened(xliff(unit(f"a{markup}")))
    codes = document.units[0].source.codes
    stack = []
    for code in codes:
        if code.kind == CodeKind.OPEN:
            stack.append(code.id)
        elif code.kind == CodeKind.CLOSE:
            assert stack.pop() == code.id
    assert not stack
    assert len({code[:2] for code in codes}) == len(codes)
    assert f">a{markup}</target>" in fill(document, lambda source: source).decode()


@given(MARKUP, st.randoms())
def test_moving_the_lone_codes_keeps_the_file_well_formed(markup, chance):
    def shuffled(source):
        parts = list(source.parts())
        for part in source.codes:
            if part.kind == CodeKind.STANDALONE:
                parts.remove(part)
                parts.insert(chance.randint(0, len(parts)), part)
        return Segment.from_parts(parts)

    root = tree(filled(xliff(unit(f"a{markup}")), engine=shuffled))
    source, target = (root.find(f".//{{*}}{name}") for name in ("source", "target"))
    assert source.xpath("string()") == target.xpath("string()")
    assert sorted(tag.tag for tag in source.iterfind(".//*")) == sorted(
        tag.tag for tag in target.iterfind(".//*")
    )


@given(st.text(min_size=1).filter(str.strip))
def test_a_text_file_stays_line_parallel(text):
    document = opened(
        "\ufeffOne\r\n\r\n  \r\nTwo", ".txt", source_language="en", target_language="de"
    )
    lines = (
        document.filled([Segment(f"<{text}>"), Segment("Zwei")], "engine").decode().splitlines(True)
    )
    assert lines[0].startswith("\ufeff<") and lines[0].endswith(">\r\n")
    assert lines[1:] == ["\r\n", "  \r\n", "Zwei"]


def test_a_failed_line_of_a_text_file_is_left_blank():
    document = opened(
        "One\nTwo\n".encode("utf-16"), ".txt", source_language="en", target_language="de"
    )
    assert [(unit.id, unit.source.text) for unit in document.units] == [("1", "One"), ("2", "Two")]
    assert document.filled([None, Segment("Zwei")], "engine").decode("utf-16") == "\nZwei\n"
    assert document.preedited([None, Segment("2")]).decode("utf-16") == "One\n2\n"
