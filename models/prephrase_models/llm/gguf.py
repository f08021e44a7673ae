"""A GGUF model on llama.cpp, answering many questions at once.

llama-cpp-python's own class decodes one answer at a time, so this uses its C bindings: questions
share the memory of their common beginning, and each step adds a token to every answer.
"""

import ctypes
import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import llama_cpp
import numpy as np

from prephrase.errors import SetupError
from prephrase_models.devices import CORES, CPU, Device
from prephrase_models.llm import Question
from prephrase_models.llm.gguf_vocabulary import Vocabulary

CONTEXT_MEGABYTES = 1000  # Of an 8B model, with its buffers.
# Its threads spin while they wait for each other, so one without a core stalls them all.
THREADS = max(1, CORES - 1)
_CONTEXT_TOKENS = 4096
_STEP_TOKENS = 512
_ANSWERS_AT_ONCE = 16
_PROMPTS_KEPT = 12  # Enough for each of the editor's examples, in both its tasks.
_SEQUENCES = _ANSWERS_AT_ONCE + _PROMPTS_KEPT
_CLOSED_STRING = re.compile(rb'(?:[^"\\]|\\.)*"')
_SILENCE = llama_cpp.llama_log_callback(lambda *_: None)


@dataclass(eq=False)
class _Draft:
    question: Question
    prompt: list[int]
    sequence: int = 0
    written: list[int] = field(default_factory=list)
    answer: str = ""


def _shared(earlier: list[int], prompt: list[int]) -> int:
    """How many tokens a prompt need not read. The last is always read, for its logits."""
    most = min(len(earlier), len(prompt) - 1)
    return next((at for at in range(most) if earlier[at] != prompt[at]), most)


