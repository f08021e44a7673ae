"""Builds each role from the options, and loads each model once."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from prephrase.options import Options
from prephrase.roles import Aligner, Detector, Editor, EditStyle, Engine, Estimator
from prephrase_models.catalogue import Entry, model_for
from prephrase_models.editors.checked import CheckedEditor
from prephrase_models.editors.english_rules import RuleEditor
from prephrase_models.editors.masked_lm import MaskedLmEditor
from prephrase_models.editors.paraphraser import T5Paraphraser
from prephrase_models.engines import EngineChoice
from prephrase_models.entailment import Entailment
from prephrase_models.estimator import Selector
from prephrase_models.features import Features
from prephrase_models.heads import SHIPPED, Heads
from prephrase_models.lexicon import Lexicon
from prephrase_models.runtime import Encoder, Int8Runtime, Seq2Seq
from prephrase_models.store import Store
from prephrase_models.word_vectors import WordVectors

T = TypeVar("T")


class Models:
    """Safe to call from any thread. A first call may download, convert and load for minutes."""

    def __init__(self, runtime: Int8Runtime | None = None) -> None:
        self.store = Store()
        self._runtime = runtime or Int8Runtime()
        self._made: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}
        self.loaded: list[str] = []

    def _once(self, key: object, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._made:
                self._made[key] = make()
            made: T = self._made[key]
            return made

    def _load(self, entry: Entry, loader: Callable[..., T]) -> T:
        def load() -> T:
            model = loader(entry, self.store.fetch(entry))
            self.loaded.append(entry.name)
            return model

        return self._once(self.store.folder_of(entry), load)

    def seq2seq(self, entry: Entry) -> Seq2Seq:
        return self._load(entry, self._runtime.seq2seq)

    def encoder(self, entry: Entry) -> Encoder:
        return self._load(entry, self._runtime.encoder)

    def word_vectors(self, entry: Entry) -> WordVectors:
        encoder = self.encoder(entry)
        return self._once((WordVectors, encoder), lambda: WordVectors(encoder))

    def _shared(self, make: Callable[..., T], *parts: object) -> T:
        """One object for each set of parts, so that all jobs' calls to it share batches."""
        return self._once((make, *parts), lambda: make(*parts))

    def engine(self, choice: EngineChoice) -> Engine:
        return self._once(choice.identity, lambda: choice.open(self.seq2seq))

    def features(self, entry: Entry) -> Features:
        return self._shared(Features, self.word_vectors(entry))

    def _tuning(self, load: Callable[[Path], T], path: Path) -> T:
        """Read again when the file is trained anew."""
        return self._once((path, path.stat().st_mtime_ns), lambda: load(path))

    def aligner(self, options: Options) -> Aligner:
        from prephrase_models.aligner import TransportAligner  # POT takes a second to import.

        entry = model_for("aligner", options)
        lexicon = self._tuning(Lexicon.load, entry.tuning) if entry.tuning else None
        return self._shared(TransportAligner, self.word_vectors(entry), lexicon)

    def _selector(self, role: str, options: Options) -> Selector:
        entry = model_for(role, options)
        heads = self._tuning(Heads.load, entry.tuning or SHIPPED)
        return self._shared(Selector, self.features(entry), heads)

    def estimator(self, options: Options) -> Estimator:
        return self._selector("estimator", options)

    def detector(self, options: Options) -> Detector:
        return self._selector("detector", options)

    def _with_head(self, make: Callable[[Encoder, Path], T], role: str, options: Options) -> T:
        entry = model_for(role, options)
        return self._shared(make, self.encoder(entry), self.store.folder_of(entry))

    def editor(self, style: EditStyle, options: Options) -> Editor:
        if style is EditStyle.RULES:
            return self._shared(RuleEditor)
        editor: Editor
        if style is EditStyle.PARAPHRASE:
            editor = self._shared(T5Paraphraser, self.seq2seq(model_for("editor", options)))
        else:
            editor = self._with_head(MaskedLmEditor, "substituter", options)
        entailment = self._with_head(Entailment, "entailment", options)
        return self._shared(CheckedEditor, editor, entailment)
