"""Faults that other tools have shipped, each with the right result."""

import pytest
from formats.building import (
    MT,
    SDL,
    fill,
    filled,
    marks,
    opened,
    po,
    segment,
    segmented,
    texts,
    tmx,
    tree,
    unit,
    xliff,
    xliff2,
)

from prephrase.segment import Segment


def test_tags_are_kept_and_the_old_translation_is_wholly_replaced():
    old = unit('Save <g id="1">now</g>', '<target>Alt <g id="1">Sichern</g> jetzt</target>')
    output = filled(xliff(old), retranslate=True)
    assert f'<target {MT}>SAVE <g id="1">NOW</g></target>' in output


def test_words_are_read_at_every_depth():
    source = 'a <g id="1">b <mrk mtype="term">c <b>d</b></mrk></g> e'
    assert texts(xliff(unit(source))) == ["a b c d e"]


def test_a_translation_goes_inside_the_mark_with_its_mid():
    target = '<target><mrk mid="2" mtype="seg"/> <mrk mid="1" mtype="seg"/></target>'
    output = filled(xliff(segmented("One.", "Two.", rest=target)))
    assert '<mrk mid="2" mtype="seg">TWO.</mrk> <mrk mid="1" mtype="seg">ONE.</mrk>' in output


@pytest.mark.parametrize(
    "target",
    ["", "<target/>", f"<target>{marks('', '', gap='')}</target>", f"<target>{marks('')}</target>"],
)
def test_what_lies_between_segments_is_copied(target):
    def frame(*parts):
        return '<g id="1">' + marks(*parts, gap=' <x id="2"/>\n') + "</g>"

    body = unit("One. Two.", f"<seg-source>{frame('One.', 'Two.')}</seg-source>{target}")
    assert f"<target {MT}>{frame('ONE.', 'TWO.')}</target>" in filled(xliff(body))


@pytest.mark.parametrize("target", [marks("Eins.", ""), marks("Eins.", "", gap=""), marks("Eins.")])
def test_one_translated_segment_does_not_hide_the_others(target):
    output = filled(xliff(segmented("One.", "Two.", rest=f"<target>{target}</target>")))
    assert f">{marks('Eins.', 'TWO.')}</target>" in output


def test_the_spelling_of_a_tag_does_not_matter():
    body = unit(
        "One.",
        "<seg-source\n><mrk ts='a>b' mid = '7'\n mtype='seg' >One.</mrk ></seg-source>"
        "<!-- <target>no</target> --><target  state = 'new' ><mrk mtype='seg' mid='7' /></target>",
    )
    mark = tree(filled(xliff(body))).find(".//{*}target/{*}mrk")
    assert (mark.text, mark.getparent().get("state")) == ("ONE.", "needs-review-translation")


def test_a_wrong_number_of_translations_is_refused():
    with pytest.raises(ValueError, match="shorter"):
        opened(xliff(unit("One") + unit("Two"))).filled([Segment("Eins")], "engine")


def test_a_new_target_follows_the_source_or_the_segmented_source():
    rest = "<context-group/><alt-trans><target>Alt</target></alt-trans>"
    root = tree(filled(xliff(unit("One.", rest) + segmented("Two.", rest=rest))))
    assert [[child.tag.split("}")[1] for child in node] for node in root.iter("{*}trans-unit")] == [
        ["source", "target", "context-group", "alt-trans"],
        ["source", "seg-source", "target", "context-group", "alt-trans"],
    ]


def test_units_with_one_id_get_their_own_translations():
    second = '</body></file><file source-language="en" target-language="fr"><body>'
    document = opened(xliff(unit("One") + second + unit("Two")))
    assert [unit.languages.target for unit in document.units] == ["de", "fr"]
    assert [target.text for target in tree(fill(document)).iter("{*}target")] == ["ONE", "TWO"]


def test_every_segment_of_xliff_2_is_filled_and_ignorables_stay():
    gap = "<ignorable><source> </source></ignorable>"
    output = filled(xliff2(f'<unit id="1">{segment("One.")}{gap}{segment("Two.")}</unit>'))
    assert [target.text for target in tree(output).iter("{*}target")] == ["ONE.", "TWO."]
    assert gap in output


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("<![CDATA[<b>a &amp; b</b>]]>", "<![CDATA[<b>x &amp; b</b>]]>"),
        ("&lt;b&gt;a &amp;amp; b&lt;/b&gt;", "&lt;b&gt;x &amp;amp; b&lt;/b&gt;"),
    ],
)
def test_html_is_unescaped_and_escaped_once_in_the_style_of_the_source(source, target):
    assert texts(xliff(unit(source))) == ["<b>a &amp; b</b>"]
    output = filled(xliff(unit(source)), engine=lambda _: Segment("<b>x &amp; b</b>"))
    assert f">{target}</target>" in output


def test_utf_16_comes_back_with_one_mark():
    text = "\ufeff" + tmx({"en": "Café"}).replace("UTF-8", "utf-16")
    output = fill(opened(text.encode("utf-16-le"), ".tmx", target_language="de"))
    assert output.startswith(b"\xff\xfe<\0")
    assert output.decode("utf-16-le").count("\ufeff") == 1
    assert [seg.text for seg in tree(output).iter("seg")] == ["Café", "CAFÉ"]


def test_locked_and_confirmed_segments_stay_even_when_retranslating():
    definitions = (
        '<sdl:seg-defs><sdl:seg id="1" locked="true"/><sdl:seg id="2" conf="Translated"/>'
        '<sdl:seg id="3" conf="Draft" origin="tm" percent="80"/></sdl:seg-defs>'
    )
    body = (
        f'<group translate="no"><group>{unit("Inherited")}</group>'
        + unit("Allowed", "", 'id="2" translate="yes"')
        + "</group>"
        + segmented("A", "B", "C", rest=f"<target>{marks('', 'b', 'c')}</target>{definitions}")
    )
    assert texts(xliff(body, SDL)) == ["Allowed"]
    output = filled(xliff(body, SDL), retranslate=True)
    assert f"<target>{marks('', 'b', 'C')}</target>" in output
    assert '<sdl:seg id="3" conf="Draft" origin="mt" origin-system="engine"/>' in output


def test_a_filled_target_is_unreviewed_machine_translation():
    output = filled(xliff(unit("One", '<target state="needs-translation"/>')))
    assert f"<target {MT}>ONE</target>" in output
    assert "approved" not in output


def test_every_plural_form_is_filled_and_edge_whitespace_stays():
    rule = "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;"
    entry = 'msgid " One file\\n"\nmsgid_plural " %d files\\n"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    output = filled(po(entry, "pl", rule), ".po", lambda source: Segment(source.text.strip()))
    assert output.endswith(
        'msgstr[0] " One file\\n"\nmsgstr[1] " %d files\\n"\nmsgstr[2] " %d files\\n"\n'
    )
