"""Amazon Translate, through boto3."""

from itertools import product
from typing import Any, ClassVar

from prephrase_models.engines.faults import QUOTA_SPENT, Refusal
from prephrase_models.engines.service import TRADITIONAL_CHINESE, Request, ServiceEngine

# Amazon answers nearly every refusal with 400, and names the cause in the body.
_REFUSALS = {
    "AccessDeniedException": Refusal(403),
    "ExpiredTokenException": Refusal(403),
    "InvalidSignatureException": Refusal(403),
    "UnrecognizedClientException": Refusal(403),
    "LimitExceededException": Refusal(QUOTA_SPENT),
    "ThrottlingException": Refusal(429),
    "TooManyRequestsException": Refusal(429),
    "ResourceNotFoundException": Refusal(404, "glossary"),
    "UnsupportedLanguagePairException": Refusal(400, "language"),
}


class Adapter(ServiceEngine):
    name = "amazon"
    takes_codes = False
    most_texts = 1
    most_bytes = 10_000
    codes: ClassVar = {
        **dict.fromkeys(TRADITIONAL_CHINESE, "zh-TW"),
        **{tag: tag for tag in ("es-MX", "fa-AF", "fr-CA", "pt-PT")},
        "zh-Hans": "zh",
        "fil": "tl",
        "nb": "no",
    }

    def connect(self) -> Any:
        import boto3
        from botocore.config import Config

        # All is given here, so that boto3 neither searches for credentials nor takes an address
        # from the daemon's environment.
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=self.timeout,
            read_timeout=self.timeout,
            defaults_mode="standard",
            ignore_configured_endpoint_urls=True,
        )
        return boto3.Session().client(
            "translate",
            region_name=self.options["region"],
            endpoint_url=self.url or None,
            aws_access_key_id=self.options["key"],
            aws_secret_access_key=self.options["secret"],
            aws_session_token=self.options.get("token"),
            config=config,
        )

    def send(self, client: Any, request: Request) -> list[str]:
        (text,) = request.texts
        extras: dict[str, object] = {}
        if self.formality:
            extras["Settings"] = {"Formality": self.formality.upper()}
        if "glossary" in self.options:
            extras["TerminologyNames"] = [self.options["glossary"]]
        answer = client.translate_text(
            Text=text,
            SourceLanguageCode=request.source,
            TargetLanguageCode=request.target,
            **extras,
        )
        return [answer["TranslatedText"]]

    def refusal(self, error: Exception) -> Refusal | None:
        response = getattr(error, "response", None)
        if not isinstance(response, dict):
            return None
        status = response["ResponseMetadata"]["HTTPStatusCode"]
        return _REFUSALS.get(response["Error"].get("Code"), Refusal(status))

    def languages(self, client: Any) -> list[tuple[str, str]]:
        listed = client.list_languages(MaxResults=500)["Languages"]
        codes = [each["LanguageCode"] for each in listed if each["LanguageCode"] != "auto"]
        return list(product(codes, codes))