class GgufModel:
    """Safe to call from any thread: llama.cpp is not, so one thread owns the model."""

    def __init__(self, file: Path, device: Device = CPU) -> None:
        self._owner = ThreadPoolExecutor(1, "gguf")
        self._owner.submit(self._load, file, device).result()

    def _load(self, file: Path, device: Device) -> None:
        llama_cpp.llama_log_set(_SILENCE, ctypes.c_void_p())
        llama_cpp.llama_backend_init()
        placing = llama_cpp.llama_model_default_params()
        placing.n_gpu_layers, placing.main_gpu = (0 if device == CPU else 999), device.number
        if device != CPU:
            placing.split_mode = llama_cpp.LLAMA_SPLIT_MODE_NONE
        model = llama_cpp.llama_model_load_from_file(str(file).encode(), placing)
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx, settings.n_batch = _CONTEXT_TOKENS, _STEP_TOKENS
        settings.n_seq_max, settings.kv_unified = _SEQUENCES, True
        settings.n_threads = settings.n_threads_batch = THREADS
        settings.offload_kqv = settings.op_offload = device != CPU
        context = model and llama_cpp.llama_init_from_model(model, settings)
        if not model or not context:
            if model:
                llama_cpp.llama_model_free(model)
            # On a RuntimeError, the model is tried again on the CPU.
            failure = SetupError if device == CPU else RuntimeError
            raise failure(f"cannot load {file.name}: it is damaged, too new, or too large")
        self._context, self._memory = context, llama_cpp.llama_get_memory(context)
        self._batch = llama_cpp.llama_batch_init(_STEP_TOKENS, 0, 1)
        self.vocabulary = Vocabulary(model, file.name)
        # A recurrent state cannot be wound back to where two prompts part.
        self._can_share = not (
            llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model)
        )
        self._read: list[_Draft] = []  # Prompts in the context, for later ones to begin from.

    def answer(self, questions: Sequence[Question]) -> list[str]:
        return self._owner.submit(self._answer, questions).result()

    def _answer(self, questions: Sequence[Question]) -> list[str]:
        drafts = [
            _Draft(q, self.vocabulary.prompt(q.turns, q.field and f'{{"{q.field}": "'))
            for q in questions
        ]
        fitting = (d for d in drafts if len(d.prompt) + d.question.max_tokens <= _CONTEXT_TOKENS)
        waiting = sorted(fitting, key=lambda draft: draft.prompt, reverse=True)
        try:
            while waiting:
                self._write(self._begin(waiting))
        except BaseException:
            self._forget()
            raise
        return [draft.answer for draft in drafts]

    def _forget(self) -> None:
        llama_cpp.llama_memory_clear(self._memory, False)
        self._read = []

    def _make_room(self) -> int:
        """Keep the prompts that differ most, in up to half the context. Return what is left."""
        read = sorted(self._read, key=lambda draft: draft.prompt)
        for draft in read:
            llama_cpp.llama_memory_seq_rm(self._memory, draft.sequence, len(draft.prompt), -1)
        while True:
            overlaps = [0, *(_shared(a.prompt, b.prompt) for a, b in pairwise(read))]
            # One more for each, since a prompt never shares its last token.
            used = sum(len(draft.prompt) + 1 for draft in read) - sum(overlaps)
            if len(read) <= _PROMPTS_KEPT and used <= _CONTEXT_TOKENS // 2:
                self._read = read
                return _CONTEXT_TOKENS - used
            spare = read.pop(overlaps.index(max(overlaps)))
            llama_cpp.llama_memory_seq_rm(self._memory, spare.sequence, -1, -1)

    def _begin(self, waiting: list[_Draft]) -> list[_Draft]:
        """Read as many prompts as the context holds. Return the answers that must go on."""
        if not self._can_share:
            self._forget()
        room, going_on = self._make_room(), []
        free = {*range(_SEQUENCES)} - {draft.sequence for draft in self._read}
        for count in range(min(len(waiting), _ANSWERS_AT_ONCE)):
            draft = waiting[-1]
            likes = ((_shared(each.prompt, draft.prompt), each.sequence) for each in self._read)
            shared, like = max(likes, default=(0, 0)) if self._can_share else (0, 0)
            room -= len(draft.prompt) - shared + draft.question.max_tokens
            if room < 0:
                if not count:
                    self._forget()
                break
            draft.sequence = free.pop()
            self._read.append(waiting.pop())
            if shared:
                llama_cpp.llama_memory_seq_cp(self._memory, like, draft.sequence, 0, shared)
            steps = [(draft.sequence, at, token) for at, token in enumerate(draft.prompt)]
            for start in range(shared, len(steps), _STEP_TOKENS):
                self._decode(steps[start : start + _STEP_TOKENS], outputs=1)
            if self._extend(draft, -1):
                going_on.append(draft)
        return going_on

    def _write(self, drafts: list[_Draft]) -> None:
        while drafts:
            steps = [
                (d.sequence, len(d.prompt) + len(d.written) - 1, d.written[-1]) for d in drafts
            ]
            self._decode(steps, outputs=len(steps))
            drafts = [draft for row, draft in enumerate(drafts) if self._extend(draft, row)]

    def _decode(self, steps: Sequence[tuple[int, int, int]], outputs: int) -> None:
        """Read tokens, each with its sequence and position, and compute the last few's logits."""
        batch = self._batch
        batch.n_tokens = len(steps)
        for row, (sequence, position, token) in enumerate(steps):
            batch.token[row], batch.pos[row] = token, position
            batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
            batch.logits[row] = row >= len(steps) - outputs
        if status := llama_cpp.llama_decode(self._context, batch):
            raise RuntimeError(f"llama.cpp failed with status {status}")

    def _extend(self, draft: _Draft, row: int) -> bool:
        """Choose the next token, and say whether more must follow."""
        words, question = self.vocabulary, draft.question
        pointer = llama_cpp.llama_get_logits_ith(self._context, row)
        logits = np.ctypeslib.as_array(pointer, (len(words.pieces),))
        logits = logits + (words.for_field if question.field else words.for_text)
        for _ in range(0 if draft.written else question.variant):
            logits[logits.argmax()] = -np.inf
        token = int(logits.argmax())
        draft.written.append(token)
        text = b"".join(words.pieces[token] for token in draft.written if token not in words.ends)
        closed = _CLOSED_STRING.match(text) if question.field else None
        if not closed and token not in words.ends:
            return len(draft.written) < question.max_tokens
        with suppress(ValueError):
            draft.answer = (json.loads(b'"' + closed[0]) if closed else text.decode()).strip()
        return False
