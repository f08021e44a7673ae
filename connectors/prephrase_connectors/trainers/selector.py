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
    from prephrase_models.extras import require

    require("train", "train selector")

    from prephrase_connectors.files import write_atomically
    from prephrase_connectors.jobs import Plan
    from prephrase_connectors.selector_examples import read_examples
    from prephrase_models.catalogue import MARGIN_FILE, SELECTOR_FILE, margin_file, model_for
    from prephrase_models.training.margin import train_margin
    from prephrase_models.training.selector import train_heads

    plan = Plan.from_flags(flags)
    estimator = model_for("estimator", plan.options)
    examples = read_examples(flags.corpus, plan, 60 * flags.minutes)
    if estimator.kind != "encoder":  # It has no heads to fit.
        margin = train_margin(examples.comparisons, plan.options, 30 * flags.minutes)
        write_atomically(flags.output / MARGIN_FILE, margin_file(estimator, margin))
        advice = "Name it as estimator under [models] in the settings."
        print(f"Wrote {flags.output}, with a margin of {margin:.4g}. {advice}", file=sys.stderr)
        return 0
    heads = train_heads(examples, trained_on=flags.corpus.name)
    write_atomically(flags.output / SELECTOR_FILE, heads.to_bytes())
    advice = "Name it as estimator and as detector under [models] in the settings."
    print(f"Wrote {flags.output}. {advice}", file=sys.stderr)
    return 0
