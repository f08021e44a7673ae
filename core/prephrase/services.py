"""The MT services that Prephrase can call, and the keys and options that each takes."""

from collections.abc import Mapping
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    purpose: str
    required: bool = False
    secret: bool = False  # Comes from the environment or the keyring, and is never written down.
    variables: tuple[str, ...] = ()  # The maker's own names for it, which are read last.


class Service(NamedTuple):
    title: str
    fields: tuple[Field, ...]
    price: float | None = None  # The list price, in US dollars for a million characters.


def _key(*variables: str, required: bool = True) -> Field:
    return Field("key", "the API key", required, True, variables)


PRICE = Field("price", "what you pay for a million characters, in US dollars")
_COMMON = (PRICE, Field("timeout", "seconds to wait for an answer"))
_URL = Field("url", "the server's address")
_FORMALITY = Field("formality", "formal or informal")

SERVICES: Mapping[str, Service] = {
    "deepl": Service(
        "DeepL",
        (
            _key("DEEPL_AUTH_KEY", "DEEPL_API_KEY"),
            _FORMALITY,
            Field("glossary", "the id of a DeepL glossary"),
            _URL,
            *_COMMON,
        ),
        25,
    ),
    "google": Service(
        "Google Cloud Translation",
        (
            _key("GOOGLE_API_KEY"),
            Field("credentials", "a service account's JSON file, in place of the key"),
            Field("glossary", "the id of a glossary in us-central1; it needs credentials"),
            _URL,
            *_COMMON,
        ),
        20,
    ),
    "azure": Service(
        "Azure Translator",
        (
            _key("AZURE_TRANSLATOR_KEY"),
            Field("region", "the resource's region, unless it is global"),
            Field("category", "the id of a Custom Translator model, which holds your dictionary"),
            _URL,
            *_COMMON,
        ),
        10,
    ),
    "amazon": Service(
        "Amazon Translate",
        (
            Field("key", "the access key id", True, True, ("AWS_ACCESS_KEY_ID",)),
            Field("secret", "the secret access key", True, True, ("AWS_SECRET_ACCESS_KEY",)),
            Field("token", "a session token", False, True, ("AWS_SESSION_TOKEN",)),
            Field("region", "such as eu-west-1", True, False, ("AWS_REGION", "AWS_DEFAULT_REGION")),
            _FORMALITY,
            Field("glossary", "the name of a custom terminology"),
            _URL,
            *_COMMON,
        ),
        15,
    ),
    "libretranslate": Service(
        "LibreTranslate",
        (_URL._replace(required=True), _key("LIBRETRANSLATE_API_KEY", required=False), *_COMMON),
    ),
    "openai": Service(
        "OpenAI or a compatible server",
        (
            Field("model", "the model's name", required=True),
            _key("OPENAI_API_KEY", required=False),
            _URL._replace(variables=("OPENAI_BASE_URL",)),
            _FORMALITY,
            *_COMMON,
        ),
    ),
}

COMMAND_FIELDS = (PRICE, Field("version", "any text; change it whenever the program changes"))


def fields_of(engine: str) -> tuple[Field, ...]:
    if engine.startswith("command:"):
        return COMMAND_FIELDS
    return SERVICES[engine].fields if engine in SERVICES else ()


def variable_for(engine: str, field: str) -> str:
    return f"PREPHRASE_{engine}_{field}".upper()
