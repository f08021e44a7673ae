"""DeepL, through its SDK."""

from itertools import product
from typing import Any, ClassVar

from prephrase.segment import Segment
from prephrase_models.engines.faults import Refusal
from prephrase_models.engines.service import TRADITIONAL_CHINESE, Request, ServiceEngine

# With "prefer", a language that has no such forms is not refused.
_FORMALITY = {"formal": "prefer_more", "informal": "prefer_less", None: None}
_AS_BRITISH = ("GB", "AU", "IE", "IN", "NZ", "ZA")
_XML = {"tag_handling": "xml", "outline_detection": False, "non_splitting_tags": ["span"]}


class Adapter(ServiceEngine):
    name = "deepl"
    most_texts = 50
    most_bytes = 80_000  # Of 128 KiB; the rest is for the context.
    codes: ClassVar = {"no": "nb"}
    target_codes: ClassVar = {
        **{f"en-{region}": "en-GB" for region in _AS_BRITISH},
        **dict.fromkeys(TRADITIONAL_CHINESE, "zh-Hant"),
        **dict.fromkeys(("zh", "zh-Hans"), "zh-Hans"),
        "en": "en-US",
        "es-419": "es-419",
        "pt-BR": "pt-BR",
        "pt": "pt-PT",
    }

    def connect(self) -> Any:
        import deepl

        deepl.http_client.max_network_retries = 0
        url = f"{self.url.removesuffix('/v2')}/" if self.url else None
        return deepl.Translator(self.options["key"], server_url=url, send_platform_info=False)

    def send(self, client: Any, request: Request) -> list[str]:
        import deepl

        deepl.http_client.min_connection_timeout = self.timeout  # The SDK has no other place.
        answers = client.translate_text(
            request.texts,
            source_lang=request.source,
            target_lang=request.target,
            context=request.context or None,
            formality=_FORMALITY[self.formality],
            glossary=self.options.get("glossary"),
            **(_XML if request.markup else {}),
        )
        return [answer.text for answer in answers]

    def refusal(self, error: Exception) -> Refusal | None:
        status = getattr(error, "http_status_code", None)
        return Refusal(status, str(error)) if status else None

    def languages(self, client: Any) -> list[tuple[str, str]]:
        sides = client.get_source_languages(), client.get_target_languages()
        return [(source.code, target.code) for source, target in product(*sides)]

    def list_price(self) -> float | None:
        is_free_plan = self.options.get("key", "").endswith(":fx")
        return 0.0 if is_free_plan else super().list_price()

    def billed(self, source: Segment) -> int:
        """Tags and context are free."""
        return len(source.text)
