"""OPUS-CAT's dialect, for its Trados and memoQ plugins and for Wordfast."""

from itertools import pairwise

from aiohttp import web

from prephrase.errors import InputError, PrephraseError
from prephrase.languages import LanguagePair
from prephrase.roles import TokenPair
from prephrase.segment import Segment
from prephrase.text import token_spans, tokens
from prephrase_daemon.http import trados_tags
from prephrase_daemon.http.dialect import Dialect, Fields, as_texts, reply
from prephrase_daemon.http.service import Service

_MEMOQ_MODEL_TAG = '""'  # Only memoQ's plugin sends these two quotation marks.
_MEMOQ_CODES = {"nnb": "nb", "spa-M9": "es-419"}


async def _languages(service: Service, fields: Fields) -> LanguagePair:
    codes = (fields.text(name, "") for name in ("srcLangCode", "trgLangCode"))
    return await service.languages(*(_MEMOQ_CODES.get(code, code) for code in codes))


def _subwords(text: str) -> list[str]:
    """Tokens that spell the text when joined, with SentencePiece's sign for a space."""
    ends = [span.end for span in token_spans(text)[:-1]]
    return [text[start:end].replace(" ", "▁") for start, end in pairwise([0, *ends, len(text)])]


async def _alignment(service: Service, source: str, translation: str) -> dict[str, object]:
    """memoQ's plugin sends no tags, and places them itself by these fields."""
    source_words, target_words = _subwords(source), _subwords(translation)
    pair = TokenPair(tuple(tokens(source)), tuple(tokens(translation)))
    links = sorted(await service.links(pair)) if all(pair) else []
    # The plugin fails on an empty alignment, so words are then matched by their places.
    ratio = len(target_words) / len(source_words)
    links = links or [(index, int(index * ratio)) for index in range(len(source_words))]
    targets: dict[int, list[int]] = {}
    for source_index, target_index in links:
        targets.setdefault(source_index, []).append(target_index)
    # It ties each tag to the next source word, and one at the very end has none.
    targets[len(source_words)] = [len(target_words)]
    return {
        "SegmentedSourceSentence": source_words,
        "SegmentedTranslation": target_words,
        "SegmentedAlignmentSourceToTarget": targets,
        "AlignmentString": " ".join(f"{left}-{right}" for left, right in links),
    }


async def _translate(service: Service, fields: Fields) -> web.Response:
    text, is_memoq = fields.text("input"), fields.text("modelTag", "") == _MEMOQ_MODEL_TAG
    source = Segment(text) if is_memoq else trados_tags.read(text)
    languages = await _languages(service, fields)
    [result] = await service.translate([source], languages, will_align=is_memoq)
    translation = trados_tags.write(result.translation)
    alignment = await _alignment(service, text, translation) if is_memoq else {}
    return reply({"translation": translation, "Translation": translation, **alignment})


async def _pre_order(service: Service, fields: Fields) -> web.Response:
    segments = [trados_tags.read(text) for text in as_texts(fields.json, "the body")]
    await service.prefetch(segments, await _languages(service, fields))
    return web.Response()


async def _list_pairs(service: Service, fields: Fields) -> web.Response:
    return reply(sorted({"-".join(pair.primary()) for pair in await service.pairs()}))


async def _model_tags(service: Service, fields: Fields) -> web.Response:
    return reply([])


async def _model_status(service: Service, fields: Fields) -> web.Response:
    """Trados shows this text in the plugin's settings."""
    try:
        languages = await _languages(service, fields)
        await service.open(languages)
    except PrephraseError as error:
        return reply(f"Prephrase cannot translate: {error}")
    return reply(f"Prephrase is ready to translate {languages}.")


async def _customize(service: Service, fields: Fields) -> web.Response:
    raise InputError("fine-tuning from a CAT tool is not offered")


def _failure(status: int, message: str) -> web.Response:
    # memoQ's plugin ignores the status. An object would read as an empty translation, but a
    # string makes its parser fail with a message that quotes this one.
    return reply(f"Prephrase: {message}", status)


DIALECT = Dialect(
    {
        "translatejson": _translate,
        "translatepost": _translate,
        "preorderbatch": _pre_order,
        "listsupportedlanguagepairs": _list_pairs,
        "getlanguagepairmodeltags": _model_tags,
        "checkmodelstatus": _model_status,
        "customize": _customize,
    },
    _failure,
)
