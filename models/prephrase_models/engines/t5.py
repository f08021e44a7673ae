"""T5 models as a local engine, with greedy decoding."""

from collections.abc import Iterator, Sequence

import regex

from prephrase.errors import SetupError
from prephrase.guards.translation import runs_away
from prephrase.languages import LanguagePair
from prephrase.segment import Segment, Span
from prephrase.text import has_words, sentence_spans, splice, trimmed
from prephrase_models.catalogue import Entry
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
_CUTS = [regex.compile(pattern) for pattern in (r"[;:]\s", r",\s", r"\s", r"\X")]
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


def prompt_for(entry: Entry, languages: LanguagePair) -> str | None:
    """The words that ask a T5 model for this pair, or None if it lacks the pair."""
    source, target = languages.primary()
    if f"{source}-{target}" not in entry.pairs:
        return None
    return entry.prompt.format(source=_LANGUAGE_NAMES[source], target=_LANGUAGE_NAMES[target])


def require_prompt(entry: Entry, languages: LanguagePair) -> str:
    prompt = prompt_for(entry, languages)
    if prompt is None:
        pairs = ", ".join(entry.pairs)
        raise SetupError(f"{entry.name} does not translate {languages}; it has {pairs}")
    return prompt


class T5Engine:
    takes_codes = False

    def __init__(self, entry: Entry, model: Seq2Seq) -> None:
        self._entry, self._model = entry, model
        self._unknown = model.tokenizer.token_to_id("<unk>")

    def check(self, languages: LanguagePair) -> None:
        require_prompt(self._entry, languages)

    def translate(self, batch: Sequence[Segment], languages: LanguagePair) -> list[Segment]:
        prompt = require_prompt(self._entry, languages)
        layouts = [list(self._chunks(item.text, languages.primary().source)) for item in batch]
        chunks = {
            span.of(item.text): self._hide_unknown_words(span.of(item.text))
            for item, spans in zip(batch, layouts, strict=True)
            for span in spans
        }
        outputs = self._decode(prompt, [text for text, _ in chunks.values()])
        outputs = [_respelt(output, languages.primary().target) for output in outputs]
        translated = {
            chunk: _reveal(output, hidden) or chunk
            for (chunk, (_, hidden)), output in zip(chunks.items(), outputs, strict=True)
        }
        return [
            Segment(splice(item.text, [(span, translated[span.of(item.text)]) for span in spans]))
            for item, spans in zip(batch, layouts, strict=True)
        ]

    def _ids(self, text: str) -> list[int]:
        return list(self._model.tokenizer.encode(text).ids)

    def _chunks(self, text: str, language: str) -> Iterator[Span]:
        """Sentences, with overlong ones halved at the best break near their middle."""
        pending = sentence_spans(text, language)[::-1]
        while pending:
            span = pending.pop()
            chunk = span.of(text)
            if len(chunk) > _WINDOW and len(self._ids(chunk)) > _WINDOW:
                inner = (len(chunk) // 5, len(chunk) * 4 // 5)
                cuts = next(c for p in _CUTS if (c := [m.end() for m in p.finditer(chunk, *inner)]))
                cut = span.start + min(cuts, key=lambda at: abs(at - len(chunk) // 2))
                halves = Span(cut, span.end), Span(span.start, cut)
                pending += [trimmed(text, half) for half in halves]
            elif has_words(chunk):
                yield span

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
        decoding = Decoding(3 * max(map(len, inputs), default=0), no_repeat=no_repeat)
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
