"""Retake report.png from a real run on the example: python docs/images/screenshot.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    report = Path(folder, "report.html")
    command = [sys.executable, "-m", "prephrase_connectors", "translate", EXAMPLES / "manual.xlf"]
    options = ["-o", folder, "--glossary", EXAMPLES / "glossary.csv", "--report", report]
    subprocess.run([*command, *options, "--engine", "t5-small"], check=True)
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 1040})
    page.goto(report.as_uri())
    page.click("[data-sort=gain]")
    page.screenshot(path=HERE / "report.png")
