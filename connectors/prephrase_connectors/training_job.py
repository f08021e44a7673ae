"""The flags and the corpus that the sequence trainers share."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from prephrase.errors import InputError

if TYPE_CHECKING:
    from prephrase.languages import LanguagePair
    from prephrase_connectors.formats.document import Reading
    from prephrase_connectors.json_lines import Record
    from prephrase_models.training.corpus import Sentence
    from prephrase_models.training.workspace import Job


def _count(text: str) -> int:
    if not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError("must be a positive number")
    return int(text)


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base",
        metavar="MODEL",
        default="fresh",
        help="a hub id or folder of mT5, mBART or the like; "
        "or fresh, a small new model that suits a CPU (default: fresh)",
    )
    parser.add_argument(
        "--steps", metavar="N", type=_count, help="train for N batches instead of --minutes"
    )
    parser.add_argument("--seed", metavar="N", type=_count, default=1, help="(default: 1)")


def _sentence(record: "Record") -> "Sentence":
    from prephrase_models.training.corpus import Gold, Sentence

    fields = record.fields
    links = fields.get("sure", fields.get("links"))
    if links is None:
        return Sentence(record.text("source"), record.text("reference"))
    sources, targets = record.texts("source_tokens"), record.texts("target_tokens")
    try:
        pairs = [(source, target) for source, target in links]
        is_sound = all(s in range(len(sources)) and t in range(len(targets)) for s, t in pairs)
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise InputError(f"{record.place}: each link must be two token indexes, counted from 0")
    target = record.text("reference") if "reference" in fields else " ".join(targets)
    return Sentence(" ".join(sources), target, Gold(sources, [(int(s), int(t)) for s, t in pairs]))


def read_sentences(path: Path, reading: "Reading") -> tuple["LanguagePair", list["Sentence"]]:
    from prephrase_connectors.corpus import languages_of, read_corpus
    from prephrase_connectors.json_lines import is_json_lines, read_records
    from prephrase_models.training.corpus import Sentence

    records = list(read_records(path)) if is_json_lines(path) else []
    if any("source_tokens" in record.fields for record in records):
        found = {languages_of(record, reading).primary() for record in records}
        if len(found) > 1:
            raise InputError(f"{path}: use one language pair, not {len(found)}")
        return found.pop(), list(map(_sentence, records))
    pairs = read_corpus(path, reading)
    return pairs[0].languages, [Sentence(pair.source.text, pair.reference.text) for pair in pairs]


def read_job(flags: argparse.Namespace) -> "Job":
    from prephrase_connectors.jobs import Plan
    from prephrase_models.training.corpus import Corpus

    started = time.monotonic()
    plan = Plan.from_flags(flags)
    corpus = Corpus.of(flags.corpus.name, *read_sentences(flags.corpus, plan.reading))

    # Only now, so that a bad corpus is refused without the wait for torch.
    from prephrase_models.training.loop import Budget
    from prephrase_models.training.workspace import Job

    budget = Budget(60 * flags.minutes, flags.steps, flags.seed)
    return Job(corpus, flags.output, flags.base, budget, plan.options, started)
