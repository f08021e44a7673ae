"""English texts for timing, each with a person's translation. No constant was tuned on `test`."""

import random
from functools import cache
from typing import NamedTuple

from data import DATA, part_of, read, translations

_SHORT_WORDS = 6
_PARAGRAPH_WORDS = 60


class Text(NamedTuple):
    source: str
    reference: str
    language: str  # The reference's.


def _from_set(name, part):
    rows = translations(name, part)
    return [Text(row["source"], row["reference"], name[-2:]) for row in rows]


def _from_japanese(corpus, part):
    rows = read(DATA / "parallel" / f"{corpus}.ja-en.train.jsonl.gz")
    return [Text(row["reference"], row["source"], "ja") for row in rows if part_of(row) == part]


def _paragraphs(texts):
    run = []
    for text in texts:
        run.append(text)
        source = " ".join(each.source for each in run)
        if len(source.split()) >= _PARAGRAPH_WORDS:
            yield Text(source, " ".join(each.reference for each in run), text.language)
            run = []


@cache
def _pool(shape, part):
    if shape == "sentence":
        texts = _from_set("wmt22.en-de", part)
    elif shape == "short":
        texts = _from_set("salesforce-xml.en-de", part) + _from_japanese("tanaka", part)
        texts = [text for text in texts if len(text.source.split()) <= _SHORT_WORDS]
    else:
        sets = [_from_set(name, part) for name in ("wmt22.en-de", "ntrex.en-fr")]
        texts = [
            each for run in (*sets, _from_japanese("kyoto", part)) for each in _paragraphs(run)
        ]
    texts = list({text.source: text for text in texts}.values())
    random.Random(1).shuffle(texts)
    return texts


def workloads(shape, sizes, part="test"):
    """A list for each size, of `short` strings, `sentence`s or `long` paragraphs. None recurs."""
    pool = iter(_pool(shape, part))
    return [[next(pool) for _ in range(size)] for size in sizes]
