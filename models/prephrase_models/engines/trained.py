"""A folder from `train translator` as an engine."""

from collections.abc import Sequence
from pathlib import Path

from prephrase.errors import SetupError
from prephrase.guards.translation import runs_away
from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase.words import words
from prephrase_models.engines.sentences import in_sentences
from prephrase_models.patterns import ORIGINAL, model_input, spaced
from prephrase_models.preorderer import MAX_WORDS, Preorderer
from prephrase_models.runtime import Decoding, Int8Seq2Seq
from prephrase_models.trained import INT8, PREORDERER, Record

_BEAMS = 4
_MOST_TOKENS = 300  # With its reordered copy, a source must still fit mBART's 1,024 positions.


def require_pair(folder: Path, record: Record, languages: LanguagePair) -> None:
    if languages.primary() != record.languages:
        raise SetupError(f"{folder} translates {record.languages}, not {languages}")


class TrainedEngine:
    takes_codes = False

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, Record.load(folder, "translator")
        self._model = Int8Seq2Seq(folder / INT8)
        is_plain = self._record.test_pattern == ORIGINAL
        self._preorderer = None if is_plain else Preorderer(folder / PREORDERER)

    def check(self, languages: LanguagePair) -> None:
        require_pair(self._folder, self._record, languages)

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        self.check(languages)
        return in_sentences(batch, languages, self._fits, self._translate)

    def _fits(self, text: str) -> bool:
        text = spaced(text, self._record.source)
        return (
            text.count(" ") < MAX_WORDS and len(self._model.tokenizer.encode(text)) <= _MOST_TOKENS
        )

    def _translate(self, texts: list[str]) -> list[str]:
        return self.generate(self._inputs([spaced(text, self._record.source) for text in texts]))

    def _inputs(self, sources: Sequence[str]) -> list[str]:
        record = self._record
        moved: Sequence[Sequence[str]] = [()] * len(sources)
        if self._preorderer:
            sentences = [words(text, record.source) for text in sources]
            orders = zip(sentences, self._preorderer(sentences), strict=True)
            moved = [[sentence[index] for index in order] for sentence, order in orders]
        pairs = zip(sources, moved, strict=True)
        return [model_input(record.pattern, record.test_pattern, *pair) for pair in pairs]

    def generate(self, inputs: Sequence[str], no_repeat: int = 0) -> list[str]:
        """Translate texts from `model_input`."""
        tokenizer = self._model.tokenizer
        ids = [tokenizer.encode(text).ids for text in inputs]
        generated = self._model.generate(ids, Decoding(2 * _MOST_TOKENS, _BEAMS, no_repeat))
        outputs = [text.strip() for text in tokenizer.decode_batch([g[0] for g in generated])]
        looping = [at for at, text in enumerate(outputs) if runs_away(inputs[at], text)]
        if looping and not no_repeat:
            redone = self.generate([inputs[at] for at in looping], no_repeat=2)
            for at, text in zip(looping, redone, strict=True):
                outputs[at] = text
        return outputs
