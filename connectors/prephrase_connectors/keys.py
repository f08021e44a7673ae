"""Engines' keys in the system keyring. `keyring` is imported late, as it is slow to load."""

from prephrase.errors import SetupError
from prephrase.services import variable_for

_SERVICE = "prephrase"


def stored_key(engine: str, field: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(_SERVICE, f"{engine}.{field}")
    except Exception:  # On Windows, the system's own errors come through unwrapped.
        return None


def store_key(engine: str, field: str, value: str) -> None:
    import keyring

    try:
        keyring.set_password(_SERVICE, f"{engine}.{field}", value.strip())
    except Exception:
        raise SetupError(
            f"the system keyring is missing or locked; set {variable_for(engine, field)} instead"
        ) from None
