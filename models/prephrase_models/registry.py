"""Builds each role from the options, and loads each model once."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from prephrase.options import Options
from prephrase.roles import Aligner, Detector, Editor, EditStyle, Engine, Estimator
from prephrase_models.aligner import TransportAligner
from prephrase_models.catalogue import (
    JAPANESE_SUBSTITUTER,
    RETRIEVER,
    SERVER,
    Entry,
    catalogue,
    model_for,
)
from prephrase_models.devices import Backend, Device, Devices
from prephrase_models.editors.checked import CheckedEditor
from prephrase_models.editors.english_rules import RuleEditor
from prephrase_models.editors.japanese_rules import JapaneseRuleEditor
from prephrase_models.editors.japanese_substituter import JapaneseSubstituter
from prephrase_models.editors.llm import LlmEditor
from prephrase_models.editors.masked_lm import MaskedLmEditor
from prephrase_models.editors.paraphraser import T5Paraphraser
from prephrase_models.editors.trained import TRAINED_EDITORS, trained_editor
from prephrase_models.engines import EngineChoice
from prephrase_models.engines.trained import TrainedEngine
from prephrase_models.engines.translator import open_translator
from prephrase_models.entailment import Entailment
from prephrase_models.estimator import Selector
from prephrase_models.extras import require
from prephrase_models.features import Features
from prephrase_models.heads import SHIPPED, Heads
from prephrase_models.lexicon import Lexicon
from prephrase_models.llm import ChatModel
from prephrase_models.llm.server import ServerModel
from prephrase_models.memory import Embed
from prephrase_models.memory.embedder import embed
from prephrase_models.otalign import OtAligner
from prephrase_models.runtime import Encoder, Int8Encoder, Int8Runtime, Seq2Seq, megabytes_in
from prephrase_models.store import Store
from prephrase_models.trained import RECORD_FILE
from prephrase_models.word_vectors import WordVectors

if TYPE_CHECKING:
    from prephrase_models.estimators.judge import Judge

T = TypeVar("T")


class Models:
    """Safe to call from any thread. A first call may download, convert and load for minutes."""

    def __init__(self, runtime: Int8Runtime | None = None) -> None:
        self.store, self.devices = Store(), Devices()
        self._runtime = runtime or Int8Runtime(self.devices)
        self._made: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}
        self.loaded: list[str] = []
        self.slow_roles: set[object] = set()  # Each needs a queue of its own, to hold up no other.

    def _once(self, key: object, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._made:
                self._made[key] = make()
            made: T = self._made[key]
            return made

    def _load(self, entry: Entry, loader: Callable[..., T]) -> T:
        def load() -> T:
            model = self.store.load(entry, partial(loader, entry))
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

    def _slow(self, role: T) -> T:
        self.slow_roles.add(role)
        return role

    def engine(self, choice: EngineChoice) -> Engine:
        return choice.open(self)

    def translator(self, entry: Entry) -> Engine:
        def load(entry: Entry, folder: Path) -> Engine:
            return self._runtime.place(partial(open_translator, entry.name), folder)

        return self._load(entry, load)

    def gguf(self, entry: Entry) -> ChatModel:
        def load(entry: Entry, file: Path) -> ChatModel:
            from prephrase_models.llm.gguf import CONTEXT_MEGABYTES, GgufModel

            megabytes = file.stat().st_size // 10**6 + CONTEXT_MEGABYTES
            return self.devices.load(Backend.LLAMA, megabytes, partial(GgufModel, file))

        return self._load(entry, load)

    def embedder(self) -> Embed:
        require("vectors", "retrieval by vectors")
        load = partial(self._runtime.place, Int8Encoder)
        return partial(embed, self._load(catalogue()[RETRIEVER], lambda _, folder: load(folder)))

    def _judge(self, entry: Entry) -> "Judge":
        def load(entry: Entry, folder: Path) -> "Judge":
            judge: Callable[[Path, Device], Judge]
            if entry.kind == "comet":
                from prephrase_models.estimators.comet import Comet as judge
            else:
                from prephrase_models.estimators.metricx import MetricX as judge
            return self.devices.load(Backend.TORCH, megabytes_in(folder), partial(judge, folder))

        return self._slow(self._load(entry, load))

    def features(self, entry: Entry) -> Features:
        return self._shared(Features, self.word_vectors(entry))

    def _tuning(self, load: Callable[[Path], T], path: Path) -> T:
        """Read again when the file is trained anew."""
        return self._once((path, path.stat().st_mtime_ns), lambda: load(path))

    def aligner(self, options: Options) -> Aligner:
        entry = model_for("aligner", options)
        if entry.kind == "otalign":
            return self._shared(OtAligner, self.word_vectors(entry))
        lexicon = self._tuning(Lexicon.load, entry.tuning) if entry.tuning else None
        return self._shared(TransportAligner, self.word_vectors(entry), lexicon)

    def _selector(self, entry: Entry) -> Selector:
        heads = self._tuning(Heads.load, entry.tuning or SHIPPED)
        return self._shared(Selector, self.features(entry), heads)

    def estimator(self, options: Options) -> Estimator:
        entry = model_for("estimator", options)
        if entry.kind == "encoder":
            return self._selector(entry)
        judge = self._judge(entry)
        return self._slow(self._shared(type(judge).with_margin, judge, entry.margin))

    def detector(self, options: Options) -> Detector:
        entry = model_for("detector", options)
        return self._selector(entry) if entry.kind == "encoder" else self._judge(entry)

    def _with_head(self, make: Callable[[Encoder, Path], T], role: str, options: Options) -> T:
        entry = model_for(role, options)
        return self._shared(make, self.encoder(entry), self.store.folder_of(entry))

    def editor(self, style: EditStyle, options: Options) -> Editor:
        if style is EditStyle.RULES:
            return self._shared(RuleEditor)
        if style is EditStyle.PARAPHRASE and model_for("editor", options).is_llm:
            return self._llm_editor("en", options)
        editor: Editor
        if style is EditStyle.PARAPHRASE:
            editor = self._shared(T5Paraphraser, self.seq2seq(model_for("editor", options)))
        else:
            editor = self._with_head(MaskedLmEditor, "substituter", options)
        entailment = self._with_head(Entailment, "entailment", options)
        return self._shared(CheckedEditor, editor, entailment)

    def editor_for(self, style: EditStyle, language: str, options: Options) -> Editor:
        if style in TRAINED_EDITORS:
            make, folder = trained_editor(style, options)
            return self._tuning(lambda record: make(record.parent), folder / RECORD_FILE)
        if style is EditStyle.PARAPHRASE and model_for("editor", options).is_llm:
            return self._llm_editor(language, options)
        if language != "ja":
            return self.editor(style, options)
        if style is EditStyle.RULES:
            return self._shared(JapaneseRuleEditor)
        entry, vectors = catalogue()[JAPANESE_SUBSTITUTER], self.word_vectors(catalogue()["labse"])
        folder = self.store.folder_of(entry)
        return self._shared(JapaneseSubstituter, self.encoder(entry), folder, vectors)

    def trained_engine(self, folder: Path) -> Engine:
        return self._tuning(lambda record: TrainedEngine(record.parent), folder / RECORD_FILE)

    def _llm_editor(self, language: str, options: Options) -> Editor:
        entry = model_for("editor", options)
        if entry.kind == SERVER:
            require("openai", "an editor on a server")
            key = (SERVER, *options.editor_options.items())
            model: ChatModel = self._once(key, lambda: ServerModel(options.editor_options))
        else:
            model = self.gguf(entry)
        role = "entailment" if language == "en" else "multilingual_entailment"
        entailment = self._with_head(Entailment, role, options)
        return self._slow(self._shared(CheckedEditor, self._shared(LlmEditor, model), entailment))
