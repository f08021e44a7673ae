"""Rewrites of English by rule: plain words, full forms, shorter sentences, mended typing."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import regex

from prephrase.guards.english import LIGHT_WORDS, expand_contractions
from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import splice

Rule = Callable[[str], str]

_LIST = regex.compile(r"\{(.*?)\}")
_VERB = r"(?:is|are|was|were|has|have|had|will|would|can|could|should|may|must|do|does|did)"
_NOUN = r"(?:this|that|(?:the|my|your|his|her|our|their)(?: \w+){1,3})"
_CLAUSE = rf"(?:I|he|she|we|they|please|(?:you|it|there|{_NOUN}) {_VERB})\b"
_REPORTS = r"said|says|thinks?|thought|hopes?|believe[sd]?|knew|sure|means|added|claim(?:s|ed)"
_JOINT = regex.compile(
    rf"(?<=(?:[^\s.!?]+ ){{3}}[^\s.!?]*\w)(?:,? (?P<word>(?:and|but) )|; |, (?P<word>so ))"
    rf"(?={_CLAUSE})(?=(?:\S+ ){{3}})"
)
_HAS_SCOPE = regex.compile(
    rf"(?i)\b(?:if|unless|when|whether|because|although|while|once|until|that|{_REPORTS})\b|[(\"“]"
)
_SHORT_WORDS = LIGHT_WORDS | set(
    "a an the this all any can from if no not or our out we will you your new now off only".split()
)


def _side_by_side(rule: str) -> list[str]:
    lists = [items.split(",") for items in _LIST.findall(rule)]
    template = _LIST.sub("{}", rule)
    return [template.format(*items) for items in zip(*lists, strict=True)] or [rule]


@cache
def _table(name: str) -> tuple[regex.Pattern[str], Mapping[str, str]]:
    text = files(__package__).joinpath("plain_words.txt").read_text(encoding="utf-8")
    swaps: dict[str, str] = {}
    for line in text.partition(f"[{name}]\n")[2].partition("\n\n")[0].splitlines():
        for rule in _side_by_side(line):
            if " > " in rule:
                olds, new = rule.split(" > ")
                swaps |= dict.fromkeys(olds.split(" | "), new)
            else:
                ring = rule.split(" = ")
                swaps |= zip(ring, [*ring[1:], ring[0]], strict=True)
    return regex.compile(r"(?i)(?<![\w'’-])\L<olds>(?![\w'’-])", olds=swaps), swaps


def _swaps(name: str, text: str) -> list[tuple[Span, str]]:
    pattern, swaps = _table(name)
    found: list[tuple[Span, str]] = []
    for match in pattern.finditer(text):
        new, span = swaps.get(match[0].lower()), Span(*match.span())
        if not new:
            continue
        if match[0][0].isupper():
            if regex.search(r"[^.!?\s\"“]\W*$", text[: span.start]):
                continue  # Inside a sentence, a capital marks a name.
            new = _capitalised(new)
        if article := regex.search(r"(?i)\b(a)n? $", text[: span.start]):
            span = Span(article.start(), span.end)
            new = f"{article[1]}{'n' if new[0] in 'aeio' else ''} {new}"
        if not found or found[-1][0].end <= span.start:
            found.append((span, new))
    return found


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _substituting(pattern: str, replacement: str) -> Rule:
    compiled = regex.compile(pattern)
    return lambda text: compiled.sub(replacement, text)


def _plain_words(text: str) -> str:
    return splice(text, _swaps("phrases", text))


def _spelt_out(text: str) -> str:
    return splice(text, _swaps("abbreviations", text))


def _sentence_case(text: str) -> str:
    """Engines leave shouted words untranslated. Short ones may be abbreviations, and stay."""

    def lower(word: regex.Match[str]) -> str:
        is_common = len(word[0]) > 4 or (text.isupper() and word[0].lower() in _SHORT_WORDS)
        return word[0].lower() if is_common else word[0]

    lowered = regex.sub(r"(?<![\w'’./_-])\p{Lu}+(?![\w'’/_-])", lower, text)
    return _capitalised(lowered) if lowered != text else text


def _split_sentence(text: str) -> str:
    for match in _JOINT.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        # A full stop would end a condition or a report, and assert what follows.
        if not _HAS_SCOPE.search(before[max(before.rfind(". "), 0) :]):
            return f"{before}. {_capitalised((match['word'] or '') + after)}"
    return text


# The most rewarding first.
_RULES: Sequence[Rule] = (
    _spelt_out,
    _substituting(r"(?<=\w) +(?=[,.!?;:](?: |$))", ""),
    _substituting(r"(?<=\b\p{Ll}{2,}[,!?;])(?=\p{L}{2})", " "),
    _substituting(r"(?<=^|\s)i(?= [a-z]{2}|['’][a-z])", "I"),
    _sentence_case,
    _substituting(r"(?<=\b\p{Ll}{4,})-(?=\p{Ll}{3,}\b)", " "),
    _split_sentence,
    _plain_words,
    _substituting(rf"(?<=\w) (?=(?:and|but) {_CLAUSE}|(?:although|but) )", ", "),
    expand_contractions,
    _substituting(rf"\b({_REPORTS}) (?={_CLAUSE})", r"\1 that "),
)


class RuleEditor:
    def rewrite(self, batch: Sequence[EditRequest]) -> list[list[str]]:
        return [
            [
                edit
                for rule in _RULES
                if item.language == "en" and (edit := rule(item.text)) != item.text
            ]
            for item in batch
        ]
