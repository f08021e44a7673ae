"""Small files, and engines simple enough to predict."""

import itertools
import tempfile
from pathlib import Path

from lxml import etree

from prephrase.segment import Segment
from prephrase_connectors.formats import Reading, open_document

SDL = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
MEMOQ = 'xmlns:mq="MQXliff"'
PHRASE = 'xmlns:m="http://www.memsource.com/mxlf/2.0"'
WORDFAST = 'xmlns:gs4tr="http://www.gs4tr.org/schema/xliff-ext"'
MT = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
EN_DE = 'source-language="en" target-language="de"'
PO_HEADER = (
    'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"X-Source-Language: en\\n"\n'
    '"Content-Type: text/plain; charset={charset}\\n"\n"Plural-Forms: {plurals}\\n"\n\n'
)

_folder = tempfile.TemporaryDirectory()
_numbers = itertools.count()


def xliff(body, root="", languages=EN_DE, version="1.2"):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="{version}" '
        f'xmlns="urn:oasis:names:tc:xliff:document:{version}" {root}>\n'
        f'<file original="a" datatype="html" {languages}><body>\n{body}\n</body></file></xliff>\n'
    )


def unit(source, rest="", attributes='id="1"'):
    return f"<trans-unit {attributes}><source>{source}</source>{rest}</trans-unit>"


def marks(*texts, gap=" "):
    return gap.join(
        f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in enumerate(texts, 1)
    )


def segmented(*texts, rest=""):
    return unit(" ".join(texts), f"<seg-source>{marks(*texts)}</seg-source>{rest}")


def xliff2(body, languages='srcLang="en" trgLang="de"', version="2.0"):
    namespace = "2.2" if version == "2.2" else "2.0"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="{version}" {languages} '
        f'xmlns="urn:oasis:names:tc:xliff:document:{namespace}">\n'
        f'<file id="f">\n{body}\n</file></xliff>\n'
    )


def segment(source, rest="", attributes=""):
    return f"<segment{attributes}><source>{source}</source>{rest}</segment>"


def tmx(*units, source="en"):
    body = "\n".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in tu.items())
        + "</tu>"
        for tu in units
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
        '<tmx version="1.4"><header creationtool="a" creationtoolversion="1" segtype="sentence" '
        f'o-tmf="a" adminlang="en" srclang="{source}" datatype="html"/>\n'
        f"<body>\n{body}\n</body></tmx>\n"
    )


def po(body, language="de", plurals="nplurals=2; plural=n != 1;", charset="UTF-8"):
    return PO_HEADER.format(language=language, plurals=plurals, charset=charset) + body


def saved(content, suffix=".xlf"):
    path = Path(_folder.name, f"file{next(_numbers)}{suffix}")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def opened(content, suffix=".xlf", **reading):
    return open_document(saved(content, suffix), Reading(**reading))


def capitals(source):
    return Segment.from_parts(
        part.upper() if isinstance(part, str) else part for part in source.parts()
    )


def fill(document, engine=capitals):
    return document.filled([engine(unit.source) for unit in document.units], "engine")


def filled(content, suffix=".xlf", engine=capitals, **reading):
    return fill(opened(content, suffix, **reading), engine).decode()


def texts(content, suffix=".xlf", **reading):
    return [unit.source.text for unit in opened(content, suffix, **reading).units]


def tree(data):
    """Parse with lxml, a reader independent of the one under test."""
    return etree.fromstring(data if isinstance(data, bytes) else data.encode())
