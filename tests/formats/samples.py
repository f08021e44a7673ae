"""One file for each format and dialect, each with segments to fill and segments to keep."""

import pytest
from formats.building import (
    MEMOQ,
    PHRASE,
    SDL,
    WORDFAST,
    marks,
    po,
    saved,
    segment,
    segmented,
    tmx,
    unit,
    xliff,
    xliff2,
)
from shared_data import ROOT, SHARED

from prephrase_connectors.formats import SUFFIXES

TAGGED = "Caf&#233; <g id='1'>fish &amp; chips</g><x id='2' /> <ph id='3'>%s</ph>."
STANDARD = "\n  <!-- a comment -->\n  ".join(
    [
        unit(TAGGED, "\n  <note>Keep 'this'</note>"),
        unit("Empty target", "<target />", "id='2'"),
        unit("Done", "<target>Fertig</target>", 'id="3"'),
        unit("Name", "", 'id="4" translate="no"'),
        unit("<![CDATA[<b>Bold</b> & more]]>", "", 'id="5"'),
    ]
)
OWN = {
    "version-1.2.xlf": xliff(STANDARD),
    "version-1.1.xliff": xliff(STANDARD, version="1.1"),
    "version-1.0.xlf": xliff(STANDARD, version="1.0").replace("xmlns=", "ts="),
    "segmented.xlf": xliff(segmented("One <g id='1'>two</g>.", "Three.")),
    **{
        f"version-{version}.xlf": xliff2(
            '<unit id="1"><notes><note>Hi</note></notes>'
            + segment('A <pc id="1">bold</pc> <ph id="2"/>word.')
            + "<ignorable><source> </source></ignorable>"
            + segment("Done.", "<target>Fertig.</target>", ' state="final"')
            + f'</unit>\n<unit id="2">{segment("More.", "<target/>")}</unit>',
            version=version,
        )
        for version in ("2.0", "2.1", "2.2")
    },
    "trados.sdlxliff": xliff(
        segmented(
            "First <g id='1'>one</g>.",
            "Second.",
            rest=f"<target>{marks('', 'Zweiter.')}</target><sdl:seg-defs>"
            '<sdl:seg id="1"/><sdl:seg id="2" conf="Translated"/></sdl:seg-defs>',
        ),
        SDL,
    ),
    "memoq.mqxliff": xliff(
        unit(
            'A <bpt id="1" rid="1">{}</bpt>word<ept id="2" rid="1">{}</ept>',
            "<target></target>",
            'id="1" mq:status="NotStarted"',
        ),
        MEMOQ,
    ),
    "phrase.mxliff": xliff(
        unit("A {1&gt;word&lt;1}", "<target/>", 'id="1" m:confirmed="0" m:trans-origin="null"'),
        PHRASE,
    ),
    "wordfast.txlf": xliff(
        unit("A copy", '<target state="needs-translation">A copy</target>'), WORDFAST
    ),
    "memory.tmx": tmx(
        {"en": 'A <bpt i="1">&lt;b></bpt>word<ept i="1">&lt;/b></ept>'},
        {"en": "Empty", "de": ""},
        {"en": "Done", "de": "Fertig"},
    ),
    "catalogue.po": po(
        '#: a.c:1\n#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\n'
        'msgstr[1] ""\n\n\nmsgctxt "menu"\nmsgid ""\n"Open "\n"it\\n"\nmsgstr ""\n\n'
        'msgid "Done"\nmsgstr "Fertig"\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n'
    ),
}


def real_files():
    """Exports of real tools, where the sample folder is present."""
    paths = sorted((SHARED / "formats").glob("*/**/*"))
    return [
        path
        for path in paths
        if path.suffix in SUFFIXES and "invalid" not in path.parts and path.stem != "msgctxt_notes"
    ]


FILES = [
    *(pytest.param(saved(text, f".{name.split('.')[-1]}"), id=name) for name, text in OWN.items()),
    *(pytest.param(path, id=path.name) for path in [ROOT / "examples/manual.xlf", *real_files()]),
]
