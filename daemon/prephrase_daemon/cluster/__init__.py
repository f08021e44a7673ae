"""Runs a command's searches on a Ray cluster. The cache, the ledger and the keys stay at home."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from prephrase_daemon.cluster.connection import connected

if TYPE_CHECKING:
    from prephrase_daemon.cluster.coordinator import Coordinator


@contextmanager
def open_cluster(address: str) -> Iterator["Coordinator"]:
    with connected(address):
        from prephrase_daemon.cluster.coordinator import Coordinator

        with closing(Coordinator()) as coordinator:
            coordinator.start()
            yield coordinator
