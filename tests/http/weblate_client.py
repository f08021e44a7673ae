"""Run by Weblate's own Python: prints what its three machinery classes get from a server."""

import json
import sys

import django
from django.conf import settings
from weblate import settings_example

url, folder, *sources = sys.argv[1:]
settings.configure(
    **{name: value for name, value in vars(settings_example).items() if name.isupper()}
    | {
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "LOGGING": {"version": 1},
        "SECRET_KEY": "for this test",
        "SITE_DOMAIN": "localhost",
        "DATA_DIR": folder,
    }
)
django.setup()

from weblate.checks.tests.test_checks import MockUnit  # noqa: E402
from weblate.machinery.apertium import ApertiumAPYTranslation  # noqa: E402
from weblate.machinery.deepl import DeepLTranslation  # noqa: E402
from weblate.machinery.libretranslate import LibreTranslateTranslation  # noqa: E402

found = {}
for kind, path in (
    (LibreTranslateTranslation, "/libretranslate/"),
    (DeepLTranslation, "/deepl/v2/"),
    (ApertiumAPYTranslation, "/apy/"),
):
    machine = kind({"url": url + path, "key": "any"})
    machine.validate_settings()
    found[kind.name] = [
        machine.search(MockUnit(code="de", source=text, flags="python-format"), text, None)[0][
            "text"
        ]
        for text in sources
    ]
print(json.dumps(found))
