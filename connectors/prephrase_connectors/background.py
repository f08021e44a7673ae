"""The daemon as commands start it. It exits when idle, unless the settings have it serve HTTP."""

import argparse
import asyncio
import logging
import os

from prephrase.errors import SetupError, UsageError
from prephrase_connectors.http_settings import http_edge, settings_file_alone
from prephrase_daemon.server import serve


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        with settings_file_alone():
            if edge := http_edge(argparse.Namespace()):
                return asyncio.run(serve(edge=edge))
    except (SetupError, UsageError) as error:
        logging.error("CAT tools are not served: %s", error)  # Files still must be.
    return asyncio.run(serve(float(os.environ.get("PREPHRASE_IDLE_SECONDS") or 900)))


if __name__ == "__main__":
    main()
