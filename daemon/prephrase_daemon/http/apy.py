"""Apertium APy's dialect, for OmegaT's own connector, Okapi and Weblate."""

from aiohttp import web

from prephrase.errors import InputError
from prephrase_daemon.http.dialect import Dialect, Fields, reply
from prephrase_daemon.http.markup import Markup, Plain
from prephrase_daemon.http.service import Service


def _envelope(data: object, status: int = 200, details: str | None = None) -> web.Response:
    # OmegaT reports any HTTP error as "server not found", so failures travel inside a 200.
    return reply({"responseData": data, "responseDetails": details, "responseStatus": status})


async def _translate(service: Service, fields: Fields) -> web.Response:
    source, bar, target = fields.text("langpair").partition("|")
    if not bar:
        raise InputError("write langpair as en|de")
    is_html = fields.text("format", "").startswith("html")
    text = Markup(fields.text("q")) if is_html else Plain(fields.text("q"))
    [result] = await service.translate([text.segment], await service.languages(source, target))
    return _envelope({"translatedText": text.write(result.translation)})


async def _list_pairs(service: Service, fields: Fields) -> web.Response:
    codes = ([tag.replace("-", "_") for tag in pair] for pair in await service.pairs())
    return _envelope([{"sourceLanguage": one, "targetLanguage": other} for one, other in codes])


DIALECT = Dialect(
    {"translate": _translate, "listpairs": _list_pairs},
    lambda status, message: _envelope(None, status, message),
)
