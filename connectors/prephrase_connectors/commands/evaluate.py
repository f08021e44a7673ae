"""`prephrase evaluate`: does Prephrase help this engine on this text?"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from prephrase.errors import UsageError
from prephrase.options import METHODS
from prephrase_connectors import arguments

_COMPARED = ["auto", "targeted", "untargeted", "word-sub"]


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give numbers, such as 1.5,2,4") from None


def register(commands: arguments.Commands) -> None:
    purpose = "compare methods against your reference translations"
    parser = commands.add_parser("evaluate", help=purpose, description=purpose)
    parser.add_argument("path", metavar="FILE", type=Path, help="TMX, XLIFF, PO or JSON Lines")
    arguments.add_language_arguments(parser)
    arguments.add_engine_arguments(parser)
    parser.add_argument(
        "--method",
        dest="methods",
        metavar="M,M",
        action="extend",
        type=lambda text: text.split(","),
        help=f"of {', '.join(METHODS)}; the verdict is on the first "
        f"(default: {','.join(_COMPARED)}; for a paid engine, auto alone)",
    )
    arguments.add_search_arguments(parser)
    parser.add_argument(
        "--budgets",
        metavar="X,X",
        type=_numbers,
        default=[],
        help="also run the first method at each of these budgets",
    )
    arguments.add_glossary_argument(parser)
    arguments.add_cache_argument(parser)
    arguments.add_dry_run_argument(parser)
    arguments.add_report_argument(parser)
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    from prephrase.services import SERVICES
    from prephrase_connectors.corpus import as_units, read_corpus
    from prephrase_connectors.evaluation import output
    from prephrase_connectors.evaluation.comparison import Setting, compare
    from prephrase_connectors.files import write_atomically
    from prephrase_connectors.jobs import Plan, quote_units
    from prephrase_connectors.summary import print_quotes

    plan, report = Plan.from_flags(flags), flags.report
    if report and report.suffix.lower() not in (".html", ".jsonl"):
        raise UsageError(f"{report}: a report's name must end in .html or .jsonl")
    if report and report.exists() and report.samefile(flags.path):
        raise UsageError(f"{report}: would be written over the input")
    usual = _COMPARED[:1] if plan.options.engine in SERVICES else _COMPARED
    methods = [method for method in dict.fromkeys(flags.methods or usual) if method != "none"]
    if not methods:
        raise UsageError("name a method to compare with none")
    settings = [Setting(method, plan.options.budget) for method in methods]
    settings += [Setting(methods[0], budget) for budget in flags.budgets]
    plans = [plan._replace(options=replace(plan.options, **each._asdict())) for each in settings]
    pairs = read_corpus(flags.path, plan.reading)
    if flags.dry_run:
        for setting, each in zip(settings, plans, strict=True):
            print(f"{setting}:")
            print_quotes(list(quote_units(as_units(pairs), each)), len(pairs))
        return 0
    comparison = compare(pairs, plan, settings)
    print(output.as_text(comparison))
    print(f"Sent to {comparison.engine}: {comparison.characters:,} characters.", file=sys.stderr)
    if report:
        is_page = report.suffix.lower() == ".html"
        page = output.as_page(comparison, flags.path) if is_page else None
        write_atomically(report, page or output.as_json_lines(comparison))
        print(f"Wrote {report}", file=sys.stderr)
    return int(comparison.failed > 0)
