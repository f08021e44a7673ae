"""Builds each role from the options, and loads each model once."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from prephrase.options import Options
from prephrase.roles import Aligner, Detector, Editor, EditStyle, Engine, Estimator
from prephrase_models.catalogue import Entry, model_for
from prephrase_models.engines import EngineChoice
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

    def aligner(self, options: Options) -> Aligner:
        from prephrase_models.aligner import TransportAligner

        return self._shared(TransportAligner, self.word_vectors(model_for("aligner", options)))

    def estimator(self, options: Options) -> Estimator:
        from prephrase_models.estimator import CoverageEstimator

        return self._shared(CoverageEstimator, self.word_vectors(model_for("estimator", options)))

    def detector(self, options: Options) -> Detector:
        from prephrase_models.estimator import CoverageEstimator

        return self._shared(CoverageEstimator, self.word_vectors(model_for("detector", options)))

    def editor(self, style: EditStyle, options: Options) -> Editor:
        from prephrase_models.editors.masked_lm import MaskedLmEditor
        from prephrase_models.editors.paraphraser import T5Paraphraser

        if style is EditStyle.PARAPHRASE:
            return self._shared(T5Paraphraser, self.seq2seq(model_for("editor", options)))
        entry = model_for("substituter", options)
        return self._shared(MaskedLmEditor, self.encoder(entry), self.store.folder_of(entry))
