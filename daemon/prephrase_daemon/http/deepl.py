"""DeepL's dialect, for Weblate and DeepL's own clients."""

from aiohttp import web

from prephrase.errors import InputError
from prephrase_daemon.http.dialect import Dialect, Fields, reply
from prephrase_daemon.http.markup import Markup, Plain
from prephrase_daemon.http.service import Service
from prephrase_models.language_tags import language_name


def _refuse_demands(fields: Fields) -> None:
    """To ignore these would give a translation that only seems to follow them."""
    if fields.text("formality", "") in ("more", "less"):
        raise InputError("set the formality in Prephrase's settings, not in the request")
    if fields.text("glossary_id", ""):
        raise InputError("set the glossary in Prephrase's settings, not in the request")


async def _translate(service: Service, fields: Fields) -> web.Response:
    _refuse_demands(fields)
    handling = fields.text("tag_handling", "")
    if handling not in ("", "xml", "html"):
        raise InputError("tag_handling must be xml or html")
    ignored = {name.strip() for some in fields.texts("ignore_tags", []) for name in some.split(",")}
    texts = [Markup(text, ignored) if handling else Plain(text) for text in fields.texts("text")]
    context = fields.text("context", "")[-1_000:]
    languages = await service.languages(
        fields.text("source_lang", ""), fields.text("target_lang", "")
    )
    segments = [text.segment._replace(before=context) for text in texts]
    results = await service.translate(segments, languages)
    translations = [
        {
            "text": text.write(result.translation),
            "detected_source_language": languages.primary().source.upper(),
            "billed_characters": len(text.segment.text),  # The Python client fails without it.
        }
        for text, result in zip(texts, results, strict=True)
    ]
    return reply({"translations": translations})


async def _languages(service: Service, fields: Fields) -> web.Response:
    wants_targets = fields.text("type", "") == "target"
    tags = {p.target if wants_targets else p.primary().source for p in await service.pairs()}
    return reply(
        [
            {"language": tag.upper(), "name": language_name(tag), "supports_formality": False}
            for tag in sorted(tags)
        ]
    )


async def _languages_v3(service: Service, fields: Fields) -> web.Response:
    is_for_text = fields.text("resource", "translate_text") == "translate_text"
    pairs = await service.pairs() if is_for_text else []
    sources, targets = {pair.primary().source for pair in pairs}, {pair.target for pair in pairs}
    return reply(
        [
            {
                "lang": tag,
                "name": language_name(tag),
                "usable_as_source": tag in sources,
                "usable_as_target": tag in targets,
                "status": "stable",
                "features": {},
            }
            for tag in sorted(sources | targets)
        ]
    )


async def _glossary_pairs(service: Service, fields: Fields) -> web.Response:
    """With none listed, Weblate does not try to upload its glossary."""
    return reply({"supported_languages": []})


DIALECT = Dialect(
    {
        "v2/translate": _translate,
        "v2/languages": _languages,
        "v3/languages": _languages_v3,
        "v2/glossary-language-pairs": _glossary_pairs,
    },
    lambda status, message: reply({"message": message}, status),
)
