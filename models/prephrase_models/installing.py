"""Telling the user how to install an extra."""

import re
import sys
from importlib.metadata import distributions


def install_command(extra: str) -> str:
    """Names the libraries themselves: on a package index, `prephrase` may be someone else's."""
    marked = re.compile(rf"(.+?)\s*;.*extra == ['\"]{extra}['\"].*")
    lines = (line for own in distributions(name="prephrase") for line in own.requires or ())
    libraries = dict.fromkeys(f'"{found[1]}"' for line in lines if (found := marked.match(line)))
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # A clone that was never installed has no list of libraries.
    return f"{python} -m pip install " + (" ".join(libraries) or f'".[{extra}]"')
