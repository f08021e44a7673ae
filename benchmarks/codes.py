"""Measure how inline codes and placeholders come through translation.

python benchmarks/codes.py placement ../shared/data/mt   # on the test half
python benchmarks/codes.py stand-ins ../shared/data/mt   # on the test half
python benchmarks/codes.py speed ../shared/data/mt
python benchmarks/codes.py fit ../shared/data/mt         # cue weights
"""

import argparse
import asyncio
import html
import json
import random
import re
import time
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from prephrase.codes import take_apart
from prephrase.codes.matching import Matching
from prephrase.codes.piece import Align
from prephrase.codes.scoring import Cues, Scorer
from prephrase.codes.structure import tree_of
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import Alignment, TokenPair
from prephrase.segment import Code, CodeKind, Segment, Span
from prephrase_models.engines import choose_engine
from prephrase_models.registry import Models

TAGGED_SETS = [
    "salesforce-xml.en-de",
    "salesforce-xml.en-fr",
    "salesforce-xml.en-ja",
    "eurlex-xliff.en-de",
    "eurlex-xliff.en-fr",
]
PENALTY = 2.0
TAGS_A_SENTENCE = 12
# Conventions of software help, which the fitted texts lack, are set rather than fitted.
FIXED = {
    "takes label": 6,
    "leaves label": -3,
    "capital": 2,
    "beyond matches": 2,
    "beyond inside": -2,
    **dict.fromkeys(("splits word", "splits script", "ends on comma", "ends on short word"), -2),
    **dict.fromkeys(("ends on hyphen", "ends on punctuation", "starts with kana"), -1),
}
Example = tuple[Cues, Cues | None, list[tuple[int, int]]]
SHORT_PAIR = re.compile(r"<(\w+)>[^<]{1,30}</\1>")
NUMBER = re.compile(r"(?<= )\d+(?= [a-z])")
TAG = re.compile(r"<(/?)([^<>/]+)(/?)>")


