"""Editors from `train preorder` and `train paraphraser`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import regex

from prephrase.errors import SetupError
from prephrase.options import Options
from prephrase.roles import Editor, EditRequest, EditStyle
from prephrase.segment import Span
from prephrase.text import has_words, sentence_spans, splice
from prephrase.words import UNSPACED_LANGUAGES, closed_up, joined, words
from prephrase_models.preorderer import Order, Preorderer
from prephrase_models.runtime import Decoding, Int8Seq2Seq
from prephrase_models.trained import INT8, Record

_BEAMS = 12  # As in the paper.
_MAX_TOKENS = 200
_INSIDE_LITERAL = regex.compile(r"[!-~！-～]{2}")


def _sentences(batch: Sequence[EditRequest], record: Record) -> list[tuple[int, Span, str]]:
    for request in batch:
        if request.language != record.source:
            cause = f"is for {record.source!r} sources, not {request.language!r}"
            raise SetupError(f"the model from `train {record.kind}` {cause}")
    return [
        (index, span, closed_up(span.of(request.text), request.language))
        for index, request in enumerate(batch)
        for span in sentence_spans(request.text, request.language)
    ]


def _rearranged(text: str, parts: Sequence[str], order: Order, language: str) -> str:
    """A black box needs every word, so one that the model drops follows the word before it."""
    ranks = {index: rank for rank, index in enumerate(order)}
    phrases = {-1: -1}  # Where each starts in the text, and its rank.
    position = 0
    for index, part in enumerate(parts):
        position = text.index(part, position)
        edge = text[max(position - 1, 0) : position + 1]
        is_free = (
            not _INSIDE_LITERAL.match(edge) if language in UNSPACED_LANGUAGES else edge[0] == " "
        )
        if index in ranks and (position == 0 or (is_free and part.isalnum())):
            phrases[position] = ranks[index]
        position += len(part)
    end = len(text) if has_words(parts[-1]) or parts[-1].isdigit() else text.rindex(parts[-1])
    spans = [Span(*each) for each in pairwise([*phrases, end])]
    spans.sort(key=lambda span: phrases[span.start])
    pieces = (text[max(span.start, 0) : span.end].strip() for span in spans)
    return joined(filter(None, pieces), language) + text[end:]


class ReorderingEditor:
    def __init__(self, folder: Path) -> None:
        self._preorderer = Preorderer(folder)

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        record = self._preorderer.record
        sentences = _sentences(batch, record)
        parts = [words(text, record.source) for _, _, text in sentences]
        changes: list[list[tuple[Span, str]]] = [[] for _ in batch]
        for (index, span, text), own, order in zip(
            sentences, parts, self._preorderer(parts), strict=True
        ):
            if order != sorted(order):
                changes[index].append((span, _rearranged(text, own, order, record.source)))
        return [
            [splice(request.text, own)] if own else []
            for request, own in zip(batch, changes, strict=True)
        ]


class TrainedParaphraser:
    def __init__(self, folder: Path) -> None:
        self._record = Record.load(folder, "paraphraser")
        self._model = Int8Seq2Seq(folder / INT8)

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        """Each rewrite changes one sentence. Every sentence's best comes before any second best."""
        tokenizer = self._model.tokenizer
        encoded = [
            (each, tokenizer.encode(each[2]).ids) for each in _sentences(batch, self._record)
        ]
        encoded = [(each, ids) for each, ids in encoded if len(ids) <= _MAX_TOKENS]
        inputs = [ids for _, ids in encoded]
        decoding = Decoding(2 * max(map(len, inputs), default=0), _BEAMS)
        ranked: list[list[tuple[int, str]]] = [[] for _ in batch]
        for ((index, span, text), _), outputs in zip(
            encoded, self._model.generate(inputs, decoding), strict=True
        ):
            ranked[index] += [
                (rank, splice(batch[index].text, [(span, output.strip())]))
                for rank, output in enumerate(tokenizer.decode_batch(outputs))
                if output.strip() != text
            ]
        return [[text for _, text in sorted(rewrites)] for rewrites in ranked]


# The role under [models], the word after `train`, and the editor.
TRAINED_EDITORS: Mapping[EditStyle, tuple[str, str, Callable[[Path], Editor]]] = {
    EditStyle.REORDER: ("preorderer", "preorder", ReorderingEditor),
    EditStyle.SEQ2SEQ: ("paraphraser", "paraphraser", TrainedParaphraser),
}


def trained_editor(style: EditStyle, options: Options) -> tuple[Callable[[Path], Editor], Path]:
    role, kind, editor = TRAINED_EDITORS[style]
    if role not in options.models:
        raise SetupError(
            f"the method {options.method} needs a folder from `prephrase train {kind}`; "
            f"name it as {role} under [models] in the settings"
        )
    folder = Path(options.models[role])
    Record.load(folder, kind)
    return editor, folder
