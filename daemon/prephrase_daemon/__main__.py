"""The daemon as commands start it: in the background, until it has been idle for a while."""

import asyncio
import logging
import os

from prephrase_daemon.server import serve

logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
asyncio.run(serve(idle_seconds=float(os.environ.get("PREPHRASE_IDLE_SECONDS") or 900)))
