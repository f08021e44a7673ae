"""The figures of docs/training.md and docs/japanese.md.

    python benchmarks/training.py FOLDER [orders] [patterns] [long] [japanese] [english]

Models are trained into FOLDER, and those already there are used again.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from data import DATA, read

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import TokenPair
from prephrase.segment import Segment
from prephrase.words import words
from prephrase_connectors.evaluation.metrics import scorers
from prephrase_models.engines.trained import TrainedEngine
from prephrase_models.patterns import ORIGINAL, TAGS, model_input, spaced
from prephrase_models.preorderer import Preorderer, RewritingModel
from prephrase_models.registry import Models
from prephrase_models.training.corpus import Gold
from prephrase_models.training.orders import Reordered, gold_order, order_from
from prephrase_models.training.ribes import ribes

JA_EN = LanguagePair("ja", "en")
LANGUAGES = ["--from", "ja", "--to", "en"]
STEPS = ["--steps", 500]
FOLDER = Path(sys.argv[1]).resolve()


def prephrase(*arguments, **environment):
    command = [sys.executable, "-m", "prephrase_connectors", *map(str, arguments)]
    subprocess.run(command, env=os.environ | environment, check=False)


def parallel(name, split):
    return DATA / "parallel" / f"{name}.ja-en.{split}.jsonl{'.gz' if split == 'train' else ''}"


def written(name, rows):
    """A corpus file. `rows` is called only if it is not there yet."""
    path = FOLDER / name
    if not path.exists():
        path.write_text("".join(json.dumps(row) + "\n" for row in rows()), "utf-8")
    return path


def aligned(name, split):
    def rows():
        corpus = read(parallel(name, split))
        pairs = [TokenPair(words(r["source"], "ja"), words(r["reference"], "en")) for r in corpus]
        aligner = Models().aligner(Options())
        for start in range(0, len(pairs), 256):
            chunk = slice(start, start + 256)
            found = aligner.align(pairs[chunk])
            for row, pair, (links, _) in zip(corpus[chunk], pairs[chunk], found, strict=True):
                tokens = {"source_tokens": pair.source, "target_tokens": pair.target}
                yield {"lp": "ja-en", "reference": row["reference"], **tokens, "links": links}

    return written(f"{name}.{split}.jsonl", rows)


def trained(name, kind, corpus, *flags):
    folder = FOLDER / name
    if not (folder / "training.json").exists():
        prephrase("train", kind, "--corpus", corpus, "-o", folder, *flags)
    made = json.loads((folder / "training.json").read_bytes())["made"]
    print(f"# {name}: {made['steps']} steps in {made['cpu_seconds']} CPU seconds")
    return folder


def references(path):
    found = []
    for row in read(path):
        own = words(" ".join(row["source_tokens"]), "ja")
        gold = Gold(row["source_tokens"], row.get("sure", row.get("links")))
        found.append(Reordered(own, gold_order(gold, own)))
    return found


def predicted(model, sentences):
    sources = [sentence.words for sentence in sentences]
    return [Reordered(*each).moved() for each in zip(sources, model(sources), strict=True)]


def tanaka_preorderer():
    return trained("tanaka-preorderer", "preorder", aligned("tanaka", "train"))


def rewriting_preorderer(steps):
    """The paper's kind of pre-orderer, made fresh, with as many steps as ours."""
    from prephrase_models.training.loop import Budget
    from prephrase_models.training.seq2seq import TextTrainer

    folder = FOLDER / "tanaka-rewriter"
    if not (folder / "int8").exists():
        rows = read(aligned("tanaka", "train"))
        orders = [Reordered(row["source_tokens"], order_from(row["links"])) for row in rows]
        pairs = [(" ".join(each.words), " ".join(each.moved())) for each in orders]
        trainer = TextTrainer("fresh", LanguagePair("ja", "ja"), pairs[300:], pairs[:300], 1)
        print("#", trainer.fit(Budget(0, steps, 1), folder / "checkpoints", "rewriter"))
        trainer.export(folder)
    return RewritingModel(folder / "int8")


