"""Translators' files: reading their segments, and writing them back with nothing else changed."""

from pathlib import Path

from prephrase.errors import InputError, UsageError
from prephrase_connectors.formats import tmx, xliff1, xliff2, xml_document, xml_originals
from prephrase_connectors.formats.document import Document, Pair, Reading, Unit
from prephrase_connectors.formats.mqxlz import Archive, ArchivedDocument
from prephrase_connectors.formats.plain_text import TextDocument
from prephrase_connectors.formats.storage import naming, read_bytes
from prephrase_connectors.formats.xml_document import XmlDocument
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import UnitReader

__all__ = [
    "SUFFIXES",
    "Document",
    "Pair",
    "Reading",
    "Unit",
    "open_document",
    "read_pairs",
    "restore",
]

_XML = frozenset({".xlf", ".xliff", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf", ".tmx"})
_PO = frozenset({".po", ".pot"})
SUFFIXES = _XML | _PO | {".mqxlz", ".txt"}
_PACKAGES = frozenset({".sdlppx", ".sdlrpx", ".wsxz", ".glp", ".mqout", ".zip"})
_DOCUMENTS = frozenset(
    {".docx", ".doc", ".xlsx", ".pptx", ".odt", ".pdf", ".idml", ".html", ".htm"}
)


def open_document(path: Path, reading: Reading) -> Document:
    with naming(path):
        suffix, data = _load(path)
        if suffix == ".txt":
            return TextDocument(data, reading)
        if suffix in _PO:
            from prephrase_connectors.formats.po import PoDocument  # The toolkit loads slowly.

            return PoDocument(data, reading)
        if suffix == ".mqxlz":
            archive = Archive(data)
            return ArchivedDocument(archive, XmlDocument(*_xml(archive.document), reading))
        return XmlDocument(*_xml(data), reading)


def read_pairs(path: Path, reading: Reading) -> list[Pair]:
    """The translated segments of a bilingual file, except those marked as fuzzy or raw MT."""
    with naming(path):
        if path.suffix.lower() in _PO:
            from prephrase_connectors.formats.po import PoDocument

            return list(PoDocument(read_bytes(path), reading).pairs())
        text, read_units, _ = _unpacked(path)
        return list(xml_document.read_pairs(text, read_units, reading))


def restore(path: Path, original: Path | None = None) -> tuple[bytes, int]:
    """A pre-edited file with its original sources, and how many units got theirs back.

    They come from the file's own notes, or else from the `original` file.
    """
    if path.suffix.lower() in _PO:
        from prephrase_connectors.formats import po_originals
        from prephrase_connectors.formats.po_text import PoText

        with naming(original or path):
            old_catalogue = PoText(read_bytes(original)) if original else None
        with naming(path):
            return po_originals.restored(PoText(read_bytes(path)), old_catalogue)
    with naming(original or path):
        old = _unpacked(original)[0] if original else None
    with naming(path):
        text, read_units, archive = _unpacked(path)
        data, count = xml_originals.restored(text, read_units, old)
        return archive.with_document(data) if archive else data, count


def _load(path: Path) -> tuple[str, bytes]:
    suffix = path.suffix.lower()
    if suffix in _PACKAGES:
        raise UsageError("a package; open it in your CAT tool, and name its bilingual files")
    if suffix in _DOCUMENTS:
        raise UsageError("not a bilingual file; import it in your CAT tool, and name its XLIFF")
    # Most .xml files in a folder are something else, so only one that is named is tried.
    if suffix not in SUFFIXES and suffix != ".xml":
        raise UsageError(f"unknown file type; use one of {' '.join(sorted(SUFFIXES))}")
    return suffix, read_bytes(path)


def _unpacked(path: Path) -> tuple[XmlText, UnitReader, Archive | None]:
    suffix, data = _load(path)
    if suffix == ".txt":
        raise InputError("a text file holds one language, not sources beside their translations")
    archive = Archive(data) if suffix == ".mqxlz" else None
    return *_xml(archive.document if archive else data), archive


def _xml(data: bytes) -> tuple[XmlText, UnitReader]:
    """The content decides, as suffixes are often changed to get a file into another tool."""
    text = XmlText(data)
    if text.root.name == "tmx":
        return text, tmx.read_units
    if text.root.name != "xliff":
        raise InputError("the XML is neither XLIFF nor TMX")
    is_second = text.root.attributes.get("version", "").startswith("2")
    return text, xliff2.read_units if is_second else xliff1.read_units
