"""T5 models as a local engine, with greedy decoding."""

from collections.abc import Mapping, Sequence

import regex

from prephrase.errors import SetupError
from prephrase.guards.translation import runs_away
from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase_models.catalogue import Entry
from prephrase_models.engines.sentences import in_sentences
from prephrase_models.runtime import Decoding, Seq2Seq

_LANGUAGE_NAMES = {
    "en": "English",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "ro": "Romanian",
}
# The model accepts 512 tokens, but starts to skip clauses long before that.
_WINDOW = 110
# The vocabulary lacks some letters, and the model writes <unk> for them. The context says which.
_LOST_LETTERS = {
    "de": {r"(?<!\w)<unk>(?=ff|st|l(?!t)|ko|rt|d)": "Ö", r"(?<!\w)<unk>(?=\p{Ll})": "Ä"},
    "es": {
        r"<unk>(?=ltim|nic|til)": "ú",
        r"(?<=a|se|ni|pa)<unk>(?=[oa])": "ñ",
        r"(?<=\w)<unk>": "í",
    },
    "fr": {
        r"(?<=^|[.!?«:] ?)<unk>(?= \w)": "À",
        r"(?<!\w)<unk>(?=a\b)": "Ç",
        r"(?<!\w)<unk>(?=tre|tes)": "Ê",
        r"<unk>(?=u|il)": "œ",
        r"(?<=[ao])<unk>(?=l\b)|(?<=gu)<unk>(?=s?\b)": "ë",
        r"(?<=[aou])<unk>": "ï",
    },
}
_ODD_WORD = regex.compile(r"\w*[^\w\s.,!?'\"()-]+\w*|\w*[^\x00-\x7f]\w*")


def prompts_of(entry: Entry) -> dict[str, str]:
    """The words that ask a T5 model of the catalogue for each of its pairs."""
    names = {pair: [_LANGUAGE_NAMES[code] for code in pair.split("-")] for pair in entry.pairs}
    return {pair: entry.prompt.format(source=a, target=b) for pair, (a, b) in names.items()}


class T5Engine:
    takes_codes = False

    def __init__(self, name: str, prompts: Mapping[str, str], model: Seq2Seq) -> None:
        self._name, self._prompts, self._model = name, prompts, model
        self._unknown = model.tokenizer.token_to_id("<unk>")

    def check(self, languages: LanguagePair) -> None:
        if "-".join(languages.primary()) not in self._prompts:
            pairs = ", ".join(self._prompts) or "no task_specific_params in its config.json"
            raise SetupError(f"{self._name} does not translate {languages}; it has {pairs}")

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        self.check(languages)
        pair = languages.primary()

        def translate(chunks: list[str]) -> list[str]:
            hiding = [self._hide_unknown_words(chunk) for chunk in chunks]
            outputs = self._decode(self._prompts["-".join(pair)], [text for text, _ in hiding])
            return [
                _reveal(_respelt(output, pair.target), hidden) or chunk
                for chunk, (_, hidden), output in zip(chunks, hiding, outputs, strict=True)
            ]

        return in_sentences(batch, languages, self._fits, translate)

    def _fits(self, text: str) -> bool:
        return len(text) <= _WINDOW or len(self._ids(text)) <= _WINDOW

    def _ids(self, text: str) -> list[int]:
        return list(self._model.tokenizer.encode(text).ids)

    def _hide_unknown_words(self, text: str) -> tuple[str, dict[str, str]]:
        """Swap in a name for each word that the vocabulary cannot spell, as it would be lost."""
        hidden: dict[str, str] = {}
        names = (name for number in range(1, 1000) if (name := f"Q{number}") not in text)

        def hide(match: regex.Match[str]) -> str:
            if self._unknown not in self._ids(match[0]):
                return match[0]
            name = next(names)
            hidden[name] = match[0]
            return name

        return _ODD_WORD.sub(hide, text), hidden

    def _decode(self, prompt: str, texts: list[str], no_repeat: int = 0) -> list[str]:
        inputs = [self._ids(prompt + text) for text in texts]
        decoding = Decoding(3 * max(map(len, inputs), default=0), no_repeat=no_repeat, slack=0)
        generated = [best for best, *_ in self._model.generate(inputs, decoding)]
        outputs = self._model.tokenizer.decode_batch(generated, skip_special_tokens=False)
        if not no_repeat:
            looping = [
                index
                for index, ids in enumerate(generated)
                if len(ids) >= 3 * len(inputs[index]) or runs_away(texts[index], outputs[index])
            ]
            redone = self._decode(prompt, [texts[index] for index in looping], no_repeat=4)
            for index, output in zip(looping, redone, strict=True):
                outputs[index] = output
        return outputs


def _respelt(output: str, language: str) -> str:
    if "<" in output:
        for pattern, letter in _LOST_LETTERS.get(language, {}).items():
            output = regex.sub(pattern, letter, output)
        output = regex.sub(r" ?<\w+>(?= )|<\w+>", "", output)
    return output.strip()


def _reveal(output: str, hidden: dict[str, str]) -> str:
    for name, word in reversed(hidden.items()):
        output = output.replace(name, word) if name in output else f"{output} {word}".strip()
    return output
