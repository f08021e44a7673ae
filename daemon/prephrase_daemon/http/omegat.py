"""The dialect of Prephrase's own OmegaT plugin. Replies are forms, as the JDK reads no JSON."""

from difflib import SequenceMatcher
from urllib.parse import urlencode

from aiohttp import web

from prephrase.result import Result
from prephrase.segment import Segment
from prephrase_daemon.http.dialect import Dialect, Fields
from prephrase_daemon.http.service import Service


def _form(status: int, **fields: str) -> web.Response:
    kind = "application/x-www-form-urlencoded"
    return web.Response(status=status, text=urlencode(fields), content_type=kind)


def _changes(source: str, edited: str) -> list[str]:
    old, new = source.split(), edited.split()
    changes = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        before, after = " ".join(old[start:end]), " ".join(new[new_start:new_end])
        wordings = {
            "replace": f"“{before}” → “{after}”",
            "delete": f"“{before}” removed",
            "insert": f"“{after}” added",
        }
        changes += [wordings[kind]] if kind in wordings else []
    return changes


def explain(source: str, result: Result) -> str:
    """The lines that the plugin shows above the translation."""
    lines = [f"Source not edited; translated by {result.engine}."]
    if result.edited:
        lines = [
            f"Source edit: {'; '.join(_changes(source, result.edited_source.text))}",
            f"Without it, {result.engine} gave: {result.baseline.text}",
        ]
    if result.missing_terms:
        lines.append(f"Glossary terms to check: {', '.join(result.missing_terms)}")
    return "\n".join([*lines, *result.notes])


async def _translate(service: Service, fields: Fields) -> web.Response:
    text = fields.text("text")
    languages = await service.languages(fields.text("source"), fields.text("target"))
    [result] = await service.translate([Segment(text)], languages)
    return _form(200, translation=result.translation.text, explanation=explain(text, result))


DIALECT = Dialect(
    {"v1/translate": _translate}, lambda status, message: _form(status, error=message)
)
