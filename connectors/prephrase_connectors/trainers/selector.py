"""`prephrase train selector`."""

import argparse
import sys

from prephrase_connectors.arguments import Commands, add_search_arguments


def register(kinds: Commands, common: argparse.ArgumentParser) -> None:
    purpose = "fit the selector to your translation memory, or to people's judgements"
    parser = kinds.add_parser("selector", parents=[common], help=purpose, description=purpose)
    add_search_arguments(parser)
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors.files import write_atomically
    from prephrase_connectors.jobs import Plan
    from prephrase_connectors.selector_examples import read_examples
    from prephrase_models.catalogue import SELECTOR_FILE
    from prephrase_models.training.selector import train_heads

    examples = read_examples(flags.corpus, Plan.from_flags(flags), 60 * flags.minutes)
    heads = train_heads(examples, trained_on=flags.corpus.name)
    write_atomically(flags.output / SELECTOR_FILE, heads.to_bytes())
    advice = "Name it as estimator and as detector under [models] in the settings."
    print(f"Wrote {flags.output}. {advice}", file=sys.stderr)
    return 0
