"""What holds for every format."""

import functools
import re
import shutil
import subprocess

import pytest
from formats.building import capitals, fill, opened, saved
from formats.samples import FILES, OWN
from lxml import etree
from shared_data import SHARED
from translate.storage import pypo

from prephrase.segment import Segment
from prephrase_connectors.formats import Reading, open_document, restore

XML_FILES = [file for file in FILES if file.values[0].suffix != ".po"]
STATUS = re.compile(
    rb"""\s(?:\w+:)?(?:state|subState|state-qualifier|trgLang|target-language|conf|origin|percent"""
    rb"""|origin-system|struct-match|text-match|status|lastchangedtimestamp|trans-origin|score"""
    rb"""|gross-score|created-by|modified-by)=("[^"]*"|'[^']*')"""
)
TARGET = re.compile(rb"\s*<((?:\w+:)?target)(?:\s[^>]*)?(?:/>|(?<!/)>.*?</\1>)", re.DOTALL)
VARIANT = re.compile(rb'\s*<tuv [^>]*lang="de.*?</tuv>', re.DOTALL | re.IGNORECASE)
SCHEMAS = {
    "1.2": "xliff-1.2/xliff-core-1.2-transitional.xsd",
    "2.0": "xliff-2.0/xliff_core_2.0.xsd",
    "2.1": "xliff-2.1/xliff_core_2.0.xsd",
    "1.4": "tmx14.dtd",
}
with_retranslation = pytest.mark.parametrize("retranslate", [False, True])


def read(path, retranslate=False):
    return open_document(path, Reading("en", "de", retranslate))


def reworded(source):
    parts = list(source.parts())
    first = next((index for index, part in enumerate(parts) if isinstance(part, str)), 0)
    return Segment.from_parts([*parts[:first], "Well <&> ", *parts[first:]])


def worded(document):
    return [unit for unit in document.units if unit.source.text.strip()]


def parsed(data):
    return etree.fromstring(data, etree.XMLParser(recover=b"xmlns:sdl" not in data))


@functools.cache
def schema(version):
    path = SHARED / "formats/schemas" / SCHEMAS.get(version, "none")
    if not path.exists():
        return None
    return etree.DTD(path) if path.suffix == ".dtd" else etree.XMLSchema(file=str(path))


def assert_stays_valid(before, after):
    old, new = parsed(before), parsed(after)
    rules = schema(old.get("version"))
    if rules is not None and rules.validate(old):
        rules.assertValid(new)


@pytest.mark.parametrize("path", FILES)
def test_with_nothing_to_fill_no_byte_changes(path):
    document = read(path)
    nothing = [None] * len(document.units)
    assert document.filled(nothing, "engine") == document.preedited(nothing) == path.read_bytes()


@with_retranslation
@pytest.mark.parametrize("path", FILES)
def test_a_filled_file_has_nothing_left_to_fill(path, retranslate):
    output = saved(fill(read(path, retranslate)), path.suffix)
    assert read(output).units == []
    if path.suffix != ".po":  # There, filling an empty form makes the whole entry fuzzy.
        assert worded(read(output, True)) == worded(read(path, True))


@with_retranslation
@pytest.mark.parametrize("path", XML_FILES)
def test_only_targets_and_their_status_change(path, retranslate):
    def rest(data):
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            data = data.decode("utf-16").encode()
        return STATUS.sub(b"", TARGET.sub(b"", VARIANT.sub(b"", data)))

    before, after = path.read_bytes(), fill(read(path, retranslate))
    assert rest(after) == rest(before)
    assert_stays_valid(before, after)


@pytest.mark.parametrize("path", [file for file in XML_FILES if file.values[0].suffix != ".tmx"])
def test_an_echo_makes_each_target_equal_its_source(path):
    def content(element):
        tags = [(etree.QName(tag).localname, tag.get("id")) for tag in element.iterfind(".//*")]
        return element.xpath("string()"), tags

    document = read(path, retranslate=True)
    root = parsed(fill(document, lambda source: Segment.from_parts(["§", *source.parts()])))
    written = 0
    for target in root.iter("{*}target"):
        parent = target.getparent()
        sources = {
            mark.get("mid"): mark for mark in parent.iterfind("{*}seg-source//{*}mrk[@mtype='seg']")
        }
        for element in target.findall(".//{*}mrk[@mtype='seg']") if sources else [target]:
            text, tags = content(element)
            if text.startswith("§"):
                source = sources[element.get("mid")] if sources else parent.find("{*}source")
                assert (text[1:], tags) == content(source)
                written += 1
    assert written == len(document.units)


@pytest.mark.parametrize("path", FILES)
def test_restoring_gives_back_every_byte(path):
    document = read(path, retranslate=True)
    edited = document.preedited([reworded(unit.source) for unit in document.units])
    if not document.units:
        assert edited == path.read_bytes()
        return
    edited_path = saved(edited, path.suffix)
    assert all("Well <&> " in unit.source.text for unit in read(edited_path, True).units)
    assert restore(edited_path)[0] == path.read_bytes()
    if path.suffix != ".tmx":
        assert restore(edited_path, original=path)[0] == path.read_bytes()
    if path.suffix != ".po":
        assert_stays_valid(path.read_bytes(), edited)


@pytest.mark.parametrize("name", OWN)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("codec", "declared", "mark"),
    [
        ("utf-8", "UTF-8", "\ufeff"),
        ("utf-16-le", "UTF-16", "\ufeff"),
        ("utf-16-be", "UTF-16", "\ufeff"),
        ("cp1252", "windows-1252", ""),
        ("shift_jis", "Shift_JIS", ""),
    ],
)
def test_encoding_mark_and_line_ends_stay(name, newline, codec, declared, mark):
    def as_saved(text):
        text = re.sub(r'timestamp="[^"]*"', 'timestamp=""', text).replace("É", "E")
        return (mark + text.replace("UTF-8", declared).replace("\n", newline)).encode(codec)

    suffix = f".{name.split('.')[-1]}"
    text = OWN[name].replace("&#233;", "e")
    expected = fill(opened(text, suffix)).decode()
    output = fill(opened(as_saved(text), suffix)).decode(codec)
    assert re.sub(r'timestamp="[^"]*"', 'timestamp=""', output).encode(codec) == as_saved(expected)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@with_retranslation
@pytest.mark.parametrize("path", [file for file in FILES if file.values[0].suffix == ".po"])
def test_gettext_and_the_toolkit_accept_filled_catalogues(path, retranslate, tmp_path):
    def passes(file):
        command = ["msgfmt", "-c", "-o", tmp_path / "out.mo", file]
        return subprocess.run(command, capture_output=True).returncode == 0

    output = saved(fill(read(path, retranslate), capitals), ".po")
    assert passes(output) or not passes(path)
    if passes(path):
        units = pypo.pofile(output.read_bytes()).units
        assert all(unit.target for unit in units if unit.istranslatable())
