"""A LibreTranslate server. It has no official SDK."""

from typing import Any, ClassVar

from prephrase_models.engines.faults import Refusal
from prephrase_models.engines.service import TRADITIONAL_CHINESE, Request, ServiceEngine


class Adapter(ServiceEngine):
    name = "libretranslate"
    takes_codes = False  # Its HTML mode translates the text between tags piece by piece.
    most_texts = 16
    most_bytes = 10_000
    default_timeout = 120  # It may well run on a small CPU.
    codes: ClassVar = {
        **dict.fromkeys(TRADITIONAL_CHINESE, "zh-Hant"),
        "zh-Hans": "zh",
        "fil": "tl",
        "no": "nb",
        "pt-BR": "pt-BR",
    }

    def connect(self) -> Any:
        import httpx

        url = self.url.removesuffix("/translate")
        return httpx.Client(base_url=url, timeout=self.timeout, trust_env=not self.is_local)

    def send(self, client: Any, request: Request) -> list[str]:
        body = {"q": request.texts, "source": request.source, "target": request.target}
        key = {"api_key": self.options["key"]} if "key" in self.options else {}
        response = client.post("/translate", json={**body, **key, "format": "text"})
        answers = response.raise_for_status().json()["translatedText"]
        return answers if isinstance(answers, list) else [answers]

    def refusal(self, error: Exception) -> Refusal | None:
        response = getattr(error, "response", None)
        if response is None:
            return None
        return Refusal(response.status_code, response.text, response.headers.get("Retry-After"))

    def languages(self, client: Any) -> list[tuple[str, str]]:
        listed = client.get("/languages").raise_for_status().json()
        return [(source["code"], target) for source in listed for target in source["targets"]]