def rows_of(folder: Path, name: str, part: str) -> Iterator[dict[str, str]]:
    """Halve a set by its source text, so that no sentence is in both parts in any language."""
    for line in (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if zlib.crc32(row["source"].encode()) % 2 == (part == "test"):
            yield row


def parse(markup: str) -> Segment:
    """Read tags as codes whose id is the tag, a bar and a serial number."""
    parts: list[str | Code] = []
    stack = []
    position = 0
    for number, tag in enumerate(TAG.finditer(markup)):
        parts.append(html.unescape(markup[position : tag.start()]))
        position = tag.end()
        if tag[1]:
            parts.append(Code(CodeKind.CLOSE, stack.pop()))
        elif tag[3]:
            parts.append(Code(CodeKind.STANDALONE, f"{tag[2]}|{number}"))
        else:
            stack.append(f"{tag[2]}|{number}")
            parts.append(Code(CodeKind.OPEN, stack[-1]))
    return Segment.from_parts([*parts, html.unescape(markup[position:])])


def places(segment: Segment) -> Counter[tuple[CodeKind, str, int]]:
    """A code's place is the number of characters before it, not counting whitespace."""
    return Counter(
        (code.kind, code.id.partition("|")[0], len("".join(segment.text[: code.offset].split())))
        for code in segment.codes
    )


def tagged_pairs(folder: Path, name: str, part: str) -> Iterator[tuple[Segment, Segment]]:
    for row in rows_of(folder, name, part):
        source, reference = parse(row["source"]), parse(row["reference"])
        if source.codes:
            yield source, reference


def tagged_by_links(path: Path) -> Iterator[tuple[Segment, Segment]]:
    """Put a tag around English phrases that gold links tie to one run of Japanese words."""

    def tagged(words: list[str], first: int, last: int, space: str) -> Segment:
        words = [html.escape(word) for word in words]
        phrase = f"<b>{space.join(words[first : last + 1])}</b>"
        return parse(space.join([*words[:first], phrase, *words[last + 1 :]]))

    generator = random.Random(0)
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines[: len(lines) // 2]]
    for one, other in zip(rows[::2], rows[1::2], strict=False):
        yield tuple(
            tagged(one[side] + other[side], 0, len(one[side]) - 1, space)
            for side, space in (("target_tokens", " "), ("source_tokens", ""))
        )
    for row in rows:
        japanese, english, links = row["source_tokens"], row["target_tokens"], row["sure"]
        for _ in range(TAGS_A_SENTENCE):
            first = generator.randrange(len(english))
            last = min(first + generator.choice((0, 0, 1, 1, 2, 4, 8)), len(english) - 1)
            linked = [j for j, e in links if first <= e <= last]
            if not linked or not all(len(english[edge]) > 3 for edge in (first, last)):
                continue
            if all(first <= e <= last for j, e in links if min(linked) <= j <= max(linked)):
                source = tagged(english, first, last, " ")
                yield source, tagged(japanese, min(linked), max(linked), "")


async def project(source: Segment, reference: Segment, align: Align) -> Segment | None:
    """Play an engine that answers with the reference, stripped of its tags."""
    layout = take_apart(source)
    answers = [piece.text for piece in take_apart(Segment(reference.text)).pieces]
    if len(answers) != len(layout.pieces):
        return None
    finished = [
        await piece.finish(piece.text, Segment(answer), align)
        for piece, answer in zip(layout.pieces, answers, strict=True)
    ]
    return layout.assemble(finished)


def real_aligner() -> Align:
    aligner = Models().aligner(Options())

    async def align(pair: TokenPair) -> Alignment:
        return aligner.align([pair])[0]

    return align


async def examples(folder: Path, align: Align) -> AsyncIterator[Example]:
    """Yield each inner code's cues and true place, from data that allows commercial use."""
    for pairs in (
        tagged_pairs(folder, "eurlex-xliff.en-de", "tuning"),
        tagged_pairs(folder, "eurlex-xliff.en-fr", "tuning"),
        tagged_by_links(folder.parent / "align" / "kftt.ja-en.jsonl"),
    ):
        for source, reference in pairs:
            if not any(piece.codes for piece in take_apart(source).pieces):
                continue
            matching = Matching(source, reference.text, ())
            scorer = Scorer(matching, (await align(matching.tokens)).weights)
            starts = [span.start for span in matching.target_spans]
            chosen = defaultdict(list)
            for node in tree_of(reference).descendants():
                span = Span(*(bisect_left(starts, offset) for offset in node.span))
                chosen[node.id.partition("|")[0]].append(span)
            for node in matching.tree.descendants():
                tokens, spans = matching.tokens_of(node), chosen[node.id.partition("|")[0]]
                if node.id in matching.known and node.is_pair:
                    continue
                if matching.has_tokens(node):
                    right = [(start, end - 1) for start, end in spans if start < end]
                    yield *scorer.span_cues(tokens), right
                else:
                    yield scorer.gap_cues(tokens.start), None, [(start, 0) for start, _ in spans]


async def fit(folder: Path, align: Align) -> dict[str, float]:
    """Maximise the likelihood of the translators' choices, with an L2 penalty."""
    found = [example async for example in examples(folder, align) if example[2]]
    names = sorted({name for starts, _, _ in found for name in starts})

    def matrix(cues: Cues) -> np.ndarray:
        blank = np.zeros(len(next(iter(cues.values()))))
        return np.array([cues.get(name, blank) for name in names], dtype=float).T

    cases = [
        (matrix(starts), matrix(ends) if ends else np.zeros((1, len(names))), bool(ends), right)
        for starts, ends, right in found
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = PENALTY * weights @ weights, 2 * PENALTY * weights
        for starts, ends, is_pair, right in cases:
            scores = (starts @ weights)[:, None] + ends @ weights
            if is_pair:
                scores[np.tril_indices(len(scores), -1)] = -np.inf
            wanted = np.full_like(scores, -np.inf)
            wanted[*zip(*right, strict=True)] = scores[*zip(*right, strict=True)]
            for sign, table in ((1, scores), (-1, wanted)):
                top = table.max()
                chances = np.exp(table - top)
                total += sign * (top + np.log(chances.sum()))
                chances *= sign / chances.sum()
                gradient += chances.sum(1) @ starts + chances.sum(0) @ ends
        return total, gradient

    bounds = [(FIXED.get(name),) * 2 for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds, tol=1e-5).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


async def placement(folder: Path) -> None:
    align = real_aligner()
    print("set, codes, % right, codes in segments with inner codes, % right")
    for name in TAGGED_SETS:
        right, total = Counter(), Counter()
        for source, reference in tagged_pairs(folder, name, "test"):
            pieces = take_apart(source).pieces
            if not pieces:
                continue  # Figures alone are copied, not translated.
            result = await project(source, reference, align)
            for group in ("all", "inner") if any(piece.codes for piece in pieces) else ("all",):
                total[group] += len(source.codes)
                right[group] += (places(result) & places(reference)).total() if result else 0
        print(name, *(f"{total[g]}, {100 * right[g] / total[g]:.1f}" for g in total), sep=", ")


def with_placeholders(folder: Path) -> Iterator[str]:
    """Make format strings of real sentences: short tagged names and numbers become arguments."""
    for row in rows_of(folder, "salesforce-xml.en-de", "test"):
        text = NUMBER.sub("%(count)d", SHORT_PAIR.sub("%(name)s", row["source"]))
        if "%(" in text and "<" not in text:
            yield text


async def stand_ins(folder: Path) -> None:
    texts = list(with_placeholders(folder))
    layouts = [take_apart(Segment(text)) for text in texts]
    pieces = [piece for layout in layouts for piece in layout.pieces]
    align = real_aligner()
    print("engine, segments, % intact unmasked, % intact with stand-ins, % intact in the end")
    for name, target in (("t5-small", "de"), ("t5-small", "fr"), ("apertium", "es")):
        languages = LanguagePair("en", target)
        engine = Models().engine(choose_engine(Options(engine=name), languages))
        bare = engine.translate([Segment(text) for text in texts], languages)
        masked = iter(engine.translate([Segment(piece.text) for piece in pieces], languages))
        counts = np.zeros(3)
        for text, layout, unmasked in zip(texts, layouts, bare, strict=True):
            outputs = [(piece, next(masked)) for piece in layout.pieces]
            result = layout.assemble([await p.finish(p.text, out, align) for p, out in outputs])
            wanted, *kept = (
                sorted(re.findall(r"%\(\w+\)[sd]", each))
                for each in (text, unmasked.text, result.text)
            )
            is_intact = all(piece.intact(output.text) for piece, output in outputs)
            counts += [kept[0] == wanted, is_intact, kept[1] == wanted]
        print(f"{name} en-{target}", len(texts), *(100 * counts / len(texts)).round(1), sep=", ")


async def speed(folder: Path) -> None:
    """Time everything but the models, with an engine that only changes case."""

    async def align(pair: TokenPair) -> Alignment:
        return Alignment([], np.eye(len(pair.source), len(pair.target), dtype=np.float32))

    segments = [parse(row["source"]) for row in rows_of(folder, "salesforce-xml.en-de", "test")]
    kinds = {
        "plain": [segment for segment in segments if not segment.codes],
        "placeholders": [Segment(text) for text in with_placeholders(folder)],
        "inner codes": [segment for segment in segments if segment.codes],
    }
    for kind, batch in kinds.items():
        start = time.process_time()
        for segment in batch * 10:
            layout = take_apart(segment)
            layout.assemble(
                [await p.finish(p.text, Segment(p.text.upper()), align) for p in layout.pieces]
            )
        print(f"{kind}: {(time.process_time() - start) / len(batch) * 1e5:.0f} µs a segment")


async def print_weights(folder: Path) -> None:
    print(json.dumps(await fit(folder, real_aligner()), indent=4))


if __name__ == "__main__":
    jobs = {"placement": placement, "stand-ins": stand_ins, "speed": speed, "fit": print_weights}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    asyncio.run(jobs[arguments.job](arguments.folder))
