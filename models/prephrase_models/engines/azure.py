"""Azure Translator, through its SDK."""

from itertools import product
from typing import Any, ClassVar

from prephrase_models.engines.faults import QUOTA_SPENT, Refusal
from prephrase_models.engines.service import TRADITIONAL_CHINESE, Request, ServiceEngine


class Adapter(ServiceEngine):
    name = "azure"
    most_texts = 100
    most_bytes = 10_000  # 50,000 are allowed, but the free tier takes only 33,000 in a minute.
    codes: ClassVar = {
        **dict.fromkeys(TRADITIONAL_CHINESE, "zh-Hant"),
        **dict.fromkeys(("zh", "zh-Hans"), "zh-Hans"),
        "fr-CA": "fr-CA",
        "mn": "mn-Cyrl",
        "no": "nb",
        "pt-PT": "pt-PT",
        "sr-Latn": "sr-Latn",
        "sr": "sr-Cyrl",
    }

    def connect(self) -> Any:
        from azure.ai.translation.text import TextTranslationClient
        from azure.core.credentials import AzureKeyCredential

        return TextTranslationClient(
            self.url or "https://api.cognitive.microsofttranslator.com",
            AzureKeyCredential(self.options["key"]),
            region=self.options.get("region"),
            retry_total=0,
            permit_redirects=False,
            connection_timeout=self.timeout,
            read_timeout=self.timeout,
            use_env_settings=not self.is_local,
        )

    def send(self, client: Any, request: Request) -> list[str]:
        from azure.ai.translation.text.models import TranslateInputItem, TranslationTarget

        target = TranslationTarget(
            language=request.target, deployment_name=self.options.get("category")
        )
        form = "Html" if request.markup else "Plain"
        items = [
            TranslateInputItem(text=text, language=request.source, text_type=form, targets=[target])
            for text in request.texts
        ]
        return [answer.translations[0].text for answer in client.translate(items)]

    def refusal(self, error: Exception) -> Refusal | None:
        response = getattr(error, "response", None)
        if response is None:
            return None
        status, message = response.status_code, response.text()
        if status == 403 and "quota" in message.lower():
            status = QUOTA_SPENT
        return Refusal(status, message, response.headers.get("Retry-After"))

    def languages(self, client: Any) -> list[tuple[str, str]]:
        codes = list(client.get_supported_languages(scope="translation").translation)
        return list(product(codes, codes))
