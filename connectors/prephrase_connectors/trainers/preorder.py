"""`prephrase train preorder`."""

import argparse
import sys

from prephrase_connectors.arguments import Commands
from prephrase_connectors.training_job import add_training_arguments, read_job


def register(kinds: Commands, common: argparse.ArgumentParser) -> None:
    purpose = "train a model that puts source words in the target language's order"
    parser = kinds.add_parser("preorder", parents=[common], help=purpose, description=purpose)
    add_training_arguments(parser)
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    job = read_job(flags)

    from prephrase_models.training.recipes import train_preorderer

    made = train_preorderer(job).made
    print(
        f"RIBES on the development split: {made['dev_ribes']:.3f} "
        f"(unreordered source: {made['dev_ribes_unreordered']:.3f})"
    )
    advice = "For --method preorder, name it as preorderer under [models] in the settings."
    print(f"Wrote {flags.output}. {advice}", file=sys.stderr)
    return 0
