"""A corpus that is fit to train on, with a development split."""

import hashlib
import random
from collections.abc import Sequence
from typing import NamedTuple, Self

import py3langid

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.words import closed_up, words
from prephrase_models.preorderer import MAX_WORDS

MIN_PAIRS = 100
_MOST_CHARACTERS = 1_000
_DEV_SHARE, _MOST_DEV = 0.1, 300
_SAMPLES, _SAMPLE_SENTENCES = 5, 20


class Gold(NamedTuple):
    tokens: Sequence[str]  # Of the source.
    links: Sequence[tuple[int, int]]


class Sentence(NamedTuple):
    source: str
    target: str
    gold: Gold | None = None


def _check_language(texts: Sequence[str], language: str, side: str) -> None:
    """Refuse only what is clearly another language: close ones are easily confused."""
    from langcodes import tag_distance

    found = []
    for start in range(_SAMPLES):
        sample = " ".join(texts[start::_SAMPLES][:_SAMPLE_SENTENCES])
        ranking = [code for code, _ in py3langid.rank(closed_up(sample, language))]
        if language not in ranking or ranking[0] == language:
            return
        found.append(ranking[0])
    likeliest = max(found, key=found.count)
    if tag_distance(language, likeliest) > 25:
        raise InputError(
            f"the corpus's {side} texts look like {likeliest!r}, not {language!r}; "
            "check --from and --to"
        )


class Corpus(NamedTuple):
    name: str
    languages: LanguagePair
    sentences: list[Sentence]  # Shuffled, with the development split first.
    dev_size: int

    @classmethod
    def of(cls, name: str, languages: LanguagePair, sentences: Sequence[Sentence]) -> Self:
        languages = languages.primary()
        # One pair a source, so that no development sentence is also trained on.
        distinct = {
            "".join(each.source.split()): each
            for each in sentences
            if all(0 < len(text.strip()) <= _MOST_CHARACTERS for text in each[:2])
            and len(words(each.source, languages.source)) <= MAX_WORDS
        }
        if len(distinct) < MIN_PAIRS:
            raise InputError(
                f"{name} has {len(distinct)} different pair(s) of up to {MAX_WORDS} words; "
                f"training needs {MIN_PAIRS} or more"
            )
        usable = random.Random(0).sample(list(distinct.values()), len(distinct))
        _check_language([each.source for each in usable], languages.source, "source")
        _check_language([each.target for each in usable], languages.target, "target")
        return cls(name, languages, usable, min(int(_DEV_SHARE * len(usable)), _MOST_DEV))

    def digest(self) -> str:
        return hashlib.sha256(repr((self.languages, self.sentences)).encode()).hexdigest()
