"""Flags that several commands share."""

import argparse
from pathlib import Path
from typing import TypeAlias

from prephrase.options import DEFAULT_ITERATIONS, METHODS, PAID_BUDGET, PAID_DAILY_CAP, RETRIEVALS
from prephrase.services import SERVICES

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
        "--engine",
        metavar="E",
        help=f"{', '.join(SERVICES)}, apertium, 'command:PROGRAM ARGS', or a "
        "model such as t5-small (default: an open model for the languages)",
    )
    add_profile_argument(parser)


def add_method_argument(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(METHODS)
    parser.add_argument("--method", metavar="M", choices=METHODS, help=f"{names} (default: auto)")


def add_cache_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-cache",
        dest="cache",
        action="store_const",
        const="off",
        help="neither use the cache nor leave any text in it",
    )


def add_dry_run_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="estimate the cost; send and write nothing"
    )


def add_report_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="write a .html or .jsonl report"
    )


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
        help=f"send the engine at most N characters a day (default: {PAID_DAILY_CAP} if paid)",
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
    add_glossary_argument(parser)
    add_report_argument(parser)
    parser.add_argument(
        "--retranslate", action="store_true", help="also replace unconfirmed translations"
    )
    add_method_argument(parser)
    add_search_arguments(parser)
    add_cache_argument(parser)
