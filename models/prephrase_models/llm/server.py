"""A chat model on the OpenAI-compatible server that the user named."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from prephrase.errors import PrephraseError, SetupError, SuspectSegmentError
from prephrase.services import Field
from prephrase_models.engines.openai import Adapter, whole_answer
from prephrase_models.llm import Question

_REQUESTS_AT_ONCE = 8
_VARIANT_TEMPERATURE = 0.8
# Each server has its own switch for thinking, and some refuse the others'. Tried in this order.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_DIALECTS: Sequence[Mapping[str, object]] = (
    {**_NO_THINKING, "reasoning_effort": "none"},
    _NO_THINKING,
    {},
)


class ServerModel(Adapter):
    """It has the engine adapter's checks on the address, its retries and its discreet errors."""

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._dialect, self._has_answered = 0, False
        self._senders = ThreadPoolExecutor(_REQUESTS_AT_ONCE, "editor")

    def needs(self, field: Field) -> bool:
        return field.name in ("url", "model")

    def answer(self, questions: Sequence[Question]) -> list[str]:
        return list(self._senders.map(self._answer, questions))

    def _answer(self, question: Question) -> str:
        try:
            reply = self._call(partial(self._ask, question))
        except PrephraseError as error:
            if isinstance(error, SuspectSegmentError) and self._has_answered:
                return ""
            cause = str(error).replace(self.name, "the editor's server")
            raise SetupError(cause) from None
        try:
            value = json.loads(reply)[question.field] if question.field else reply
            return value.strip().encode().decode() if isinstance(value, str) else ""
        except (ValueError, KeyError, TypeError):
            return ""

    def _ask(self, question: Question, client: Any) -> str:
        from openai import BadRequestError, UnprocessableEntityError

        ask: dict[str, Any] = {
            "model": self.options["model"],
            "messages": [{"role": role, "content": text} for role, text in question.turns],
            "max_tokens": question.max_tokens + 10,  # It writes the JSON around the value too.
            "temperature": _VARIANT_TEMPERATURE if question.variant else 0,
            "seed": question.variant,
        }
        if question.field:
            schema = {
                "type": "object",
                "properties": {question.field: {"type": "string"}},
                "required": [question.field],
                "additionalProperties": False,
            }
            wanted = {"name": question.field, "strict": True, "schema": schema}
            ask["response_format"] = {"type": "json_schema", "json_schema": wanted}
        dialect = self._dialect
        while True:
            try:
                completion = client.chat.completions.create(**ask, extra_body=_DIALECTS[dialect])
            except (BadRequestError, UnprocessableEntityError):
                dialect += 1
                if dialect == len(_DIALECTS):
                    raise
            else:
                self._dialect, self._has_answered = dialect, True
                return whole_answer(completion)
