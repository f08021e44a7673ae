"""Flags that several commands share."""

import argparse
from pathlib import Path
from typing import TypeAlias

from prephrase.options import DEFAULT_ITERATIONS, METHODS, PAID_BUDGET, PAID_DAILY_CAP, RETRIEVALS

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_language_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--from", metavar="L", help="source language, if the file states none")
    parser.add_argument("--to", metavar="L", help="target language, if the file states none")


def add_profile_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="P", help="lite (default), standard or paper")


def add_glossary_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--glossary", metavar="FILE", type=Path, help="terms in TBX, CSV or TSV")


def add_engine_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", metavar="E", help="a model, a folder, apertium, deepl or 'command:PROGRAM ARGS'"
    )
    add_profile_argument(parser)


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--iterations",
        metavar="N",
        type=int,
        help=f"most edits to try on a segment, except in auto (default: {DEFAULT_ITERATIONS})",
    )
    parser.add_argument(
        "--budget",
        metavar="X",
        type=float,
        help="send the engine at most X times the characters of plain translation "
        f"(default: {PAID_BUDGET} for a paid engine)",
    )
    parser.add_argument(
        "--daily-cap",
        metavar="N",
        type=int,
        help=f"send the engine at most N characters a day (default: {PAID_DAILY_CAP:,} if paid)",
    )
    parser.add_argument(
        "--memory", metavar="FILE", type=Path, help="a TMX file, for examples to an LLM engine"
    )
    parser.add_argument(
        "--retrieval", choices=RETRIEVALS, help="how to search the memory (default: bm25)"
    )


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of every command that fills files."""
    add_language_arguments(parser)
    add_engine_arguments(parser)
    parser.add_argument("--method", choices=METHODS, help="how to search (default: auto)")
    add_search_arguments(parser)
    parser.add_argument(
        "--retranslate", action="store_true", help="also replace unconfirmed translations"
    )
    parser.add_argument(
        "--no-cache",
        dest="cache",
        action="store_const",
        const="off",
        help="neither use the cache nor leave any text in it",
    )
    add_glossary_argument(parser)
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="write a .html or .jsonl report"
    )
