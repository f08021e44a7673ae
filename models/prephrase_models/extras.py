"""The optional libraries."""

from importlib import invalidate_caches
from importlib.metadata import distributions

from prephrase.errors import SetupError
from prephrase_models.installing import install_command

# Each extra, and a distribution that it installs.
EXTRAS = {
    "amazon": "boto3",
    "azure": "azure-ai-translation-text",
    "cluster": "ray",
    "comet": "unbabel-comet",
    "deepl": "deepl",
    "google": "google-cloud-translate",
    "llm": "llama-cpp-python",
    "openai": "openai",
    "train": "scikit-learn",
    "vectors": "faiss-cpu",
}
EXTRA_OF_KIND = {"comet": "comet", "gguf": "llm", "server": "openai"}


def is_installed(extra: str) -> bool:
    invalidate_caches()
    return any(distributions(name=EXTRAS[extra]))


def require(extra: str | None, user: str) -> None:
    if extra and not is_installed(extra):
        # The running daemon may belong to another environment, or hold older libraries.
        remedy = f"run: {install_command(extra)}, then: prephrase stop"
        raise SetupError(f"{user} needs the {extra} extra; {remedy}")
