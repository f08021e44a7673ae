import argparse
import re
from pathlib import Path

import pytest
from running import prephrase

from prephrase.errors import UsageError
from prephrase_connectors import settings_file
from prephrase_connectors.language_names import typed_language
from prephrase_connectors.settings import Settings, settings_path

ROOT = Path(__file__).parents[2]


def settings(text, encoding="utf-8"):
    settings_path().write_bytes(text.encode(encoding))
    return Settings(argparse.Namespace())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("daily-cap = 1000", "did you mean daily_cap?"),
        ("Engine = 'deepl'", "did you mean engine?"),
        ("[deeple]\nformality = 'formal'", "did you mean deepl?"),
        ("[deepl]\nformality = 'formal'\ndaily_cap = 1000", "above the first [table]"),
        ("[editor]\nkey = 'x'", "PREPHRASE_EDITOR_KEY"),
        ("deepl = 'x'", "must be a table"),
        ("glossary = ['a.csv', 'b.csv']", "a single value"),
        ('to = "de"\nglossary = "C:\\Users\\me\\a.csv"\n', "single quotes"),
        ('glossary = "D:\\terms\\new.csv"', "single quotes"),
        ("engine = deepl", 'engine = "deepl"'),
    ],
)
def test_a_slip_in_the_file_is_named(own_home, text, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        settings(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_windows_saves_it(own_home, encoding):
    found = settings("engine = 'Apertium'\r\nto = 'German'\r\nglossary = '~/é.csv'\r\n", encoding)
    assert found.options().engine == "apertium"
    assert found.get("to", str, "") == "de"
    assert found.get("glossary", Path, None) == Path.home() / "é.csv"


def test_every_key_in_the_source_or_the_manual_is_accepted():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "connectors").rglob("*.py"))
    used = re.findall(r'(?:\bsettings|self|Settings\(flags\))\.get\("(\w+)"', source)
    table = (ROOT / "docs/settings.md").read_text("utf-8").partition("| Key |")[2].split("\n\n")[0]
    cells = [line.split("|")[1] for line in table.splitlines()[2:]]
    documented = set(re.findall(r"`(\w+)`", "".join(cells)))
    assert set(used) <= documented == set(settings_file._KEYS) - {"format"}


@pytest.mark.parametrize("code", ["de", "pt_BR", "ger", "fil", "zh-Hant-TW", "iw", "no", "qaa"])
def test_a_language_code_is_left_alone(code):
    assert typed_language(code) == code


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("jp", "mean ja?"), ("CN", "mean zh?"), ("dk", "mean da?"), ("Germna", "like de")],
)
def test_what_is_no_language_is_refused(typed, advice):
    with pytest.raises(UsageError, match=re.escape(advice)):
        typed_language(typed)


def test_restore_into_a_new_folder(tmp_path):
    example = ROOT / "examples/manual.xlf"
    edited = tmp_path / "a.xlf"
    edited.write_bytes(example.read_bytes().replace(b"Thanks for picking", b"Thanks for choosing"))
    run = prephrase("restore", edited, "--original", example, "-o", f"{tmp_path / 'new'}/")
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "new/a.restored.xlf").read_bytes() == example.read_bytes()
