"""Rebuild the plugin jar that ships in the package. Needs a JDK and OmegaT 3.6's OmegaT.jar."""

import argparse
import hashlib
import subprocess
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
SOURCES = sorted((HERE / "src").rglob("*.java"))
SHIPPED = HERE.parent / "prephrase_connectors" / "setup" / "prephrase-omegat.jar"
DEBIAN_OMEGAT = Path("/usr/share/omegat/OmegaT.jar")


def source_digest() -> str:
    text = "".join(path.read_text("utf-8") for path in SOURCES)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def compiler() -> str:
    """Such as `javac 17`. One release of the compiler always gives the same bytes."""
    return subprocess.check_output(["javac", "-version"], text=True).strip().split(".")[0]


def build(omegat: Path, jar: Path) -> None:
    manifest = {
        "Manifest-Version": "1.0",
        "OmegaT-Plugins": "org.prephrase.omegat.Prephrase",
        "Plugin-Name": "Prephrase",
        "Plugin-Category": "machinetranslator",
        "Plugin-License": "GPL-3.0-or-later",
        "Created-By": compiler(),
        "Source-Digest": source_digest(),
    }
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--release", "8", "-encoding", "UTF-8", "-cp", str(omegat), "-d", folder]
        subprocess.run(["javac", *flags, *SOURCES], check=True)
        lines = "".join(f"{name}: {value}\r\n" for name, value in manifest.items())
        members = {"META-INF/MANIFEST.MF": lines.encode()}
        for path in sorted(Path(folder).rglob("*.class")):
            members[path.relative_to(folder).as_posix()] = path.read_bytes()
    with zipfile.ZipFile(jar, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("omegat", metavar="OmegaT.jar", type=Path, nargs="?", default=DEBIAN_OMEGAT)
    build(parser.parse_args().omegat, SHIPPED)
