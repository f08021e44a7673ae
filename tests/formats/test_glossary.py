import pytest
from formats.building import saved
from hypothesis import given
from hypothesis import strategies as st
from shared_data import ROOT

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.options import Term
from prephrase_connectors.glossary import read_glossary

LANGUAGES = LanguagePair("en-US", "de-DE")
TERMS = (Term("steam wand", ("Dampfdüse",)), Term("tank", ("Tank",)))


def read(content, suffix=".csv"):
    return read_glossary(saved(content, suffix), LANGUAGES)


@pytest.mark.parametrize(
    "content",
    [
        "steam wand,Dampfdüse\ntank,Tank",
        "\ufeffen;de\r\nsteam wand;Dampfdüse\r\n;\r\ntank;Tank\r\n",
        "EN-GB\tDE_de\r\nsteam wand\tDampfdüse\r\ntank\tTank\r\n".encode("utf-16"),
        'sep=;\n"Source";"Target"\n" steam\xa0wand ";"Dampfdu\u0308se"\ntank;Tank\n',
        "Deutsch;Englisch;Notiz\rDampfdüse;steam wand;a, b, c\rTank;tank;d, e\r",
        "ID,Note,German (de-DE),English (United States)\n1,,Dampfdüse,steam wand\n2,,Tank,tank",
        "Term [fr],Term [en],Term [de]\nbuse,steam wand,Dampfdüse\n,tank,Tank\nbac,tray,",
        "Entry_ID,English_Def,English,German_Def,German\n1,a,steam wand,b,Dampfdüse\n2,,tank,,Tank",
        'en,Note,de\nsteam wand,"Hot,\nsharp",Dampfdüse\ntank,,Tank',
        "# Glossary in tab-separated format\nsteam wand\tDampfdüse\thot, sharp\ntank\tTank\n",
        "Brewline terms;\n;\nApproved in May;\nde;en\nDampfdüse;steam wand\nTank;tank",
        "Terms\nID,English,German\n1,steam wand,Dampfdüse\n2,tank,Tank",
        "Term, Translation, Status\nsteam wand, Dampfdüse\ntank, Bottich, forbidden\ntank, Tank",
    ],
)
def test_tables_as_people_save_them(content):
    assert read(content) == TERMS


def test_synonyms_are_gathered():
    content = 'en,de,de\ntank,Tank|Behälter,"Kessel, groß"\ntank,Speicher\ntank,Tank'
    assert read(content) == (Term("tank", ("Tank", "Behälter", "Kessel, groß", "Speicher")),)


@pytest.mark.parametrize(
    "content",
    ["Brewline\n", "en,de\nBrewline,\n", "en,de,fr,DNT\nBrewline,,,yes", "Term\nBrewline"],
)
def test_a_name_without_a_translation_is_not_translated(content):
    assert read(content) == (Term("Brewline", ("Brewline",)),)


def test_short_words_in_the_first_row_are_not_a_header():
    assert read("no,nein\nit,es") == (Term("no", ("nein",)), Term("it", ("es",)))
    assert read("Brewline\nno,nein") == (Term("Brewline", ("Brewline",)), Term("no", ("nein",)))


@pytest.mark.parametrize(
    ("root", "entry", "language", "group"),
    [("martif", "termEntry", "langSet", "tig"), ("tbx", "conceptEntry", "langSec", "termSec")],
)
def test_tbx_gives_the_preferred_term_first_and_no_rejected_one(root, entry, language, group):
    def section(code, *terms):
        groups = "".join(
            f'<{group}><term>{term}</term><termNote type="administrativeStatus">{status}'
            f"</termNote></{group}>"
            for term, status in terms
        )
        return f'<{language} xml:lang="{code}">{groups}</{language}>'

    german = [("Kessel", "admittedTerm"), ("Bottich", "deprecatedTerm"), ("Tank", "preferredTerm")]
    content = (
        f'<!DOCTYPE {root} SYSTEM "TBXcoreStructV02.dtd"><{root}'
        ' xmlns="urn:iso:std:iso:30042:ed-2">'
        f"<text><body><{entry}>{section('DE', *german)}{section('en', ('tank', ''))}</{entry}>"
        f"<{entry}>{section('en', ('tray', ''))}{section('fr', ('bac', ''))}</{entry}>"
        f"</body></text></{root}>"
    )
    assert read(content.encode("utf-16"), ".tbx") == (Term("tank", ("Tank", "Kessel")),)


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ("", ".csv", "no terms for en-US to de-DE"),
        ("en,fr\ntank,bac", ".csv", "no column is for de-DE; the header has en, fr"),
        ("German\nWassertank", ".csv", "no column is for en-US; the header has de"),
        ("French;Spanish\nbac;cubo", ".csv", "no column is for en-US"),
        ("tank;Tank\nwand;Düse".encode("cp1252"), ".csv", "line 2: not UTF-8"),
        ('tank,"Tank\nwand,Düse\n', ".csv", "line 1: a quotation mark is never closed"),
        (b"PK\x03\x04", ".xlsx", "save it as CSV UTF-8"),
        ("<martif>\n<text>", ".tbx", "line 2: malformed XML"),
        ("<tmx/>", ".tbx", "not TBX"),
    ],
)
def test_refusals(content, suffix, cause):
    with pytest.raises(InputError, match=rf"file\d+\{suffix}: .*{cause}"):
        read(content, suffix)


@given(st.lists(st.sampled_from([*'",;\t\r\n|# ', "en", "de", "sep=", "Term", "x-", "[", "ü"])))
def test_any_table_is_read_or_refused(pieces):
    try:
        terms = read("".join(pieces))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(term.source and term.targets and all(term.targets) for term in terms)


def test_the_example_glossary_fits_the_example_manual():
    manual = (ROOT / "examples/manual.xlf").read_text(encoding="utf-8")
    terms = read_glossary(ROOT / "examples/glossary.csv", LANGUAGES)
    assert len(terms) == 8
    assert all(term.source in manual for term in terms)
