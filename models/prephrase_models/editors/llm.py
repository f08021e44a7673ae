"""Rewrites from an instruction-following language model."""

import json
import re
import tomllib
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import has_words, sentence_spans, splice
from prephrase_models.language_tags import language_name
from prephrase_models.llm import ChatModel, Question

_MARKED = re.compile("⟦(.*)⟧")
_MOST_VARIANTS = 8


@cache
def _prompts() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("llm_prompts.toml").read_text("utf-8"))


def _json(**fields: object) -> str:
    return json.dumps({key: value for key, value in fields.items() if value}, ensure_ascii=False)


def _question(request: EditRequest, part: Span) -> Question:
    """For a span, the model writes only its replacement, and so can change nothing else."""
    prompts = _prompts().get(request.language, _prompts()["general"])
    text, words = request.text, part.of(request.text)
    # Another example after each failed try, so that the same question gets a new answer.
    draw = zlib.crc32(words.encode()) + len(request.avoid)
    example, replacement = prompts["examples"][draw % len(prompts["examples"])]
    keep = [term for term in request.protected if term in words]
    if request.span:
        task, field = prompts["targeted"], "replacement"
        shown = _json(text=example, marked=_MARKED.findall(example)[0])
        asked = _json(text=splice(text, [(part, f"⟦{words}⟧")]), keep=keep, marked=words)
    else:
        task, field = prompts["untargeted"], "rewrite"
        shown, replacement = (
            _json(text=_MARKED.sub(r"\1", example)),
            _MARKED.sub(replacement, example),
        )
        asked = _json(keep=keep, text=words)
    # Not every chat template has a system turn.
    task = (task + prompts["rules"]).format(language=language_name(request.language))
    turns = (
        ("user", f"{task}\n\n{shown}"),
        ("assistant", _json(**{field: replacement})),
        ("user", asked),
    )
    return Question(turns, len(words.encode()) // (2 if words.isascii() else 1) + 12, field)


def questions_for(request: EditRequest, count: int) -> list[tuple[Span, Question]]:
    """Each question, with the part of the text that its answer replaces."""
    text = request.text
    sentences = (s for s in sentence_spans(text, request.language) if has_words(s.of(text)))
    parts = [request.span] if request.span else list(sentences)
    if not parts:
        return []
    # A text of several sentences gets one of them rewritten at a time, in turn.
    draws = [divmod(number, len(parts)) for number in range(count)]
    chosen = [(variant, parts[(at + len(request.avoid)) % len(parts)]) for variant, at in draws]
    return [(part, _question(request, part)._replace(variant=variant)) for variant, part in chosen]


class LlmEditor:
    def __init__(self, model: ChatModel, spares: int = 2) -> None:
        """`spares` are rewrites beyond those wanted, since the guards will refuse some."""
        self._model, self._spares = model, spares

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        asked = [
            (index, part, question)
            for index, request in enumerate(batch)
            for part, question in questions_for(
                request, min(request.wanted + self._spares, _MOST_VARIANTS)
            )
        ]
        rewrites: list[dict[str, None]] = [{} for _ in batch]
        answers = self._model.answer([question for _, _, question in asked])
        for (index, part, _), answer in zip(asked, answers, strict=True):
            request = batch[index]
            text = splice(request.text, [(part, answer)])
            if answer and text != request.text and text not in request.avoid:
                rewrites[index][text] = None
        return [list(texts) for texts in rewrites]
