"""LibreTranslate's dialect, for Weblate and many other clients."""

from aiohttp import web

from prephrase.errors import InputError
from prephrase_daemon.http.dialect import Dialect, Fields, reply
from prephrase_daemon.http.markup import Markup, Plain
from prephrase_daemon.http.service import Service
from prephrase_models.language_tags import language_name

_FORMATS: dict[str, type[Plain | Markup]] = {"text": Plain, "html": Markup}


async def _translate(service: Service, fields: Fields) -> web.Response:
    form = _FORMATS.get(fields.text("format", "") or "text")
    if not form:
        raise InputError("the format must be text or html")
    texts = [form(text) for text in fields.texts("q")]
    languages = await service.languages(fields.text("source", ""), fields.text("target", ""))
    results = await service.translate([text.segment for text in texts], languages)
    written = [text.write(result.translation) for text, result in zip(texts, results, strict=True)]
    return reply({"translatedText": written if fields.is_list("q") else written[0]})


async def _languages(service: Service, fields: Fields) -> web.Response:
    targets: dict[str, list[str]] = {}
    for source, target in await service.pairs():
        targets.setdefault(source, []).append(target)
        targets.setdefault(target, [])
    return reply(
        [{"code": tag, "name": language_name(tag), "targets": targets[tag]} for tag in targets]
    )


DIALECT = Dialect(
    {"translate": _translate, "languages": _languages},
    lambda status, message: reply({"error": message}, status),
)
