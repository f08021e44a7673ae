"""What a dialect is made of, and a request's fields wherever the client put them."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl

from aiohttp import web

from prephrase.errors import InputError
from prephrase_daemon.http.service import Service

MAX_REQUEST_BYTES = 1 << 20
_MAX_FIELDS = 10_000


def _decoded(query: str) -> list[tuple[str, str]]:
    return parse_qsl(query, keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)


class Fields:
    """From the query string, and from a body in JSON or as a form."""

    def __init__(self, pairs: list[tuple[str, Any]], body: Any = None) -> None:
        self.json = body
        self._values: dict[str, Any] = {}
        repeated: dict[str, list[Any]] = {}
        for name, value in pairs:
            repeated.setdefault(name.lower().removesuffix("[]"), []).append(value)
        for name, values in repeated.items():
            self._values[name] = values if len(values) > 1 else values[0]
        if isinstance(body, dict):
            self._values |= {name.lower(): value for name, value in body.items()}

    @classmethod
    async def read(cls, request: web.Request) -> Self:
        if (request.content_length or 0) > MAX_REQUEST_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, request.content_length or 0)
        try:
            pairs = _decoded(request.rel_url.raw_query_string)
            if request.content_type == "multipart/form-data":
                return cls([*pairs, *(await request.post()).items()])
            body = await request.read()
            if body and request.content_type == "application/json":
                return cls(pairs, json.loads(body))
            return cls(pairs + _decoded(body.decode()))
        except UnicodeError:
            raise InputError("the request is not in UTF-8") from None
        except (ValueError, RecursionError):
            raise InputError("the request is not valid JSON or form data") from None

    def is_list(self, name: str) -> bool:
        return isinstance(self._values.get(name.lower()), list)

    def texts(self, name: str, default: list[str] | None = None) -> list[str]:
        value = self._values.get(name.lower())
        if value is None and default is None:
            raise InputError(f"the field {name} is missing")
        return as_texts(default if value is None else value, f"the field {name}")

    def text(self, name: str, default: str | None = None) -> str:
        if self.is_list(name):
            raise InputError(f"the field {name} must be one text")
        return self.texts(name, None if default is None else [default])[0]


def as_texts(value: Any, place: str) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    try:
        "".join(texts).encode()  # JSON can spell half of a surrogate pair.
    except (TypeError, UnicodeError):
        raise InputError(f"{place} must hold text") from None
    return texts


Route = Callable[[Service, Fields], Awaitable[web.Response]]


class Dialect(NamedTuple):
    routes: Mapping[str, Route]  # By path under the dialect's own, in lower case.
    failure: Callable[[int, str], web.Response]  # From an HTTP status and a message.


def reply(body: object, status: int = 200) -> web.Response:
    # Wordfast's JSON reader is unknown, so letters are sent as they are, not as \u escapes.
    return web.json_response(text=json.dumps(body, ensure_ascii=False), status=status)
