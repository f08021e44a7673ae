"""Connecting each CAT tool: installing what can be installed, and saying what to enter."""

import os
import sys
from importlib.resources import files
from pathlib import Path

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair
from prephrase_connectors.files import write_atomically

_JAR = "prephrase-omegat.jar"
_PROPERTIES = "prephrase.properties"

INSTRUCTIONS = {
    "omegat": """\
The plugin is in {omegat}.
Restart OmegaT, and open the Machine Translation pane. Ctrl+M inserts the translation.""",
    "trados": """\
In Trados Studio, install the OPUS-CAT plugin from the RWS AppStore (not its MT Engine), add it
as a translation provider, and enter:
  Address: localhost
  Port:    {port}
Leave its option to restore tags on.""",
    "memoq": """\
Copy OPUS-CAT's memoQ plugin into memoQ's Addins folder (you do not need its MT Engine), enable
it in your MT settings, and enter:
  Port: {port}
Turn on its option to restore tags.""",
    "wordfast": """\
In Wordfast Pro, under Preferences > Machine Translation, enable Custom MT and enter:
  URL:      {url}/MTRestService/TranslatePost?{query}&srcLangCode={source}&trgLangCode={target}
  JSON key: translation
In Wordfast Classic, add a custom MT with the same key and:
  URL:      {url}/MTRestService/TranslateJson?{query}&srcLangCode={{sl}}&trgLangCode={{tl}}""",
    "weblate": """\
In Weblate, under Administration > Automatic suggestions, install LibreTranslate and enter:
  API URL: {url}/libretranslate/
  API key: {key}""",
    "okapi": """\
In Okapi, choose the Apertium MT connector and enter:
  Server URL: {url}/apy/translate
  API key:    {key}""",
}
# Their plugins send a fixed one.
TOOLS_WITHOUT_TOKEN = ("trados", "memoq")


def instructions(tool: str, port: int, token: str, languages: LanguagePair, omegat: Path) -> str:
    return INSTRUCTIONS[tool].format(
        url=f"http://localhost:{port}",
        port=port,
        key="your HTTP token" if token else "(leave it empty)",
        query=f"tokenCode={'YOUR_HTTP_TOKEN' if token else 0}&input={{ss}}",
        source=languages.source,
        target=languages.target,
        omegat=omegat / "plugins",
    )


def omegat_folder() -> Path:
    """Where OmegaT keeps a user's preferences and plugins."""
    folders = {
        "win32": Path(os.environ.get("APPDATA") or Path.home()) / "OmegaT",
        "darwin": Path.home() / "Library" / "Preferences" / "OmegaT",
    }
    return folders.get(sys.platform, Path.home() / ".omegat")


def install_plugin(omegat: Path, port: int, token: str) -> None:
    jar, content = omegat / "plugins" / _JAR, files(__package__).joinpath(_JAR).read_bytes()
    # Windows locks the jar while OmegaT runs, so it is replaced only if it differs.
    if not jar.exists() or jar.read_bytes() != content:
        write_atomically(jar, content)
    properties = omegat / _PROPERTIES
    properties.touch(mode=0o600)
    write_atomically(properties, f"format=1\nport={port}\ntoken={token}\n".encode())


def has_plugin(omegat: Path) -> bool:
    return (omegat / "plugins" / _JAR).exists()


def remove_plugin(omegat: Path) -> None:
    try:
        (omegat / "plugins" / _JAR).unlink()
    except PermissionError as error:
        advice = "close OmegaT and run this again"
        raise SetupError(f"cannot remove {error.filename}; {advice}") from None
    (omegat / _PROPERTIES).unlink(missing_ok=True)
