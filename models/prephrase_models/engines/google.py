"""Google Cloud Translation: Basic with an API key, or Advanced with a service account."""

import re
from collections.abc import Mapping
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

from prephrase.errors import SetupError, UsageError
from prephrase.services import Field
from prephrase_models.engines.faults import QUOTA_SPENT, Refusal
from prephrase_models.engines.service import TRADITIONAL_CHINESE, Request, ServiceEngine

_GLOSSARY_LOCATION = "us-central1"


def _sdk(module: str) -> Any:
    """The SDK is only partly typed, so it is kept from the type checker."""
    return import_module(f"google.{module}")


class Adapter(ServiceEngine):
    name = "google"
    most_texts = 128
    most_bytes = 30_000
    codes: ClassVar = {
        **dict.fromkeys(TRADITIONAL_CHINESE, "zh-TW"),
        **dict.fromkeys(("zh", "zh-Hans"), "zh-CN"),
        "fil": "tl",
        "nb": "no",
    }
    target_codes: ClassVar = {"fr-CA": "fr-CA", "pt-PT": "pt-PT"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._is_advanced = "credentials" in options
        self._parent = ""
        if "glossary" in options and not self._is_advanced:
            raise UsageError("a Google glossary needs credentials, as an API key cannot use one")

    def needs(self, field: Field) -> bool:
        return field.required and not self._is_advanced

    def connect(self) -> Any:
        return self._connect_advanced() if self._is_advanced else self._connect_basic()

    def _connect_basic(self) -> Any:
        endpoint = {"api_endpoint": self.url} if self.url else None
        key = _sdk("auth.api_key").Credentials(self.options["key"])
        client = _sdk("cloud.translate_v2").Client(credentials=key, client_options=endpoint)
        # The SDK takes a timeout only at this depth.
        call = client._connection.api_request
        client._connection.api_request = lambda **request: call(**request, timeout=self.timeout)
        return client

    def _connect_advanced(self) -> Any:
        accounts = _sdk("oauth2.service_account").Credentials
        path = Path(self.options.get("folder", ""), Path(self.options["credentials"]).expanduser())
        try:
            account = accounts.from_service_account_file(str(path))
        except (OSError, ValueError):
            raise SetupError("the credentials for google are not a service account file") from None
        location = _GLOSSARY_LOCATION if "glossary" in self.options else "global"
        self._parent = f"projects/{account.project_id}/locations/{location}"
        endpoint = {"api_endpoint": self.url or "translate.googleapis.com"}
        return _sdk("cloud.translate_v3").TranslationServiceClient(
            credentials=account, transport="rest", client_options=endpoint
        )

    def send(self, client: Any, request: Request) -> list[str]:
        if not self._is_advanced:
            form = "html" if request.markup else "text"
            answers = client.translate(request.texts, request.target, form, request.source)
            return [answer["translatedText"] for answer in answers]
        fields: dict[str, object] = {
            "parent": self._parent,
            "contents": request.texts,
            "mime_type": "text/html" if request.markup else "text/plain",
            "source_language_code": request.source,
            "target_language_code": request.target,
        }
        if glossary := self.options.get("glossary"):
            fields["glossary_config"] = {"glossary": f"{self._parent}/glossaries/{glossary}"}
        reply = client.translate_text(request=fields, retry=None, timeout=self.timeout)
        return [each.translated_text for each in reply.glossary_translations or reply.translations]

    def refusal(self, error: Exception) -> Refusal | None:
        if type(error).__name__ == "RefreshError":
            return Refusal(401)
        response = getattr(error, "response", None)
        if response is None:
            return None
        status, message = response.status_code, response.text
        # Both limits come as 403, like a bad key.
        if status in (403, 429) and re.search(r"(?i)daily ?limit|per day", message):
            status = QUOTA_SPENT
        elif status == 403 and re.search(r"(?i)rate ?limit", message):
            status = 429
        elif status == 400 and "Invalid Value" in message:
            message = "language"
        return Refusal(status, message, response.headers.get("Retry-After"))

    def languages(self, client: Any) -> list[tuple[str, str]]:
        if self._is_advanced:
            reply = client.get_supported_languages(parent=self._parent, timeout=self.timeout)
            codes = [language.language_code for language in reply.languages]
        else:
            codes = [language["language"] for language in client.get_languages()]
        return list(product(codes, codes))
