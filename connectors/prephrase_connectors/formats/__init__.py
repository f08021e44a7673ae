"""Translators' files: reading their segments, and writing them back with nothing else changed."""

from pathlib import Path

from prephrase.errors import InputError
from prephrase_connectors.formats import xliff1, xliff2, xml_document
from prephrase_connectors.formats.document import Document, Pair, Reading, Unit
from prephrase_connectors.formats.plain_text import TextDocument
from prephrase_connectors.formats.storage import naming, read_bytes
from prephrase_connectors.formats.xml_document import XmlDocument
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import UnitReader

__all__ = ["SUFFIXES", "Document", "Pair", "Reading", "Unit", "open_document", "read_pairs"]

SUFFIXES = frozenset(
    {".xlf", ".xliff", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf", ".txt"}
)


def open_document(path: Path, reading: Reading) -> Document:
    with naming(path):
        data = read_bytes(path)
        if path.suffix.lower() == ".txt":
            return TextDocument(data, reading)
        return XmlDocument(*_xml(data), reading)


def read_pairs(path: Path, reading: Reading) -> list[Pair]:
    with naming(path):
        return list(xml_document.read_pairs(*_xml(read_bytes(path)), reading))


def _xml(data: bytes) -> tuple[XmlText, UnitReader]:
    text = XmlText(data)
    if text.root.name != "xliff":
        raise InputError("not an XLIFF file")
    is_second = text.root.attributes.get("version", "").startswith("2")
    return text, xliff2.read_units if is_second else xliff1.read_units
