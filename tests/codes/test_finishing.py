"""What comes back from engines that behave and engines that do not."""

import asyncio

import pytest

from prephrase.codes import take_apart
from prephrase.options import Options
from prephrase.segment import Code, CodeKind, Segment

OPEN, CLOSE = Code(CodeKind.OPEN, "1"), Code(CodeKind.CLOSE, "1")


def only_piece(text):
    (piece,) = take_apart(Segment(text)).pieces
    return piece


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("<b>Save it.</b> ", "Speichern.", "<b>Speichern.</b> "),
        ("<b>Save it</b>.", "Bitte speichern.", "<b>Bitte speichern</b>."),
        ("Click <b>OK</b> now", "Jetzt OK klicken", "Jetzt <b>OK</b> klicken"),
        ("Click <b>OK</b> now", "[OK] をクリック", "<b>[OK]</b> をクリック"),
        ("Hello <b>%s</b>!", "X1, hallo!", "<b>%s</b>, hallo!"),
        ("Use 5 m<sup>3</sup> of it", "5 m3 davon nehmen", "5 m<sup>3</sup> davon nehmen"),
        ("Only %dMB left", "Noch 25 MB", "Noch %dMB"),
        ("Fish &amp; chips", "Fisch & Pommes", "Fisch &amp; Pommes"),
        ("The {name} file", "Le fichier d'X1", "Le fichier d’{name}"),
        ("Save &As...", "Speichern als...", "Speichern &als..."),
        ("E&xit %s", "X1 beenden", "%s &beenden"),
        ("_Open…", "開く…", "開く(_O)…"),
        ("Ten percent of %s", "10 % de X1", "10 %% de %s"),
        ("From {a} to {b}", "Nach X2 von X1", "Nach {b} von {a}"),
        (
            "This line is wrapped in\nthe middle of it",
            "Diese Zeile ist in der Mitte umbrochen",
            "Diese Zeile ist in der\nMitte umbrochen",
        ),
        *(
            ("Hello {city}, hi", f"Hola {mangled}, hi", "Hola {city}, hi")
            for mangled in ("x1", "X 1", "Х1", "Ｘ１", "X7", "X1 X1")
        ),
        ("From {a} to {b}", "Von X1 nach X1", "Von {a} nach {b}"),
        ("Page %d", "صفحة ٢٥", "صفحة %d"),
    ],
)
def test_without_the_aligner(source, output, expected, translate):
    assert translate(source, lambda _: output, None).text == expected


def test_a_lost_placeholder_goes_back_between_its_neighbours(translate):
    source = "Copy alpha %1$s beta today"
    assert translate(source, lambda _: "today alpha beta copy").text == "today alpha %1$s beta copy"
    assert not only_piece(source).intact("today alpha beta copy")
    assert "lost" in only_piece(source).notes("today alpha beta copy")[0]


def test_placeholders_filled_by_position_keep_their_order(translate):
    piece = only_piece("%s has %d files")
    assert piece.protected == ("X1", "25")
    assert piece.intact("X1 hat 25 Dateien")
    assert not piece.intact("25 Dateien hat X1")
    assert translate("%s has %d files", lambda _: "25 Dateien hat X1").text == "%s Dateien hat %d"


def test_two_pairs_share_one_word(translate):
    assert translate("<b>User</b> <i>name</i>", lambda _: "Login").text == "<b>Lo</b><i>gin</i>"


@pytest.mark.parametrize(
    ("source", "parts", "expected"),
    [
        ("A <b>red</b> car", ["Un ", OPEN, "auto", CLOSE, " rojo"], "Un <b>auto</b> rojo"),
        ("Click <b>here</b> now", ["Jetzt", OPEN, "hier", CLOSE, "hin"], "Jetzt <b>hier</b> hin"),
        ("Click <b>here</b> now", ["Jetzt", OPEN, " hier ", CLOSE, "hin"], "Jetzt <b>hier</b> hin"),
        ("Use 5 m<sup>3</sup> now", ["Nimm 5 ", OPEN, "m3", CLOSE], "Nimm 5 m<sup>3</sup>"),
        ('Say "<b>Hi</b>" now', ["Sag ", OPEN, "„Hi", CLOSE, "“"], "Sag „<b>Hi</b>“"),
        ("Click <b>OK</b> now", ["Auf ", OPEN, CLOSE, "OK hin"], "Auf <b>OK</b> hin"),
        ("Click <b>OK</b> now", [OPEN, "Auf", CLOSE, " ", OPEN, "OK", CLOSE], "Auf <b>OK</b>"),
        ("Click <b>OK</b> now", [CLOSE, "Auf OK", OPEN], "Auf <b>OK</b>"),
    ],
)
def test_an_engines_own_tags_are_kept_if_sound(source, parts, expected, translate):
    assert translate(source, lambda _: Segment.from_parts(parts), None).text == expected


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("Press the big red button for X1.", "Press the <b>big red</b> button for %s."),
        ("Hit the large crimson button for X1.", "Hit the <b>large crimson</b> button for %s."),
        ("Hit the very big red knob for X1.", "Hit the very <b>big red</b> knob for %s."),
        ("For X1, hit the big red button.", "For %s, hit the <b>big red</b> button."),
        ("Hit the big scarlet button for X1.", "Hit the <b>big scarlet</b> button for %s."),
    ],
)
def test_codes_follow_an_edit(version, expected):
    piece = only_piece("Hit the <b>big red</b> button for %s.")
    assert piece.as_source(version).text == expected
    assert [code.kind for code in piece.with_codes(version).codes] == [OPEN.kind, CLOSE.kind]


def test_with_the_real_aligner(translate):
    from prephrase_models.registry import Models

    aligner = Models().aligner(Options())

    async def align(pair):
        return await asyncio.to_thread(lambda: aligner.align([pair])[0])

    for source, output, expected in [
        (
            "Open the <b>red</b> door with the <i>old key</i>.",
            "Abre la puerta roja con la llave vieja.",
            "Abre la puerta <b>roja</b> con la <i>llave vieja</i>.",
        ),
        (
            "To keep the file, click <b>Save</b>.",
            "ファイルを残すには、[保存] をクリックします。",
            "ファイルを残すには、<b>[保存]</b> をクリックします。",
        ),
    ]:
        assert translate(source, lambda _, output=output: output, align).text == expected
