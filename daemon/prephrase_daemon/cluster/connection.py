"""Joining a Ray cluster: quietly, and with a plain error if that cannot be done."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from unittest.mock import patch

from prephrase.errors import DaemonError
from prephrase_models.extras import require
from prephrase_proto.home import home

_SECONDS_TO_CONNECT = 10
# Ray reads these as it is imported.
_RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Or Ray would swap "localhost" for the address by which this computer reaches 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_RAY_DEFAULTS = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",  # The head has just answered, so it is not still starting.
    "RAY_GCS_SERVER_REQUEST_TIMEOUT_SECONDS": str(_SECONDS_TO_CONNECT),
}


def _knock(address: str) -> None:
    """Ray would try for minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DaemonError(f"cannot reach a cluster at {address}: {cause}") from None


def _cause(error: BaseException, address: str) -> str:
    if "No node info found" in str(error.__cause__):
        join = f"ray start --address={address} --num-cpus=0 --num-gpus=0"
        return f"this computer is not one of its nodes; run: {join}"
    if isinstance(error, ConnectionError):
        return "no Ray head answers there, or its RAY_USE_TLS setting differs from yours"
    return " ".join(str(error).split())


@contextmanager
def connected(address: str) -> Iterator[None]:
    require("cluster", "--cluster")
    _knock(address)
    os.environ.update(_RAY_DEFAULTS | dict(os.environ) | _RAY_SETTINGS)
    import ray

    try:
        try:
            # Ray would have workers import from this folder, which holds clients' files, and
            # would record the command line, which may hold a program's secrets.
            with (
                chdir(home()),
                patch("ray._private.utils.get_entrypoint_name", lambda: "prephrase"),
            ):
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            cause = _cause(error, address)
            raise DaemonError(f"cannot join the cluster at {address}: {cause}") from None
        yield
    finally:
        ray.shutdown()  # The head then ends every worker, as it does if this process is killed.