def orders():
    tanaka = Preorderer(tanaka_preorderer())
    flags = [*LANGUAGES, "--minutes", 10]
    kyoto = Preorderer(trained("kyoto-preorderer", "preorder", parallel("kyoto", "train"), *flags))
    rewriter = rewriting_preorderer(tanaka.record.made["steps"])
    for label, model, path in [
        ("Tanaka", tanaka, aligned("tanaka", "test")),
        ("Tanaka, sequence to sequence", rewriter, aligned("tanaka", "test")),
        ("Kyoto", kyoto, aligned("kyoto", "test")),
        ("KFTT gold", kyoto, DATA / "align" / "kftt.ja-en.jsonl"),
    ]:
        test = [sentence for sentence in references(path) if sentence.order]
        wanted = [sentence.moved() for sentence in test]
        plain = ribes(wanted, [sentence.words for sentence in test])
        print(f"{label}: RIBES {ribes(wanted, predicted(model, test)):.3f}, source {plain:.3f}")


def _compare(outputs, rows):
    """The first of the outputs is the baseline."""
    found = scorers([r["source"] for r in rows], [r["reference"] for r in rows], "en", print)
    for label, texts in outputs.items():
        cells = []
        for scorer in found:
            baseline = scorer.statistics(next(iter(outputs.values())))
            gain = scorer.compare(baseline, scorer.statistics(texts))
            cells.append(f"{scorer.name} {gain.score:.1f} ({gain.gain:+.1f}, p {gain.p:.3f})")
        print(f"| {label} | {' | '.join(cells)} |")


def patterns():
    rows, test = read(parallel("tanaka", "test")), references(aligned("tanaka", "test"))
    preorderer = tanaka_preorderer()
    sources = [spaced(row["source"], "ja") for row in rows]
    kinds = {
        "predicted": predicted(Preorderer(preorderer), test),
        "oracle": [sentence.moved() for sentence in test],
    }
    outputs = {}
    for pattern, tests in TAGS.items():
        flags = ["--pattern", pattern, "--preorderer", preorderer, *STEPS]
        engine = TrainedEngine(trained(pattern, "translator", aligned("tanaka", "train"), *flags))
        for name in tests:
            for kind in ["predicted"] if name == ORIGINAL else kinds:
                pairs = zip(sources, kinds[kind], strict=True)
                inputs = [model_input(pattern, name, *pair) for pair in pairs]
                outputs[f"{pattern} | {name} | {kind}"] = engine.generate(inputs)
    _compare(outputs, rows)


def black_box():
    flags = [*LANGUAGES, "--pattern", "concat", "--minutes", 10]
    return trained("long", "translator", parallel("tanaka", "train"), *flags)


def long():
    rows = read(parallel("tanaka", "test"))
    flags = ["--pattern", "concat", "--preorderer", tanaka_preorderer(), "--steps", 1500]
    longer = trained("longer", "translator", aligned("tanaka", "train"), *flags)
    for folder in (black_box(), longer):
        found = TrainedEngine(folder).translate([Segment(row["source"]) for row in rows], JA_EN)
        _compare({folder.name: [segment.text for segment in found]}, rows)


def backwards():
    for row in read(parallel("tanaka", "train")):
        yield {"lp": "en-ja", "source": row["reference"], "reference": row["source"]}


def english():
    """A paraphraser for `quality.py --method seq2seq`."""
    corpus = written("tanaka.en-ja.jsonl", backwards)
    print(trained("english-paraphraser", "paraphraser", corpus, "--engine", black_box(), *STEPS))


def japanese():
    engine = trained("backwards", "translator", written("tanaka.en-ja.jsonl", backwards), *STEPS)
    flags = [*LANGUAGES, "--engine", engine, *STEPS]
    paraphraser = trained("paraphraser", "paraphraser", parallel("tanaka", "train"), *flags)
    prephrase(
        *("evaluate", parallel("tanaka", "test"), *LANGUAGES, "--engine", black_box()),
        *("--method", "auto,targeted,word-sub,seq2seq,preorder"),
        *("--report", FOLDER / "japanese.jsonl"),
        PREPHRASE_MODELS_PARAPHRASER=str(paraphraser),
        PREPHRASE_MODELS_PREORDERER=str(tanaka_preorderer()),
    )


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (orders, patterns, long, japanese, english)}
    for name in sys.argv[2:] or parts:
        parts[name]()
