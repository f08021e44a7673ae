"""`prephrase models`. It works on the model folder itself, whether or not a daemon runs."""

import argparse
import sys
from typing import TYPE_CHECKING

from prephrase.errors import UsageError
from prephrase_connectors import arguments

if TYPE_CHECKING:
    from prephrase_models.catalogue import Entry


def register(commands: arguments.Commands) -> None:
    purpose = "list the known models, or fetch them for offline work"
    parser = commands.add_parser("models", help=purpose, description=purpose)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    actions.add_parser("list", help="show the catalogue").set_defaults(run=show)
    purpose = "fetch the named models, or all that your settings and these flags need"
    fetch = actions.add_parser("pull", help=purpose, description=purpose)
    fetch.add_argument("names", metavar="MODEL", nargs="*")
    arguments.add_language_arguments(fetch)
    arguments.add_engine_arguments(fetch)
    fetch.set_defaults(run=pull)


def _languages(entry: "Entry") -> str:
    if entry.pairs:
        return " ".join(entry.pairs) if len(entry.pairs) <= 3 else f"{len(entry.pairs)} pairs"
    return str(len(entry.languages)) if len(entry.languages) > 1 else "many" * len(entry.languages)


def show(flags: argparse.Namespace) -> int:
    from tabulate import tabulate

    from prephrase_models.catalogue import catalogue
    from prephrase_models.store import Store

    store = Store()

    def cells(entry: "Entry") -> dict[str, str]:
        notes = {
            "NON-COMMERCIAL": not entry.commercial,
            "gated": entry.gated,
            "on disk": store.has(entry),
        }
        return {
            "Name": entry.name,
            "Roles": ", ".join(entry.roles),
            "Languages": _languages(entry),
            "MB": f"{entry.megabytes:,}",
            "Licence": entry.licence,
            "Notes": ", ".join(note for note, applies in notes.items() if applies),
        }

    alignment = ["left", "left", "left", "right", "left", "left"]
    rows = list(map(cells, catalogue().values()))
    print(tabulate(rows, "keys", disable_numparse=True, colalign=alignment))
    return 0


def _wanted(flags: argparse.Namespace) -> "list[Entry]":
    from prephrase.languages import LanguagePair, primary_language, standard_tag
    from prephrase_connectors.memory import MemoryFile
    from prephrase_connectors.settings import Settings, model_name
    from prephrase_models.catalogue import RETRIEVER, catalogue, engine_model, models_for
    from prephrase_models.engines import choose_engine
    from prephrase_models.trained import is_trained

    named = {name: catalogue().get(name) or engine_model(model_name(name)) for name in flags.names}
    if unknown := [name for name, entry in named.items() if not entry]:
        raise UsageError(f"unknown model {unknown[0]!r}; see: prephrase models list")
    if named:
        return list(filter(None, named.values()))
    settings = Settings(flags)
    options = settings.options()
    source, target = (settings.get(side, str, "") for side in ("from", "to"))
    if options.engine:
        engine = None if is_trained(options.engine) else engine_model(options.engine)
    elif source and target:
        engine = choose_engine(options, LanguagePair.parse(source, target)).model
    else:
        raise UsageError("name the engine with --engine, or its languages with --from and --to")
    memory = MemoryFile.from_settings(settings)
    retriever = catalogue()[RETRIEVER] if memory and memory.retrieval == "vectors" else None
    language = source and primary_language(standard_tag(source))
    return list(filter(None, [engine, *models_for(options, language).values(), retriever]))


def pull(flags: argparse.Namespace) -> int:
    from prephrase_connectors.progress import model_progress
    from prephrase_models.store import Store

    store = Store()
    entries = {entry.name: entry for entry in _wanted(flags)}.values()
    if megabytes := sum(entry.megabytes for entry in entries if not store.has(entry)):
        print(f"About {megabytes / 1000:.1f} GB to fetch.", file=sys.stderr)
    for entry in entries:
        with model_progress(lambda: list(store.preparing.values())):
            store.fetch(entry)
        print(f"{entry.name} is ready{'' if entry.commercial else ' (non-commercial use only)'}.")
    return 0
