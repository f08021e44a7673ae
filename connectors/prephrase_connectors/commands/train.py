"""`prephrase train KIND`."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from prephrase_connectors import trainers
from prephrase_connectors.arguments import Commands, add_engine_arguments, add_language_arguments


def _minutes(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def register(commands: Commands) -> None:
    purpose = "train a model on your own translations"
    parser = commands.add_parser("train", help=purpose, description=purpose)
    kinds = parser.add_subparsers(title="what to train", metavar="KIND", required=True)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--corpus", metavar="FILE", type=Path, required=True, help="TMX, XLIFF, PO or JSON Lines"
    )
    common.add_argument("-o", "--output", metavar="DIR", type=Path, required=True)
    add_language_arguments(common)
    add_engine_arguments(common)
    common.add_argument(
        "--minutes", metavar="N", type=_minutes, default=15, help="time to spend (default: 15)"
    )
    for module in pkgutil.iter_modules(trainers.__path__):
        import_module(f"{trainers.__name__}.{module.name}").register(kinds, common)
