"""`prephrase setup`: from nothing to a CAT tool that translates."""

import argparse
from pathlib import Path

from prephrase_connectors.arguments import Commands, add_engine_arguments, add_method_argument
from prephrase_connectors.setup import TOOLS


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "setup",
        help="choose an engine and connect a CAT tool",
        description="Choose an engine, try it, and connect a CAT tool. It asks for what the flags "
        "leave open. Without prompts, give a key in its variable, such as PREPHRASE_DEEPL_KEY.",
    )
    add_engine_arguments(parser)
    parser.add_argument(
        "--option",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="an option of the engine, such as region or url; may be repeated",
    )
    add_method_argument(parser)
    parser.add_argument("--from", metavar="L", help="source language of the trial (default: en)")
    parser.add_argument("--to", metavar="L", help="target language of the trial (default: de)")
    parser.add_argument("--tool", type=str.lower, choices=TOOLS, help="none stops serving tools")
    parser.add_argument("--port", type=int, help="where to serve the tool (default: 8500)")
    parser.add_argument(
        "--omegat-folder", metavar="DIR", type=Path, help="if OmegaT runs with --config-dir"
    )
    parser.add_argument(
        "--login",
        action=argparse.BooleanOptionalAction,
        help="start the daemon at login (default: yes, with a tool)",
    )
    parser.add_argument("-y", "--yes", action="store_true", help="ask nothing; take the defaults")
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    from prephrase_connectors.setup.wizard import set_up

    set_up(flags)
    return 0
