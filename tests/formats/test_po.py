import shutil
import subprocess

import pytest
from formats.building import fill, filled, opened, po, saved, texts
from hypothesis import given
from hypothesis import strategies as st
from translate.storage import pypo

from prephrase.segment import Segment
from prephrase_connectors.formats import Reading, read_pairs

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
ENTRY = 'msgid "Text"\nmsgstr ""\n'
PLURAL = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
TEMPLATE = (
    '#, fuzzy\nmsgid ""\nmsgstr ""\n"Language: \\n"\n'
    '"Content-Type: text/plain; charset=CHARSET\\n"\n'
    '"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
)


def check(text):
    """Check the entries as a reviewer would accept them, since gettext skips fuzzy ones."""
    for version in (text, text.replace("#, fuzzy\n", "").replace(" fuzzy,", "")):
        path = saved(version, ".po")
        command = ["msgfmt", "-c", "-o", path.with_suffix(".mo"), path]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


@needs_gettext
@pytest.mark.parametrize("header", [TEMPLATE, ""])
@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["One file", "%d files"]),
        ("ja", ["%d files"]),
        ("pt-BR", ["%d files", "%d files"]),
        ("ru", ["%d files"] * 3),
        ("ar", ["%d files", "One file", *["%d files"] * 4]),
    ],
)
def test_a_template_gets_the_plural_forms_of_its_language(header, language, forms):
    languages = {"source_language": "en", "target_language": language}
    output = filled(header + PLURAL, ".pot", lambda source: source, **languages)
    check(output)
    assert pypo.pofile(output.encode()).units[1].target.strings == forms
    assert f'"Language: {language.replace("-", "_")}\\n"' in output


@needs_gettext
def test_an_engine_cannot_add_a_directive_or_lose_a_line_break():
    entry = '#, c-format\nmsgid "\\nTen percent done\\n"\nmsgstr ""\n'
    output = filled(po(entry), ".po", lambda _: Segment('10 % "fertig"\\\0'))
    check(output)
    assert pypo.pofile(output.encode()).units[1].target == '\n10 %% "fertig"\\\n'


def test_only_the_translation_and_its_flag_change():
    entry = '# Mine\n#: a.c:1\n{}#| msgid "Old"\nmsgctxt "c"\nmsgid   "Te" \n"xt"\nmsgstr "{}"'
    assert filled(po(entry.format("", "")), ".po") == po(entry.format("#, fuzzy\n", "TEXT"))


def test_only_fuzzy_translations_are_replaced_and_only_on_request():
    content = po('#, fuzzy\nmsgid "A"\nmsgstr "a"\n\nmsgid "B"\nmsgstr "b"\n')
    assert texts(content, ".po") == []
    assert texts(content, ".po", retranslate=True) == ["A"]
    assert read_pairs(saved(content, ".po"), Reading()) == [
        (Segment("B"), Segment("b"), ("en", "de"))
    ]


def test_a_translated_plural_form_stays():
    output = filled(po(PLURAL.replace('[0] ""', '[0] "Eine" \n" Datei"')), ".po")
    assert output.endswith('msgstr[0] "Eine" \n" Datei"\nmsgstr[1] "%D FILES"\n')


def test_a_charset_gives_way_only_to_text_that_it_cannot_hold():
    document = opened(po(f"# café\n{ENTRY}", charset="ISO-8859-1").encode("latin-1"), ".po")
    assert b'msgstr "\xe4"' in fill(document, lambda _: Segment("ä"))
    output = fill(document, lambda _: Segment("„ä“")).decode()
    assert output == po('# café\n#, fuzzy\nmsgid "Text"\nmsgstr "„ä“"\n')


def test_escapes_are_read_as_gettext_reads_them():
    entry = 'msgid "\\033[1m\\303\\251\\a \\\\033 \\t\\""\nmsgstr ""\n'
    assert texts(po(entry), ".po") == ['\x1b[1mé\a \\033 \t"']


@pytest.mark.parametrize(
    ("locale", "tag"), [("pt_BR", "pt-BR"), ("sr_RS.UTF-8@latin", "sr-Latn-RS")]
)
def test_locale_names(locale, tag):
    assert opened(po(ENTRY, locale), ".po").units[0].languages.target == tag


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x04"), max_size=200))
def test_any_translation_is_read_back(text):
    output = filled(po(ENTRY), ".po", lambda _: Segment(f"<{text}>"))
    (pair,) = read_pairs(saved(output.replace("#, fuzzy\n", "", 1), ".po"), Reading())
    assert pair.reference.text == f"<{text}>"
