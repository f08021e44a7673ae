"""Instruction-following language models, in this process or on a server."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

Turn = tuple[str, str]  # A chat role, and what it says.


class Question(NamedTuple):
    turns: tuple[Turn, ...]
    max_tokens: int
    field: str = ""  # If set, the model must answer {"<field>": "<one line>"}.
    variant: int = 0  # 0 is the likeliest answer; others are alternatives to it.


class ChatModel(Protocol):
    def answer(self, questions: Sequence[Question]) -> list[str]:
        """The text, or the field's value. Empty if the answer is cut off or malformed."""
