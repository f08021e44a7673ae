"""A small Japanese-English corpus with known word links."""

import random
from itertools import product

SUBJECTS = {"先生": "teacher", "医者": "doctor", "学生": "student", "歌手": "singer", "猫": "cat"}
COLOURS = {"赤い": "red", "青い": "blue", "古い": "old", "小さな": "small"}
THINGS = {"本": "book", "車": "car", "時計": "clock", "帽子": "hat", "椅子": "chair"}
VERBS = {"買う": "buys", "売る": "sells", "探す": "seeks"}
LINKS = [[0, 1], [2, 4], [3, 5], [5, 2], [6, 6]]


def _row(subject, colour, thing, verb):
    source = [subject, "は", colour, thing, "を", verb, "。"]
    target = ["the", SUBJECTS[subject], VERBS[verb], "the", COLOURS[colour], THINGS[thing], "."]
    return {
        "lp": "ja-en",
        "source": "".join(source),
        "reference": " ".join(target),
        "source_tokens": source,
        "target_tokens": target,
        "sure": LINKS,
    }


_ROWS = [_row(*words) for words in product(SUBJECTS, COLOURS, THINGS, VERBS)]
random.Random(0).shuffle(_ROWS)
UNSEEN, SEEN = _ROWS[:20], _ROWS[20:]


def without_links(rows):
    return [{name: row[name] for name in ("lp", "source", "reference")} for row in rows]
