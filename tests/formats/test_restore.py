"""Originals come back after another tool has translated and saved the file, or not at all."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from formats.building import SDL, fill, marks, opened, po, saved, segmented, tree, unit, xliff
from formats.samples import OWN
from running import prephrase
from translate.storage import pypo
from translate.storage import xliff as toolkit_xliff

from prephrase.errors import InputError
from prephrase.segment import Segment
from prephrase_connectors.formats import restore

SOURCE = 'Don&apos;t  <g id="1">give up</g> on the old machine.'
ORIGINAL = xliff(unit(SOURCE) + "\n" + unit("It acts up often.", "", 'id="2"'))
NOTE = re.compile(r"<note from=\"prephrase\">.*?</note>")


def preedited(content, suffix=".xlf"):
    document = opened(content, suffix)
    sources = [Segment.from_parts([*unit.source.parts(), " Really"]) for unit in document.units]
    return document.preedited(sources).decode()


def restored(content, suffix=".xlf", original=None):
    return restore(saved(content, suffix), original and saved(original, suffix))[0].decode()


def strings(content, name):
    return [node.xpath("string()") for node in tree(content).iter(f"{{*}}{name}")]


def test_the_note_shows_people_the_original():
    assert strings(preedited(ORIGINAL), "note")[0].startswith("Original source: Don't give up on")


def test_both_forms_of_a_segmented_source_are_edited():
    edited = preedited(xliff(segmented("One.", "Two.")))
    assert strings(edited, "source") == strings(edited, "seg-source") == ["One. Really Two. Really"]


def test_after_the_toolkit_has_translated_and_indented_the_file():
    store = toolkit_xliff.xlifffile.parsestring(preedited(ORIGINAL).encode())
    for entry in store.units:
        entry.target = "Deutsch"
    output = restored(bytes(store))
    assert f"<source>{SOURCE}</source>" in output
    assert strings(output, "target") == ["Deutsch", "Deutsch"]
    assert "note" not in output


@pytest.mark.parametrize("name", [name for name in OWN if not name.endswith(".po")])
def test_after_saving_with_other_prefixes_and_another_encoding(name):
    translated = fill(opened(preedited(OWN[name])))
    resaved = ElementTree.tostring(ElementTree.fromstring(translated), "utf-16")
    output = restore(saved(resaved))[0]

    def sources(data):
        nodes = tree(data).iter("{*}source", "{*}seg-source", "{*}tuv")
        return [
            (node.xpath("string()"), [tag.tag for tag in node.iter()])
            for node in nodes
            if "de" not in node.values()
        ]

    assert sources(output) == sources(OWN[name])
    assert strings(output, "target") == strings(translated, "target")
    assert strings(output, "note") == strings(OWN[name], "note")


def test_after_a_tool_has_wrapped_the_note_and_added_a_comment_to_it():
    edited = re.sub(r"(v1:.{20})", r"\1\n   ", preedited(ORIGINAL))
    output = restored(edited.replace("]</note>", "] Check this</note>", 1))
    assert strings(output, "source") == strings(ORIGINAL, "source")
    assert strings(output, "note") == ["Check this"]


def test_after_a_tool_has_segmented_the_source():
    added = (
        f"<seg-source>{marks('A.', 'B. Really')}</seg-source><target>{marks('a.', 'b.')}</target>"
    )
    edited = preedited(xliff(unit("A. B."))).replace("</source>", f"</source>{added}")
    assert restored(edited) == xliff(unit("A. B.", "<target>a. b.</target>"))
    with pytest.raises(InputError, match="segmented the edited source"):
        restored(edited.replace("</note>", f"</note><sdl:seg-defs {SDL}/>"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: NOTE.sub("", text), "holds no original sources"),
        (lambda text: NOTE.sub("", text, 1), "1 of the notes .* are gone"),
        (lambda text: text.replace("v1:Wz", "v1:Wy"), "line 4: the note .* is damaged"),
        (lambda text: text.replace("v1:", "v2:"), "another version"),
        (lambda text: text.replace("often. Really", "seldom"), "line 5: the source was changed"),
        (lambda text: text.replace('<g id="1"', '<g id="7"'), "line 4: the source was changed"),
    ],
)
def test_refusals(damage, cause):
    with pytest.raises(InputError, match=cause):
        restored(damage(preedited(ORIGINAL)))


def test_the_original_file_stands_in_for_dropped_notes():
    edited = NOTE.sub("", preedited(ORIGINAL))
    assert restored(edited, original=ORIGINAL) == ORIGINAL
    for other in (
        xliff(unit(SOURCE)),
        ORIGINAL.replace('id="2"', 'id="3"'),
        ORIGINAL.replace("often", "3 times"),
        xliff(unit('Quite <g id="1">another</g> text') + unit("As is this one", "", 'id="2"')),
    ):
        with pytest.raises(InputError, match="original file"):
            restored(edited, original=other)


@pytest.mark.parametrize("name", ["version-1.2.xlf", "catalogue.po"])
def test_an_original_is_never_replaced_by_a_second_edit(name):
    suffix = f".{name.split('.')[-1]}"
    with pytest.raises(InputError, match="pre-edited already"):
        preedited(preedited(OWN[name], suffix), suffix)


@pytest.mark.skipif(not shutil.which("msgcat"), reason="gettext is not installed")
def test_after_gettext_has_sorted_and_wrapped_a_catalogue():
    translated = saved(fill(opened(preedited(OWN["catalogue.po"], ".po"), ".po")), ".po")
    resaved = subprocess.check_output(["msgcat", "--sort-output", "--width=30", translated])
    output = restored(resaved, ".po")
    entries = {str(entry.source): entry.target for entry in pypo.pofile(output.encode()).units}
    assert entries["Open it\n"] == "OPEN IT\n REALLY\n"
    assert 'msgid_plural "%d files"' in output and "Original" not in output


def test_edits_never_make_two_entries_of_a_catalogue_equal():
    document = opened(po("".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in "ABC")), ".po")
    edited = document.preedited([Segment("B"), Segment("D"), Segment("D")])
    assert [unit.source.text for unit in opened(edited, ".po").units] == ["A", "D", "C"]


def test_the_command_writes_beside_its_input_and_never_over_it():
    path = saved(preedited(ORIGINAL))
    result = prephrase("restore", path)
    assert (result.returncode, result.stderr[:16]) == (0, "Restored 2 units")
    assert path.with_suffix(".restored.xlf").read_bytes() == ORIGINAL.encode()
    result = prephrase("restore", path, "-o", path)
    assert result.returncode == 2 and "never overwritten" in result.stderr
