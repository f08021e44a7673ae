"""Which segments each tool's files offer, and how they are marked once filled."""

import io
import zipfile

import pytest
from formats.building import (
    MEMOQ,
    MT,
    PHRASE,
    SDL,
    WORDFAST,
    fill,
    filled,
    marks,
    opened,
    saved,
    segment,
    segmented,
    texts,
    tmx,
    tree,
    unit,
    xliff,
    xliff2,
)
from formats.samples import OWN

from prephrase.errors import UsageError
from prephrase.segment import Segment
from prephrase_connectors.formats import Reading, read_pairs, restore

ALWAYS, ON_REQUEST, NEVER = (True, True), (False, True), (False, False)
OLD = "<target>Alt</target>"
IWS = 'xmlns:iws="http://www.idiominc.com/ws/asset"'


def trados(status, target="Alt"):
    definitions = f'<sdl:seg-defs><sdl:seg id="1" {status}/></sdl:seg-defs>'
    return xliff(segmented("Text", rest=f"<target>{marks(target)}</target>{definitions}"), SDL)


def second(rest="", attributes="", unit_attributes=""):
    return xliff2(f'<unit id="1" {unit_attributes}>{segment("Text", rest, attributes)}</unit>')


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (xliff(unit("Text", "<target>\n </target>")), ALWAYS),
        (xliff(unit("Text", '<target state="new">Text</target>')), ALWAYS),
        (xliff(unit("Text", "<target>__Text</target>")), ALWAYS),
        (xliff(unit('<g id="1">Text</g>', '<target><g id="1"/></target>')), ALWAYS),
        (xliff(unit("Text", "<target>Text</target>")), ON_REQUEST),
        (xliff(unit("Text", '<target state="needs-translation">Alt</target>')), ON_REQUEST),
        (xliff(segmented("Text", rest=OLD)), ON_REQUEST),
        (xliff(segmented("Text", rest=f"<target>{marks('', 'Alt')}</target>")), ON_REQUEST),
        (xliff(unit("Text", '<target state="final">Alt</target>')), NEVER),
        (xliff(unit("Text", '<target state="signed-off"/>')), NEVER),
        (xliff(unit("Text", OLD, 'id="1" approved="yes"')), NEVER),
        (xliff(unit("Text", '<target state-qualifier="x-manual-notrans"/>')), NEVER),
        (xliff(unit("form.submit", "", 'id="1" resname="form.submit"')), NEVER),
        (xliff(f"<bin-unit><bin-source>{unit('Text')}</bin-source></bin-unit>"), NEVER),
        (trados('origin="source"', "Text"), ALWAYS),
        (trados('conf="RejectedTranslation"'), ON_REQUEST),
        (trados('conf="ApprovedSignOff"'), NEVER),
        (xliff(unit('<x id="1"/>'), SDL), NEVER),
        (xliff(unit("Text", OLD, 'id="1" mq:status="PartiallyEdited"'), MEMOQ), ON_REQUEST),
        (xliff(unit("Text", OLD, 'id="1" mq:status="Reviewer1Confirmed"'), MEMOQ), NEVER),
        (xliff(unit("Text", "", 'id="1" mq:locked="locked"'), MEMOQ), NEVER),
        (xliff(unit("Text", OLD, 'id="1" m:confirmed="0" m:locked="false"'), PHRASE), ON_REQUEST),
        (xliff(unit("Text", OLD, 'id="1" m:confirmed="2"'), PHRASE), NEVER),
        (xliff(unit("Text", "", 'id="1" m:locked="true"'), PHRASE), NEVER),
        (xliff(unit("Text", "", 'id="1" gs4tr:locked="true"'), WORDFAST), NEVER),
        (xliff(unit("Text", '<iws:a><iws:status lock_status="locked"/></iws:a>'), IWS), NEVER),
        (second("<target>Text</target>", ' state="initial"'), ALWAYS),
        (second(OLD, ' state="translated"'), ON_REQUEST),
        (second(OLD, ' state="reviewed"'), NEVER),
        (second(unit_attributes='translate="no"'), NEVER),
        (second().replace('<file id="f"', '<file id="f" translate="no"'), NEVER),
        (tmx({"en": "Text", "de": "Alt"}), ON_REQUEST),
    ],
)
def test_which_segments_are_filled(content, expected):
    assert tuple(bool(texts(content, retranslate=flag)) for flag in (False, True)) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            OWN["trados.sdlxliff"],
            '<sdl:seg id="1" conf="Draft" origin="mt" origin-system="engine"/>',
        ),
        (OWN["memoq.mqxliff"], 'mq:status="MachineTranslated" mq:lastchangedtimestamp="20'),
        (OWN["phrase.mxliff"], 'm:confirmed="0" m:trans-origin="mt" m:created-by="engine"'),
        (OWN["wordfast.txlf"], f"<target {MT}>A COPY</target>"),
        (OWN["version-1.0.xlf"], '<target state="needs-review-translation">EMPTY'),
        (OWN["memory.tmx"], '<tuv xml:lang="de" creationid="MT!"><seg>A <bpt'),
        (second(), '<segment state="translated" subState="prephrase:mt">'),
        (xliff(unit("A"), 'xmlns:sc="SmartcatXliff"'), 'state-qualifier="leveraged-mt"'),
        (xliff(unit("A", f"<m:extra {PHRASE}/>")), f"<target {MT}>A</target>"),
    ],
)
def test_marks_of_machine_translation(content, expected):
    assert expected in filled(content)


