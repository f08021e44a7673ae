"""What the engine is shown."""

import pytest

from prephrase.codes import take_apart
from prephrase.segment import Code, CodeKind, Segment


def shown(text):
    return [piece.text for piece in take_apart(Segment(text)).pieces]


@pytest.mark.parametrize(
    "placeholder",
    [
        *("%s", "%1$s", "%(name)s", "%@", "%1$@", "%-10s", "%1", "%L2", "%#@files@", "%name%"),
        *("{name}", "{0}", "{}", "{0:N2}", "{user.name!r}", "{0,date,long}", "{ $user }"),
        *("{{x}}", "{{ user.name | upper }}", "${x}", "%{x}", "$name", "$NAME$", "$(PRODUCT)"),
        *("[X12X]", '<x id="12"></x>', '<img src="a.png">', "<filename>", "&brandName;", "&copy;"),
        *("https://example.com/a_(b)?c=1&amp;d=%20e", "www.example.com/x", "a.b+c@example.co.uk"),
        *("`git pull`", "<code>a b</code>", r"C:\new\table.txt", "%Y-%m-%d", "{a}{b}"),
    ],
)
def test_a_placeholder_is_hidden_and_comes_back(placeholder, translate):
    text = f"Open {placeholder}, please."
    assert shown(text) == ["Open X1, please."]
    assert (
        translate(text, lambda _: "Bitte X1 öffnen.", None).text == f"Bitte {placeholder} öffnen."
    )


@pytest.mark.parametrize(
    "prose",
    [
        "50% of users",
        "20%off and 100% done",
        "a < b and c > d",
        "if a <b and c> d",
        "{see note}",
        "Value <not set>",
        "R&D at AT&T; fish & chips",
        "It costs $5 or US$10.",
        "2 ** 3 is 8*",
        "Meet @ noon [sic] (really)",
        r"folder\name\other",
    ],
)
def test_prose_is_left_alone(prose):
    assert shown(prose) == [prose]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("  <b><i> Whole sentence. </i></b><br/>\n", ["Whole sentence."]),
        ("{1>Click<1} {b>here<b}", ["Click here"]),
        ("<b0>Click</b0> here<br1/>now", ["Click here now"]),
        ("<0>Click</0> the [link](https://a.b) **now** please", ["Click the link now please"]),
        ('<a href="%s" title="a > b">Go</a> on', ["Go on"]),
        ("<ul><li>One</li><li>Two</li></ul>", ["One", "Two"]),
        ("<style>p { color: red }</style>Hello<!-- note -->", ["Hello"]),
        ("Name\tSize\nDone.\\nNext", ["Name", "Size", "Done.", "Next"]),
        (
            "A sentence that is wrapped\n  over two lines.",
            ["A sentence that is wrapped over two lines."],
        ),
        ("Don&#39;t use caf&eacute;s &amp; bars", ["Don't use cafés & bars"]),
        ("The law<sup>1</sup> on m<sup>3</sup>", ["The law 1 on m3"]),
        ("%d files, {count} more, %s items, %dMB", ["25 files, 36 more, 47 items, 58 MB"]),
        ("X1 has 25 %s and %d", ["X1 has 25 X2 and 36"]),
        ("{0} No apples|]1,Inf[ %count% apples", ["No apples", "25 apples"]),
        (
            "You have {n, plural, offset:1 =0 {no file} other {# files of {user}}} left.",
            ["You have X1 left.", "no file", "25 files of X1"],
        ),
        (
            "{g, select, f {{n, plural, other {Her # cats}}} other {No. #}}",
            ["Her 25 cats", "No. #"],
        ),
        ("Cannot open %s: <b>%s</b>", ["Cannot open X1: X2"]),
        ("Cannot open %s: %s\n", ["Cannot open X1:"]),
        ("E&xit now", ["Exit now"]),
        ("<b>%s</b>: 12", []),
        ("", []),
    ],
)
def test_pieces(text, pieces, translate):
    assert shown(text) == pieces
    assert translate(text, str, None) == Segment(text)


def test_icu_syntax_is_never_translated(translate):
    text = "Got {count, plural, one {a <b>file</b>} other {# files}}!"
    expected = "GOT {count, plural, one {A <b>FILE</b>} other {# FILES}}!"
    assert translate(text, str.upper).text == expected


def test_icu_with_a_files_own_codes(translate):
    code = Code(CodeKind.PLACEHOLDER, "INTERPOLATION")
    source = Segment.from_parts(["{VAR_PLURAL, plural, other {", code, " minutes ago}}"])
    expected = Segment.from_parts(["{VAR_PLURAL, plural, other {vor ", code, " Minuten}}"])
    assert translate(source, lambda _: "vor 25 Minuten", None) == expected


def test_a_code_that_is_spaced_like_a_word_is_shown_as_one(translate):
    icon = Code(CodeKind.STANDALONE, "icon")
    source = Segment.from_parts(["Tap ", icon, " to start."])
    expected = Segment.from_parts(["Zum Starten auf ", icon, " tippen."])
    assert translate(source, lambda _: "Zum Starten auf X1 tippen.", None) == expected


def test_long_text_with_codes_is_cut_between_sentences():
    pieces = shown("Click <b>this</b> button now. " * 200)
    assert len(pieces) > 1
    assert all(piece.startswith("Click") and piece.endswith("now.") for piece in pieces)
