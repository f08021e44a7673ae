"""Holds a neural editor to the original's meaning."""

from collections.abc import Sequence

from prephrase.guards.edits import edit_fault
from prephrase.roles import Editor, EditRequest
from prephrase_models.entailment import Entailment

_MIN_EQUIVALENCE = 0.98
_SPARE_REWRITES = 2  # Checked beyond those wanted, since some will fail.


class CheckedEditor:
    def __init__(self, editor: Editor, entailment: Entailment) -> None:
        self._editor, self._entailment = editor, entailment

    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        # The guards go first, since they cost almost nothing.
        shortlists = [
            [
                text
                for text in dict.fromkeys(rewrites)
                if text not in request.avoid
                and not edit_fault(request.original, text, request.protected, request.language)
            ][: request.wanted + _SPARE_REWRITES]
            for request, rewrites in zip(batch, self._editor.rewrite(batch), strict=True)
        ]
        pairs = [
            (request.text, text)
            for request, texts in zip(batch, shortlists, strict=True)
            for text in texts
        ]
        scores = iter(self._entailment.equivalence(pairs))
        return [
            [text for text in texts if next(scores) >= _MIN_EQUIVALENCE] for texts in shortlists
        ]
