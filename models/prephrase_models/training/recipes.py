"""What `train preorder`, `train translator` and `train paraphraser` do."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from prephrase.errors import InputError, UsageError
from prephrase.languages import LanguagePair
from prephrase.words import closed_up, words
from prephrase_models import patterns
from prephrase_models.preorderer import Order, Preorderer
from prephrase_models.trained import INT8, PREORDERER, RECORD_FILE, Record
from prephrase_models.training.bases import FRESH
from prephrase_models.training.corpus import MIN_PAIRS
from prephrase_models.training.loop import Budget
from prephrase_models.training.orders import Reordered, reference_orders
from prephrase_models.training.permutation import train_permutation
from prephrase_models.training.ribes import ribes
from prephrase_models.training.seq2seq import TextPair, TextTrainer
from prephrase_models.training.workspace import Job, Workspace, workspace

# Translates texts for so many seconds at most. None for each that it did not translate.
BackTranslate = Callable[[Sequence[str], float], list[str | None]]


class Preordering(NamedTuple):
    """How a translator is to use pre-ordering."""

    pattern: str
    test_pattern: str | None = None  # None for the one that does best on the development split.
    preorderer: Path | None = None  # None to train one.


def _aligned(space: Workspace, share: float) -> list[Order | None]:
    corpus, options = space.job.corpus, space.job.options
    return space.once(
        "orders",
        lambda: reference_orders(
            corpus.sentences, corpus.languages, options, space.allowance(share)
        ),
    )


def _split(examples: Sequence[object], dev_size: int) -> int:
    """Where the development split ends, when time allowed only some examples to be prepared."""
    if len(examples) < MIN_PAIRS // 2:
        raise InputError(f"only {len(examples)} pair(s) could be prepared, too few to train on")
    return min(dev_size, len(examples) // 5)


def _fit_preorderer(
    space: Workspace, orders: Sequence[Order | None], base: str, budget: Budget, folder: Path
) -> Record:
    corpus = space.job.corpus
    language = corpus.languages.source
    examples = [
        Reordered(words(sentence.source, language), order)
        for sentence, order in zip(corpus.sentences, orders, strict=True)
        if order
    ]
    cut = _split(examples, corpus.dev_size)
    dev, train, checkpoints = examples[:cut], examples[cut:], space.scratch / "preorderer"
    if base == FRESH:
        outcome = train_permutation(train, dev, budget, checkpoints, folder)
    else:
        pairs = [(" ".join(each.words), " ".join(each.moved())) for each in examples]
        both = LanguagePair(language, language)
        trainer = TextTrainer(base, both, pairs[cut:], pairs[:cut], budget.seed)
        outcome = trainer.fit(budget, checkpoints, "pre-orderer")
        trainer.export(folder)
    record = Record("preorder", *corpus.languages, base)
    record.save(folder)
    sources, wanted = [each.words for each in dev], [each.moved() for each in dev]
    found = [
        Reordered(*each).moved() for each in zip(sources, Preorderer(folder)(sources), strict=True)
    ]
    record = space.described(
        record,
        outcome,
        aligned_pairs=len(examples),
        gold_pairs=sum(sentence.gold is not None for sentence in corpus.sentences),
        dev_ribes=round(ribes(wanted, found), 4),
        dev_ribes_unreordered=round(ribes(wanted, sources), 4),
    )
    record.save(folder)
    return record


def train_preorderer(job: Job) -> Record:
    with workspace(job, "preorder") as space:
        orders = _aligned(space, 0.5)
        return _fit_preorderer(space, orders, job.base, space.budget(), space.result)


def _reorderings(space: Workspace, ready: Path | None) -> list[list[str]]:
    """As in the paper: aligned orders to train on, and predicted ones to test on."""
    corpus, folder = space.job.corpus, space.result / PREORDERER
    if ready and Record.load(ready, "preorder").languages != corpus.languages:
        raise UsageError(f"{ready} does not pre-order {corpus.languages}")
    orders = _aligned(space, 0.2)
    if ready:
        shutil.copytree(ready / INT8, folder / INT8, dirs_exist_ok=True)
        shutil.copy(ready / RECORD_FILE, folder)
    else:
        budget = space.budget(0.15)
        space.once("preorderer", lambda: _fit_preorderer(space, orders, FRESH, budget, folder).kind)
    sources = [words(sentence.source, corpus.languages.source) for sentence in corpus.sentences]
    known = {at: order for at, order in enumerate(orders) if order and at >= corpus.dev_size}
    missing = [at for at in range(len(sources)) if at not in known]
    known |= zip(missing, Preorderer(folder)([sources[at] for at in missing]), strict=True)
    return [Reordered(source, known[at]).moved() for at, source in enumerate(sources)]


def train_translator(job: Job, plan: Preordering) -> Record:
    corpus, pattern, tests = job.corpus, plan.pattern, patterns.TAGS[plan.pattern]
    if plan.test_pattern and plan.test_pattern not in tests:
        raise UsageError(f"the pattern {pattern} can be tested only as {' or '.join(tests)}")
    with workspace(job, ("translator", pattern, str(plan.preorderer))) as space:
        moved: Sequence[Sequence[str]] = [()] * len(corpus.sentences)
        if pattern != patterns.ORIGINAL:
            moved = _reorderings(space, plan.preorderer)
        source, target = corpus.languages
        rows = [
            (patterns.spaced(each.source, source), order, closed_up(each.target, target))
            for each, order in zip(corpus.sentences, moved, strict=True)
        ]
        train = [
            p for row in rows[corpus.dev_size :] for p in patterns.training_pairs(pattern, *row)
        ]
        devs = {
            test: [
                (patterns.model_input(pattern, test, text, order), wanted)
                for text, order, wanted in rows[: corpus.dev_size]
            ]
            for test in tests
        }
        dev = [pair for pairs in devs.values() for pair in pairs]
        trainer = TextTrainer(job.base, corpus.languages, train, dev, job.budget.seed)
        outcome = trainer.fit(space.budget(), space.scratch / "translator", "translator")
        chosen = plan.test_pattern or min(devs, key=lambda test: trainer.loss_on(devs[test]))
        trainer.export(space.result)
        record = space.described(Record("translator", source, target, job.base), outcome)
        record = replace(record, pattern=pattern, test_pattern=chosen)
        record.save(space.result)
        return record


def train_paraphraser(job: Job, back_translate: BackTranslate, engine: str) -> Record:
    """Seq2seq-B: from the engine's back-translation of each target to the real source."""
    corpus, language = job.corpus, job.corpus.languages.source
    with workspace(job, ("paraphraser", engine)) as space:
        targets = [sentence.target for sentence in corpus.sentences]
        synthetic = space.once("back", lambda: back_translate(targets, space.allowance(0.4)))
        pairs: list[TextPair] = [
            (closed_up(text, language), closed_up(sentence.source, language))
            for text, sentence in zip(synthetic, corpus.sentences, strict=True)
            if text
        ]
        cut, both = _split(pairs, corpus.dev_size), LanguagePair(language, language)
        trainer = TextTrainer(job.base, both, pairs[cut:], pairs[:cut], job.budget.seed)
        outcome = trainer.fit(space.budget(), space.scratch / "paraphraser", "paraphraser")
        trainer.export(space.result)
        record = Record("paraphraser", *corpus.languages, job.base)
        record = space.described(record, outcome, engine=engine, back_translated_pairs=len(pairs))
        record.save(space.result)
        return record
