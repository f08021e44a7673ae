"""Glossaries: TBX, and tables as spreadsheets and CAT tools save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.options import Term
from prephrase_connectors.formats.document import tag_of
from prephrase_connectors.formats.language_match import closest
from prephrase_connectors.formats.storage import BOM, decode, marked_codec, naming, read_bytes
from prephrase_connectors.formats.xml_node import XML_LANG, Node
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.language_names import language_names

# A concept's source terms and its approved target terms.
Concept = tuple[list[str], list[str]]

_DELIMITERS = "\t;,"
_LAST_ROW = "\ud800"  # No decoded text holds it.
_HEADER_ROWS = 5
_SAMPLE_CHARACTERS = 20_000
_REJECTED = re.compile(r"deprecated|superseded|not ?recommended|forbidden|obsolete|rejected", re.I)
_STATUS = re.compile(r"status|normativeAuthorization", re.I)
_YES = frozenset({"yes", "y", "true", "1", "x"})
_SOURCE_TITLE = re.compile(r"(?:source|src|original)(?: terms?| text)?|terms?")
_TARGET_TITLE = re.compile(r"(?:target|tgt|trg)(?: terms?| text)?|translations?")
_REMARK_TITLE = re.compile(r"[\W_](?:def|definition|example|note|comment|status|context)s?\W*$")
_KEEP_TITLES = frozenset({"dnt", "do not translate", "untranslatable"})
# "Term [de]", "German (de-DE)", "term: de"
_CODE_IN_TITLE = re.compile(r"(?:(?:terms?|source|target)\W+|[^\W\d]+ ?[(\[])([\w-]+)[)\]]?")
_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z0-9]{2,4})*|[a-z]{3}(?:[-_][a-z0-9]{2,4})+")


class _Header(NamedTuple):
    length: int  # In rows.
    titles: list[str]
    columns: tuple[list[int], list[int]]  # Of sources, and of targets.
    # Among many languages, an empty cell only means that the term has no translation yet.
    is_multilingual: bool


def read_glossary(path: Path, languages: LanguagePair) -> tuple[Term, ...]:
    with naming(path):
        data = read_bytes(path)
        read = _read_tbx if path.suffix.lower() in (".tbx", ".xml") else _read_table
        terms: dict[str, dict[str, None]] = {}
        for sources, targets in read(data, languages):
            for source in sources if targets else ():
                terms.setdefault(source, {}).update(dict.fromkeys(targets))
        if not terms:
            raise InputError(f"the glossary has no terms for {languages}")
        return tuple(Term(source, tuple(targets)) for source, targets in terms.items())


def _read_tbx(data: bytes, languages: LanguagePair) -> Iterator[Concept]:
    text = XmlText(data)
    if text.root.name not in ("martif", "tbx"):
        raise InputError("the XML is not TBX")
    for concept, _ in text.elements(
        "conceptEntry" if b"conceptEntry" in text.data else "termEntry"
    ):
        sections: dict[str, list[Node]] = {}
        for section in concept.children("langSet", "langSec"):
            code = section.attributes.get(XML_LANG) or section.attributes.get("lang", "")
            sections.setdefault(code, []).extend(section.children("tig", "ntig", "termSec"))
        source, target = _choose(tuple(sections), languages)
        if source is None:
            continue
        sources = [_term(group) for group in sections[source]]
        approved = [
            group
            for group in sections.get(target or "", [])
            if not _REJECTED.search(_status(group))
        ]
        approved.sort(key=lambda group: "preferred" not in _status(group))
        targets = [_term(group) for group in approved]
        yield list(filter(None, sources)), list(filter(None, targets))


def _term(group: Node) -> str:
    return next((_tidy(node.text()) for node in group.descendants() if node.name == "term"), "")


def _status(group: Node) -> str:
    return " ".join(
        node.text()
        for node in group.descendants()
        if _STATUS.search(node.attributes.get("type", node.name))
    )


def _read_table(data: bytes, languages: LanguagePair) -> Iterator[Concept]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("this is a workbook; save it as CSV UTF-8")
    rows = _rows(decode(data, marked_codec(data) or "utf-8").removeprefix(BOM))
    length, titles, columns, is_multilingual = _header(rows, languages)
    for row in rows[length:]:
        sources, targets = (
            [term for index in side for cell in row[index : index + 1] for term in _synonyms(cell)]
            for side in columns
        )
        marks = dict(zip(titles, (cell.lower() for cell in row), strict=False))
        if _REJECTED.search(marks.get("status", "")) or marks.get("forbidden") in _YES:
            continue
        is_kept = any(marks.get(title) in _YES for title in _KEEP_TITLES)
        if is_kept or not (targets or is_multilingual):
            yield from (([source], [source]) for source in sources)
        else:
            yield sources, targets


def _header(rows: list[list[str]], languages: LanguagePair) -> _Header:
    """Rows of a single cell may stand above it, as a title does."""
    names = language_names(*languages.primary())
    wide = (index for index, row in enumerate(rows[:_HEADER_ROWS]) if sum(map(bool, row)) > 1)
    for index in (next(wide, 0), 0) if rows else ():
        titles = [" ".join(cell.lower().replace("_", " ").split()) for cell in rows[index]]
        tags = [_language_in(cell.lower(), names) for cell in rows[index]]
        if columns := _columns(titles, tags, languages):
            return _Header(index + 1, titles, columns, len(set(filter(None, tags))) > 2)
    return _Header(0, [], ([0], [1]), False)


def _rows(text: str) -> list[list[str]]:
    # Excel reads a first line that names the delimiter, and OmegaT starts with comments.
    head = re.match(r'"?sep=([\t;,|])"?[\r\n]+|(?:# [^\r\n]*[\r\n]+)*', text)
    assert head is not None
    skipped, text = head[0].count("\n"), text[head.end() :]
    delimiter = head[1] or max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    # A quotation mark that is never closed swallows all later rows, and so this last one too.
    stream = io.StringIO(f"{text}\n{_LAST_ROW}", newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    line = skipped + 1
    try:
        for row in reader:
            if row == [_LAST_ROW]:
                return rows
            if row and row[-1].endswith(_LAST_ROW):
                break
            line = skipped + reader.line_num + 1
            if any(cells := [_tidy(cell) for cell in row]):
                rows.append(cells)
    except csv.Error:
        pass
    raise InputError(f"line {line}: a quotation mark is never closed, or a cell is too long")


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows a delimiter divides. `csv.Sniffer` fails on uneven rows."""
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
    return sum(len(row) > 1 for row in csv.reader(sample, delimiter=delimiter))


