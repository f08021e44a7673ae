"""A bad file gets one line that names it and the cause, and never a traceback."""

import io
import zipfile

import pytest
from formats.building import fill, opened, po, saved, texts, unit, xliff, xliff2
from formats.samples import OWN
from hypothesis import given, settings
from hypothesis import strategies as st

from prephrase.errors import PrephraseError
from prephrase_connectors.formats import Reading, open_document, read_pairs, restore, storage

LAUGHS = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 11)
)


def with_doctype(declarations, source):
    return xliff(unit(source)).replace("<xliff", f"<!DOCTYPE xliff {declarations}><xliff")


def archive(*names, method=zipfile.ZIP_DEFLATED, content=OWN["memoq.mqxliff"]):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as file:
        for name in names:
            file.writestr(name, content)
    return stream.getvalue()


BAD = [
    (".xlf", "", "line 1: malformed XML"),
    (".xlf", xliff(unit("Secret & text")), "line 4: malformed XML"),
    (".xlf", xliff(unit("Secret"))[:-10], "line 5: malformed XML"),
    (".xlf", xliff(unit("Secret&nbsp;")), "line 4: malformed XML: undefined entity"),
    (".xlf", xliff(unit("Secret é")).encode("cp1252"), "line 4: malformed XML"),
    (".xlf", xliff("").replace("UTF-8", "klingon"), "unknown encoding"),
    (".xlf", "<html/>", "neither XLIFF nor TMX"),
    (".xlf", xliff("<trans-unit/>"), "line 4: a trans-unit has no source"),
    (".xlf", xliff2("<unit><segment/></unit>"), "line 4: a segment has no source"),
    (".xlf", xliff(unit("<g>" * 5000 + "</g>" * 5000)), "line 4: elements nest over 200 deep"),
    (".xlf", with_doctype(f"[{LAUGHS}]", "&e10;"), "amplification"),
    (".xlf", with_doctype('[<!ENTITY e "<g>a</g>">]', "&e;"), "holds markup"),
    (".xlf", with_doctype('SYSTEM "xliff.dtd"', "&name;"), "line 4: the entity name is not"),
    (".po", po('msgid "Secret\nmsgstr ""\n'), "line 8: malformed PO"),
    (".po", po('msgid "Secret"\n'), "line 8: malformed PO"),
    (".po", po('msgid "Secret é"\nmsgstr ""\n').encode("cp1252"), "line 8: not UTF-8"),
    (
        ".po",
        po('msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""', plurals="nplurals=2; plural=n/0;"),
        "Plural-Forms",
    ),
    (".txt", "One\nSecret é".encode("cp1252"), "line 2: not UTF-8"),
    (".txt", "Secret".encode("utf-16-le"), "not UTF-8"),
    (".mqxlz", "Secret", "not a zip archive"),
    (".mqxlz", archive("skeleton.xml"), "must hold one .mqxliff"),
    (".mqxlz", archive("a.mqxliff", method=zipfile.ZIP_BZIP2), "compressed in a way"),
    (".mqxlz", archive(*map(str, range(1001)), content=""), "more than 1,000 files"),
    (".docx", "Secret", "not a bilingual file"),
    (".sdlppx", "Secret", "a package"),
    (".png", "Secret", "unknown file type"),
]


@pytest.mark.parametrize(("suffix", "content", "cause"), BAD, ids=[cause for *_, cause in BAD])
def test_the_error_names_the_file_and_the_cause(suffix, content, cause):
    path = saved(content, suffix)
    with pytest.raises(PrephraseError) as caught:
        open_document(path, Reading("en", "de"))
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and cause in message
    assert "\n" not in message and "Secret" not in message


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PrephraseError, match=r"absent\.xlf: cannot be read"):
        open_document(tmp_path / "absent.xlf", Reading())


def test_external_entities_are_never_loaded():
    other = saved("Private", ".txt")
    with pytest.raises(PrephraseError, match="line 4: external entities are never loaded"):
        opened(with_doctype(f'[<!ENTITY e SYSTEM "{other.as_uri()}">]', "&e;"))


def test_a_file_may_define_names():
    assert texts(with_doctype('[<!ENTITY name "Brewline">]', "My &name;")) == ["My Brewline"]


@pytest.mark.parametrize(
    "content",
    [
        xliff(unit("Café")).replace("UTF-8", "utf-16").encode(),
        xliff(unit("Café")).replace("UTF-8", "utf-16").encode("utf-8-sig"),
        xliff(unit("Café")).replace("UTF-8", "utf-16").encode("utf-16-le"),
        xliff(unit("Café")).encode("utf-16"),
    ],
)
def test_a_declaration_that_a_windows_program_left_wrong(content):
    assert texts(content) == ["Café"]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [(".txt", "a" * 2000), (".mqxlz", archive("a.mqxliff", content="a" * 2000))],
    ids=["file", "archive"],
)
def test_size_is_limited_also_inside_an_archive(suffix, content, monkeypatch):
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 1000)
    with pytest.raises(PrephraseError, match="larger than the limit"):
        opened(content, suffix)


FUZZED = [(f".{name.split('.')[-1]}", text.encode()) for name, text in OWN.items()]


@settings(max_examples=400)
@given(
    st.sampled_from([*FUZZED, (".mqxlz", archive("a.mqxliff"))]), st.randoms(use_true_random=True)
)
def test_a_damaged_file_is_read_or_refused(sample, chance):
    suffix, data = sample
    start, other = chance.randrange(len(data)), chance.randrange(len(data))
    data = (
        data[:start]
        + data[other : other + chance.randrange(9)]
        + data[start + chance.randrange(9) :]
    )
    path = saved(data, suffix)
    for read in (read_pairs, lambda path, _: restore(path)):
        try:
            read(path, Reading("en", "de"))
        except PrephraseError as error:
            assert str(error).startswith(str(path))
    try:
        document = open_document(path, Reading("en", "de"))
    except PrephraseError:
        return
    assert opened(fill(document), suffix, source_language="en", target_language="de").units == []
