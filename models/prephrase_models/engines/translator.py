"""Marian (OPUS-MT), M2M100, NLLB, mBART and MADLAD as local engines."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair
from prephrase.roles import Engine
from prephrase.segment import Segment
from prephrase_models.devices import Device
from prephrase_models.engines.sentences import in_sentences
from prephrase_models.engines.t5 import T5Engine
from prephrase_models.runtime import Int8Seq2Seq, Int8Translator, Tokens, load_tokenizer

TRANSLATOR_FILE = "translator.json"
# As in >>deu<< (Marian), __de__ (M2M100), <2de> (MADLAD), deu_Latn (NLLB) and de_DE (mBART).
LANGUAGE_MARK = re.compile(
    r"(?:>>|__|<2)([a-z]{2,3}(?:_[A-Z]\w{1,3})?)(?:<<|__|>)|([a-z]{3}_[A-Z][a-z]{3})|([a-z]{2})_[A-Z]{2}"
)

_END = "</s>"
_BEAMS = 4
_WINDOW = 200  # Subwords. These models skip clauses in longer text.
_SAME_LANGUAGE = 5  # As a CLDR distance: it joins regions, and keeps Chinese scripts apart.


class _Spelling(NamedTuple):
    split: Callable[[str], Tokens]
    join: Callable[[Tokens], str]


def _spelling(folder: Path) -> _Spelling:
    if (folder / "tokenizer.json").is_file():
        tokenizer = load_tokenizer(folder)
        return _Spelling(
            lambda text: tokenizer.encode(text, add_special_tokens=False).tokens,
            lambda tokens: tokenizer.decoder.decode(tokens),
        )
    from sentencepiece import SentencePieceProcessor

    file = next(iter([*folder.glob("source.spm"), *folder.glob("*.model")]))
    pieces = SentencePieceProcessor(model_proto=file.read_bytes())
    return _Spelling(
        partial(pieces.encode, out_type=str), lambda tokens: "".join(tokens).replace("▁", " ")
    )


class Translator:
    takes_codes = False

    def __init__(
        self, name: str, family: str, marks: Sequence[str], folder: Path, device: Device
    ) -> None:
        self._name, self._family = name, family
        found = filter(None, map(LANGUAGE_MARK.fullmatch, marks))
        self._marks = {mark[mark.lastindex or 0].replace("_", "-"): mark[0] for mark in found}
        self._spelling = _spelling(folder)
        self._model = Int8Translator(folder, device)

    def _mark(self, language: str) -> str:
        from langcodes import closest_supported_match, tag_is_valid

        known = [tag for tag in self._marks if tag_is_valid(tag)]
        if tag := closest_supported_match(language, known, _SAME_LANGUAGE):
            return self._marks[tag]
        raise SetupError(f"{self._name} does not know the language {language}")

    def _frame(self, languages: LanguagePair) -> tuple[Tokens, Tokens, Tokens]:
        """The tokens before and after the source, and those that begin the translation."""
        if not self._marks:
            return [], [_END], []
        target = self._mark(languages.target)
        if self._family == "marian":
            return [target], [_END], []
        if self._family in ("t5", "mt5"):
            return self._spelling.split(target), [_END], []
        source = self._mark(languages.source)
        if self._family == "mbart":
            return [], [_END, source], [target]
        return [source], [_END], [target]

    def check(self, languages: LanguagePair) -> None:
        self._frame(languages)

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        before, after, start = self._frame(languages)
        split, join = self._spelling

        def translate(texts: list[str]) -> list[str]:
            inputs = [[*before, *split(text), *after] for text in texts]
            results = self._model.translate(
                inputs,
                [start] * len(inputs) if start else (),
                beam_size=_BEAMS,
                disable_unk=True,
            )
            return [join([t for t in best if t not in start]).strip() for best, *_ in results]

        return in_sentences(batch, languages, lambda text: len(split(text)) <= _WINDOW, translate)


def open_translator(name: str, folder: Path, device: Device) -> Engine:
    description = json.loads((folder / TRANSLATOR_FILE).read_bytes())
    family, marks = description["family"], description["marks"]
    if family in ("t5", "mt5") and not marks:
        return T5Engine(name, description["prompts"], Int8Seq2Seq(folder, device))
    return Translator(name, family, marks, folder, device)
