"""`prephrase train align`."""

import argparse
import sys

from prephrase_connectors.arguments import Commands


def register(kinds: Commands, common: argparse.ArgumentParser) -> None:
    purpose = "tune the aligner to a parallel corpus"
    kinds.add_parser("align", parents=[common], help=purpose, description=purpose).set_defaults(
        run=run
    )


def run(flags: argparse.Namespace) -> int:
    from prephrase.roles import TokenPair
    from prephrase.text import tokens
    from prephrase_connectors.corpus import read_corpus
    from prephrase_connectors.files import write_atomically
    from prephrase_connectors.jobs import Plan
    from prephrase_models.catalogue import LEXICON_FILE
    from prephrase_models.training.lexicon import train_lexicon

    plan = Plan.from_flags(flags)
    pairs = [
        TokenPair(tuple(tokens(pair.source.text)), tuple(tokens(pair.reference.text)))
        for pair in read_corpus(flags.corpus, plan.reading)
    ]
    lexicon = train_lexicon(pairs, 60 * flags.minutes)
    write_atomically(flags.output / LEXICON_FILE, lexicon.to_bytes())
    print(
        f"Wrote {flags.output}. Name it as aligner under [models] in the settings.", file=sys.stderr
    )
    return 0
