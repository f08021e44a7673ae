"""`prephrase train paraphraser`."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from prephrase.errors import EngineError
from prephrase.programs import COMMAND
from prephrase_connectors.arguments import Commands
from prephrase_connectors.training_job import add_training_arguments, read_job

if TYPE_CHECKING:
    from prephrase_models.training.workspace import Job

_TEXTS_AT_ONCE = 500


def register(kinds: Commands, common: argparse.ArgumentParser) -> None:
    purpose = "train a paraphraser of the source language, on back-translations by --engine"
    parser = kinds.add_parser("paraphraser", parents=[common], help=purpose, description=purpose)
    add_training_arguments(parser)
    parser.set_defaults(run=run)


def _back_translate(job: "Job", texts: Sequence[str], seconds: float) -> list[str | None]:
    from prephrase.languages import LanguagePair
    from prephrase.result import Result
    from prephrase.segment import Segment
    from prephrase_connectors.formats.document import Reading, Unit
    from prephrase_connectors.jobs import Plan, translate_units

    backwards = LanguagePair(*reversed(job.corpus.languages))
    plan = Plan(replace(job.options, method="none"), Reading(*backwards))
    done: list[str | None] = []
    characters, stop = 0, time.monotonic() + seconds
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = enumerate(texts[start : start + _TEXTS_AT_ONCE], start)
        units = [Unit(str(number), Segment(text), backwards) for number, text in chunk]
        results = translate_units(units, plan, "back-translating")
        characters += sum(result.spend.characters for result in results)
        if not any(isinstance(result, Result) for result in results):
            cause = f"the engine translated nothing from {backwards}: {results[0][0]}"
            if not done:
                raise EngineError(cause)
            print(f"After {len(done):,} pairs, {cause}", file=sys.stderr)
            break
        done += [each.translation.text if isinstance(each, Result) else None for each in results]
        if time.monotonic() > stop:
            break
    print(f"Sent to the engine: {characters:,} characters.", file=sys.stderr)
    return done + [None] * (len(texts) - len(done))


def run(flags: argparse.Namespace) -> int:
    job = read_job(flags)

    from prephrase_models.training.recipes import train_paraphraser

    # A command's arguments may be secret, and the record goes wherever the folder goes.
    engine = "command" if job.options.engine.startswith(COMMAND) else job.options.engine
    train_paraphraser(job, partial(_back_translate, job), engine or "default")
    advice = "For --method seq2seq, name it as paraphraser under [models] in the settings."
    print(f"Wrote {flags.output}. {advice}", file=sys.stderr)
    return 0