def test_a_failed_segment_keeps_its_status_and_its_empty_mark():
    definitions = '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2"/></sdl:seg-defs>'
    document = opened(xliff(segmented("A", "B", rest=definitions), SDL))
    output = document.filled([None, Segment("b")], "engine").decode()
    assert f'<target>{marks("", "b")}</target><sdl:seg-defs><sdl:seg id="1"/>' in output


@pytest.mark.parametrize(
    ("engine", "name"),
    [("command:/bin/mt --key 1", "command"), ("C:\\Users\\me\\opus", "opus"), ("a\"<'", "a\"<'")],
)
def test_the_engine_is_named_without_private_details(engine, name):
    output = opened(trados("", "")).filled([Segment("a")], engine)
    assert tree(output).find(".//{*}seg").get("origin-system") == name


def test_each_use_of_locked_trados_text_gets_its_own_unit():
    body = segmented('See <x id="locked1" xid="lockTU_a"/>.') + unit(
        "Brand", "", 'id="lockTU_a" translate="no"'
    )
    root = tree(filled(xliff(body, SDL)))
    reference = root.find(".//{*}target//{*}x").get("xid")
    assert reference != "lockTU_a"
    assert root.findtext(f".//{{*}}trans-unit[@id='{reference}']/{{*}}source") == "Brand"


def test_a_split_trados_segment_keeps_its_lock():
    content = trados('locked="true"', "").replace('mid="1"', 'mid="1_x0020_a"')
    assert texts(content.replace('seg id="1"', 'seg id="1 a"')) == []


def test_a_memoq_archive_keeps_its_other_files():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("skeleton.xml", b"\0skeleton")
        archive.writestr("document.mqxliff", OWN["memoq.mqxliff"])
    document = opened(stream.getvalue(), ".MQXLZ")
    assert document.filled([None], "engine") == stream.getvalue()
    output = zipfile.ZipFile(io.BytesIO(fill(document)))
    assert output.namelist() == ["skeleton.xml", "document.mqxliff"]
    assert output.read("skeleton.xml") == b"\0skeleton"
    assert b">WORD<" in output.read("document.mqxliff")
    edited = document.preedited([document.units[0].source._replace(text="A term")])
    restored = zipfile.ZipFile(io.BytesIO(restore(saved(edited, ".mqxlz"))[0]))
    assert restored.read("document.mqxliff").decode() == OWN["memoq.mqxliff"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (xliff(unit("A", "", 'id="1" maxwidth="20" size-unit="char"')), [20]),
        (xliff(unit("A", "", 'id="1" maxwidth="20" size-unit="pixel"')), [None]),
        (xliff(f'<group maxwidth="30">{segmented("AA", "B")}</group>'), [20, 10]),
        (xliff(unit("A", "", 'id="1" mq:maxlengthchars="7"'), MEMOQ), [7]),
        (xliff(unit("A", "", 'id="1" mq:maxlengthchars="-1"'), MEMOQ), [None]),
        (
            second(
                unit_attributes='xmlns:s="urn:oasis:names:tc:xliff:sizerestriction:2.0" '
                's:sizeRestriction="5,25"'
            ),
            [25],
        ),
    ],
)
def test_length_limits(content, expected):
    assert [unit.source.max_length for unit in opened(content).units] == expected


def test_the_languages_of_the_file_win_over_the_flags():
    content = xliff(unit("A"), languages='source-language="EN_us" target-language="PT-br"')
    document = opened(content, source_language="fr", target_language="it")
    assert document.units[0].languages == ("en-US", "pt-BR")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (xliff(unit("A"), languages='source-language="en"'), '<target xml:lang="fr"'),
        (xliff(unit("A")).replace('"de"', '"en"'), 'target-language="fr"'),
        (xliff(unit("A")).replace('"de"', '"TARGET LANGUAGE"'), 'target-language="fr"'),
        (second().replace(' trgLang="de"', ""), 'trgLang="fr"'),
        (tmx({"en": "A"}), '<tuv xml:lang="fr"'),
        (tmx({"en": "A"}, {"EN-GB": "B", "FR-FR": "b", "de": "c"}), '"FR-FR" creationid'),
    ],
)
def test_a_missing_target_language_comes_from_the_flag(content, expected):
    with pytest.raises(UsageError, match=r"file\d+\.xlf: .*target language.*--to"):
        opened(content)
    assert expected in filled(content, target_language="fr")


def test_a_missing_source_language_is_named():
    with pytest.raises(UsageError, match=r"source language.*--from"):
        opened(tmx({"en": "A", "de": ""}, source="*all*"))


def test_pairs_are_human_translations_whose_codes_match_the_source():
    body = (
        unit('<g id="a">x</g> <x id="b"/>', '<target><x id="b"/> <g id="a">y</g></target>')
        + unit("Raw", f"<target {MT}>Roh</target>")
        + unit("Copy", '<target state="new">Copy</target>')
        + unit("Empty")
        + segmented("A", "B", rest=f"<target>{marks('a', '')}</target>")
    )
    tagged, plain = read_pairs(saved(xliff(body)), Reading())
    assert [code.id for code in tagged.source.codes] == ["1", "1", "3"]
    assert [code.id for code in tagged.reference.codes] == ["3", "1", "1"]
    assert plain == (Segment("A"), Segment("a"), ("en", "de"))


def test_a_memory_can_be_read_in_either_direction():
    path = saved(tmx({"en": "Yes", "de": "Ja"}, {"de": "Nein"}), ".tmx")
    assert read_pairs(path, Reading()) == [(Segment("Yes"), Segment("Ja"), ("en", "de"))]
    assert read_pairs(path, Reading("de", "en")) == [(Segment("Ja"), Segment("Yes"), ("de", "en"))]
