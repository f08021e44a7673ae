"""`prephrase train translator`."""

import argparse
import sys
from pathlib import Path

from prephrase_connectors.arguments import Commands
from prephrase_connectors.training_job import add_training_arguments, read_job

_TEST_PATTERNS = ("original", "preorder", "concat")
_PATTERNS = (*_TEST_PATTERNS, "source-tag", "source-to-target-tag")


def register(kinds: Commands, common: argparse.ArgumentParser) -> None:
    purpose = "train a translation model, to use as --engine"
    parser = kinds.add_parser("translator", parents=[common], help=purpose, description=purpose)
    add_training_arguments(parser)
    parser.add_argument(
        "--pattern",
        choices=_PATTERNS,
        default="original",
        help="how it uses pre-ordered sources (default: original, which does not)",
    )
    parser.add_argument(
        "--test-pattern",
        choices=_TEST_PATTERNS,
        help="what a tagged pattern translates from (default: the best on the development split)",
    )
    parser.add_argument(
        "--preorderer", metavar="DIR", type=Path, help="from train preorder (default: train one)"
    )
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    job = read_job(flags)

    from prephrase_models.training.recipes import Preordering, train_translator

    train_translator(job, Preordering(flags.pattern, flags.test_pattern, flags.preorderer))
    print(f"Wrote {flags.output}. Use it with --engine {flags.output}", file=sys.stderr)
    return 0
