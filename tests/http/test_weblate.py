"""Weblate's machinery classes. WEBLATE_PYTHON names the Python of an environment that has them."""

import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif("WEBLATE_PYTHON" not in os.environ, reason="WEBLATE_PYTHON is not set")
def test_weblate_gets_its_placeholders_back(server, tmp_path):
    script = Path(__file__).with_name("weblate_client.py")
    sources = ["Hi %(name)s, open <b>the file</b>.", "It's salt and pepper"]
    command = [os.environ["WEBLATE_PYTHON"], "-P", script, server.url, tmp_path, *sources]
    expected = ["HI %(name)s, OPEN <b>THE FILE</b>.", "IT'S SALT & PEPPER"]
    assert json.loads(subprocess.check_output(command)) == dict.fromkeys(
        ("LibreTranslate", "DeepL", "Apertium APy"), expected
    )
