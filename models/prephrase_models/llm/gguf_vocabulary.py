"""A GGUF model's tokens and chat template."""

import ctypes
import re
from collections.abc import Sequence
from typing import Any

import llama_cpp
import numpy as np
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from prephrase.errors import SetupError
from prephrase_models.llm import Turn

_ORDINARY = llama_cpp.LLAMA_TOKEN_ATTR_NORMAL | llama_cpp.LLAMA_TOKEN_ATTR_BYTE
_SEAM = "\0"  # The text on its two sides is tokenised apart.


class Vocabulary:
    def __init__(self, model: Any, name: str) -> None:
        self._vocabulary = vocabulary = llama_cpp.llama_model_get_vocab(model)
        tokens = range(llama_cpp.llama_vocab_n_tokens(vocabulary))
        self.pieces = [self._piece(token) for token in tokens]
        self.ends = [token for token in tokens if llama_cpp.llama_vocab_is_eog(vocabulary, token)]
        special = [
            token
            for token in tokens
            if not llama_cpp.llama_vocab_get_attr(vocabulary, token) & _ORDINARY
            and self.pieces[token].strip()
        ]
        # Added to the logits. No answer may think or call a tool, and a field's value is one line.
        self.for_text = np.zeros(len(tokens), dtype=np.float32)
        self.for_text[special] = -np.inf
        self.for_field = self.for_text.copy()
        self.for_text[self.ends] = 0
        breaks = [token for token in tokens if b"\n" in self.pieces[token].partition(b'"')[0]]
        self.for_field[[*self.ends, *breaks]] = -np.inf

        spellings = [self.pieces[token].decode(errors="ignore") for token in special]
        either = "|".join(re.escape(text) for text in spellings if len(text) > 1)
        self._special = re.compile(f"(?s)(?={either or '(?!)'}).")
        template = llama_cpp.llama_model_chat_template(model, None)
        if not template:
            raise SetupError(f"{name} has no chat template; use an instruction-tuned model")
        self._start = llama_cpp.llama_vocab_bos(vocabulary)
        self._needs_start = llama_cpp.llama_vocab_get_add_bos(vocabulary)
        edges = llama_cpp.llama_vocab_eos(vocabulary), self._start
        end, start = (self.pieces[token].decode() if token >= 0 else "" for token in edges)
        self._template = Jinja2ChatFormatter(template.decode(), end, start)

    def _piece(self, token: int, room: int = 64) -> bytes:
        buffer = ctypes.create_string_buffer(room)
        size = llama_cpp.llama_token_to_piece(self._vocabulary, token, buffer, room, 0, True)
        return buffer.raw[:size] if size >= 0 else self._piece(token, -size)

    def _tokens(self, text: str) -> list[int]:
        data = text.encode()
        room = (llama_cpp.llama_token * (len(data) + 1))()
        size = llama_cpp.llama_tokenize(
            self._vocabulary, data, len(data), room, len(room), False, True
        )
        return list(room[:size])

    def _render(self, turns: Sequence[Turn]) -> str:
        # A seam inside it keeps a user's "<|im_end|>" from ending the turn.
        messages: Any = [
            {"role": role, "content": self._special.sub(rf"\g<0>{_SEAM}", text)}
            for role, text in turns
        ]
        return self._template(messages=messages, enable_thinking=False).prompt

    def prompt(self, turns: Sequence[Turn], opening: str = "") -> list[int]:
        """The chat's tokens, with the answer begun by `opening`."""
        try:
            text = self._render(turns)
        except (TemplateError, ValueError):
            raise SetupError("the model's chat template cannot be used") from None
        if text.rstrip().endswith("<think>"):  # The template ignores the switch.
            text += "\n</think>\n\n"
        tokens = [token for part in (text + opening).split(_SEAM) for token in self._tokens(part)]
        return [self._start] * (self._needs_start and tokens[0] != self._start) + tokens
