"""`prephrase cache`. It works on the file itself, whether or not a daemon runs."""

import argparse

from prephrase_connectors.arguments import Commands


def register(commands: Commands) -> None:
    purpose = "show or empty the cache of translations"
    parser = commands.add_parser("cache", help=purpose, description=purpose)
    parser.add_argument("action", choices=("info", "clear"))
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    import shutil
    import sqlite3

    from prephrase.errors import SetupError
    from prephrase_connectors.memory import indexes_folder
    from prephrase_connectors.settings import Settings
    from prephrase_daemon.cache import FORMAT_VERSION, Cache

    cache = Cache()
    try:
        replies, results, size = cache.contents()
        if flags.action == "clear":
            cache.clear()
            shutil.rmtree(indexes_folder(), ignore_errors=True)
    except sqlite3.Error as error:
        raise SetupError(f"{cache.database.path}: {error}") from None
    finally:
        cache.database.close()
    if flags.action == "clear":
        print(f"Removed {results:,} results and {replies:,} engine replies.")
    else:
        print(f"File: {cache.database.path} (format {FORMAT_VERSION})")
        print(f"Size: {size / 1e6:,.1f} of {Settings(flags).cache_megabytes():,} MB")
        print(f"Results: {results:,}")
        print(f"Engine replies: {replies:,}")
    return 0