def _columns(
    titles: list[str], tags: list[str | None], languages: LanguagePair
) -> tuple[list[int], list[int]] | None:
    """The source and target columns, or None if the first row is not a header."""
    offered = tuple(dict.fromkeys(filter(None, tags)))
    source, target = _choose(offered, languages)
    sources, targets = (
        [index for index, other in enumerate(tags) if tag and other == tag]
        or [index for index, title in enumerate(titles) if role.fullmatch(title)][:1]
        for tag, role in ((source, _SOURCE_TITLE), (target, _TARGET_TITLE))
    )
    if sources and (targets or len(titles) == 1):
        return sources, targets
    is_languages = len(offered) > 1 and (source or target or len(offered) == len(titles))
    if is_languages or (target and len(titles) == 1):
        missing = languages.target if source else languages.source
        raise InputError(f"no column is for {missing}; the header has {', '.join(offered[:10])}")
    return None


def _choose(offered: tuple[str, ...], languages: LanguagePair) -> tuple[str | None, str | None]:
    source = closest(languages.source, offered)
    return source, closest(languages.target, tuple(code for code in offered if code != source))


def _language_in(title: str, names: dict[str, str]) -> str | None:
    """The language that a column's title gives: `de`, `Term [de-DE]`, `German`, `Deutsch`."""
    import langcodes

    if _REMARK_TITLE.search(title):
        return None
    inner = _CODE_IN_TITLE.fullmatch(title)
    named = names.get(re.sub(r"[_(\[].*|\s+terms?$", "", title).strip())
    for code in (title, inner[1] if inner else ""):
        is_code = code != "id" and _CODE.fullmatch(code) and langcodes.tag_is_valid(code)
        if is_code and (code == title or not named or code.startswith(named)):
            return tag_of(code)
    return named or names.get(inner[1] if inner else "")


def _synonyms(cell: str) -> list[str]:
    return [term for part in cell.split("|") if (term := part.strip())]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
