"""Rewrites of Japanese by rule: shorter sentences, full forms, other spellings and endings."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.resources import files

import regex

from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import splice
from prephrase.words import Morpheme, closed_up, morphemes

Changes = list[tuple[Span, str]]
Rule = Callable[[str, list[Morpheme]], Changes]

_ODD_WIDTH = regex.compile(r"[０-９Ａ-Ｚａ-ｚ\uff66-\uff9f]+")
_PREDICATE = ("動詞", "形容詞", "助動詞")
_POLITE_STEMS = dict(zip("うくぐすつぬぶむる", "いきぎしちにびみり", strict=True))
_PAST_ENDINGS = dict(
    zip("うくぐすつぬぶむる", "った いた いだ した った んだ んだ んだ った".split(), strict=True)
)
_NEGATIVE_STEMS = dict(zip("うくぐすつぬぶむる", "わかがさたなばまら", strict=True))
_CONTRACTIONS = {"てる": "てい", "でる": "でい"}
_EMPHASIS = regex.compile(r"(?<=[だた]|です|ます|ません|ない)[よわぞ]。")
_SHORTEST_CLAUSE = 8
# A full stop would end a condition, a reason or a report, and assert what it governs.
_HAS_SCOPE = regex.compile(
    r"[「」『』（）()？?]|もし|なら|たら|れば|場合|ので|から、|という|とい[うわっ]|との|そうだ|そうで"
    r"|らしい|よう[だで]|によ[るれ]|と[、思言考伝述話聞さ]|か。"
)


@cache
def _table(name: str) -> Mapping[str, str]:
    text = files(__package__).joinpath("japanese_words.txt").read_text(encoding="utf-8")
    swaps: dict[str, str] = {}
    for rule in text.partition(f"[{name}]\n")[2].partition("\n\n")[0].split():
        old, way, new = regex.split(r"([>=])", rule)
        swaps |= {old: new, new: old} if way == "=" else {old: new}
    return swaps


def _swapped(name: str, text: str, words: list[Morpheme]) -> Changes:
    changes = []
    for at, word in enumerate(words):
        new = _table(name).get(word.lemma)
        neighbours = [*words[max(at - 1, 0) : at], *words[at + 1 : at + 2]]
        is_compound = word.is_a("名詞") and any(w.is_a("名詞", "接頭詞") for w in neighbours)
        if new and not is_compound:
            stem = len(word.lemma) - bool(word.conjugation)  # Only the last kana inflects.
            changes.append((word.span, new[: len(new) - len(word.lemma) + stem] + word.text[stem:]))
    return changes


def _usual_widths(text: str, words: list[Morpheme]) -> Changes:
    runs = _ODD_WIDTH.finditer(text)
    return [(Span(*run.span()), unicodedata.normalize("NFKC", run[0])) for run in runs]


def _full_forms(text: str, words: list[Morpheme]) -> Changes:
    changes = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        after = following.lemma if following else ""
        if word.is_a("動詞,非自立") and word.lemma in _CONTRACTIONS:
            changes.append((word.span, _CONTRACTIONS[word.lemma] + word.text[1:]))
        elif word.text == "じゃ" and word.is_a("助詞") and after in ("ない", "ある"):
            if not regex.search(r"[か？?]", text[word.span.end :]):  # Else it asks for agreement.
                changes.append((word.span, "では"))
        elif word.text == "ん" and word.is_a("名詞,非自立") and after in ("だ", "です"):
            changes.append((word.span, "の"))
        elif word.is_a("助詞,終助詞") and _EMPHASIS.match(text, word.span.start):
            changes.append((word.span, ""))
    return changes


def _forms(verb: Morpheme) -> dict[str, str]:
    """Plain endings of a verb, by the polite ones that match them. Empty if it is irregular."""
    lemma, kind = verb.lemma, verb.conjugation
    stem, last = lemma[:-1], lemma[-1:]
    if kind == "一段" or lemma == "来る":
        polite, past, negative = stem, f"{stem}た", f"{stem}な"
    elif lemma == "する":
        polite, past, negative = "し", "した", "しな"
    elif kind.startswith("五段") and "特殊" not in kind and "ウ音便" not in kind:
        polite = stem + _POLITE_STEMS[last]
        past = stem + ("った" if "カ行促音便" in kind else _PAST_ENDINGS[last])
        negative = "な" if lemma == "ある" else f"{stem}{_NEGATIVE_STEMS[last]}な"
    else:
        return {}
    endings = {"ます": lemma, "ました": past, "ません": f"{negative}い"}
    endings["ませんでした"] = f"{negative}かった"
    return {polite + ending: plain for ending, plain in endings.items()}


def _other_register(text: str, words: list[Morpheme]) -> Changes:
    """End a statement politely if it is plain, and plainly if it is polite."""
    end = len(text.removesuffix("。"))
    if end == len(text):
        return []  # A heading or a label has no register.
    for at in reversed(range(max(len(words) - 6, 1), len(words) - 1)):
        word, before = words[at], words[at - 1]
        if word.is_a("動詞"):
            forms = _forms(word)
        elif word.lemma in ("だ", "です") and before.is_a("名詞"):
            forms = {"です": "だ", "でした": "だった"}
        else:
            continue
        forms |= {plain: polite for polite, plain in forms.items()}
        if word.lemma == "だ":
            forms |= {"である": "です", "であった": "でした"}
        if new := forms.get(text[word.span.start : end]):
            return [(Span(word.span.start, end), new)]
    return []


def _comma_after_topic(text: str, words: list[Morpheme]) -> Changes:
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if word.text == "は" and word.is_a("助詞,係助詞"):
            is_topic = before.is_a("名詞") and not after.is_a("記号", *_PREDICATE)
            return [(word.span, "は、")] if is_topic else []
    return []


def _split_sentence(text: str, words: list[Morpheme]) -> Changes:
    if _HAS_SCOPE.search(text):
        return []
    for before, word, comma in zip(words, words[1:], words[2:], strict=False):
        first, second = text[: word.span.start].rpartition("。")[2], text[comma.span.end :]
        second = second.partition("。")[0]
        if comma.text != "、" or min(len(first), len(second)) < _SHORTEST_CLAUSE:
            continue
        joint = Span(word.span.start, comma.span.end)
        if word.is_a("助詞,接続助詞") and before.is_a(*_PREDICATE) and before.form == "基本形":
            # が also joins a mere preface; with a topic on both sides it is a contrast.
            is_contrast = word.text == "が" and "は" in first and "は" in second
            if is_contrast or word.text in ("けれど", "けれども"):
                return [(joint, "。しかし、")]
            if word.text == "し":
                return [(joint, "。また、")]
        if (before.text, word.text) == ("で", "あり") and regex.search(
            r"(?:る|です|ます)$", second
        ):
            return [(joint, "ある。")]
    return []


_RULES: Sequence[Rule] = (
    _split_sentence,
    _full_forms,
    partial(_swapped, "synonyms"),
    _other_register,
    partial(_swapped, "spellings"),
    _usual_widths,
    _comma_after_topic,
)


class JapaneseRuleEditor:
    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        return [self._rewrites(request.text) for request in batch]

    def _rewrites(self, text: str) -> list[str]:
        text = closed_up(text, "ja")
        words = morphemes(text)
        return [splice(text, changes) for rule in _RULES if (changes := rule(text, words))]
