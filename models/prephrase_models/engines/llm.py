"""A GGUF chat or translation model as a local engine."""

from collections.abc import Sequence

from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase_models.engines.sentences import in_sentences
from prephrase_models.language_tags import language_name
from prephrase_models.llm import ChatModel, Question, Turn
from prephrase_models.memory import Memory

# In every turn, since translation models were trained without a system turn.
_TASK = "Translate this {source} text into {target}. Write only the translation.\n\n"
_WINDOW = 1_000  # Bytes of one sentence.


class LlmEngine:
    takes_codes = False

    def __init__(self, model: ChatModel, memory: Memory | None = None) -> None:
        self._model, self._memory = model, memory

    def check(self, languages: LanguagePair) -> None:
        """A GGUF file does not say which languages it knows."""

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        source, target = map(language_name, languages)
        task = _TASK.format(source=source, target=target)

        def translate(texts: list[str]) -> list[str]:
            found = self._memory.examples(texts) if self._memory else [[] for _ in texts]
            questions = []
            for text, examples in zip(texts, found, strict=True):
                turns: list[Turn] = []
                for example in examples:
                    turns += [("user", task + example.source), ("assistant", example.target)]
                questions.append(Question((*turns, ("user", task + text)), len(text.encode()) + 24))
            # A sentence has no line break, and its translation must gain none.
            answers = self._model.answer(questions)
            return [" ".join(filter(None, answer.splitlines())) for answer in answers]

        return in_sentences(batch, languages, lambda text: len(text.encode()) <= _WINDOW, translate)
