"""Where a command's segments are searched: in the daemon, or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any, Protocol

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure, Result
from prephrase.segment import Segment
from prephrase_proto.client import Client
from prephrase_proto.home import Address
from prephrase_proto.launch import connect


class Backend(Protocol):
    @property
    def workers(self) -> int: ...

    def translate_all(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Each call has a budget of its own. Any thread may read the iterator."""

    def preparing(self) -> Iterable[Any]:
        """The models that are being fetched."""


class Daemon:
    """Starts the daemon only when there is work for it."""

    workers = 1

    def __init__(self) -> None:
        self._clients: list[Client] = []
        self._address: Address | None = None

    def client(self) -> Client:
        # A daemon that is stopped or replaced finishes its files, and the next gets the rest.
        if self._address is None or self._address != Address.read():
            self._clients.append(connect())
            self._address = Address.read()
        return self._clients[-1]

    def translate_all(
        self, segments: Sequence[Segment], languages: LanguagePair, options: Options
    ) -> Iterator[tuple[int, Result | Failure]]:
        return self.client().translate_all(segments, languages, options)

    def preparing(self) -> Iterable[Any]:
        return self._clients[-1].status().preparing if self._clients else ()

    def close(self) -> None:
        for client in self._clients:
            client.close()


def open_backend(cluster: str | None = None) -> AbstractContextManager[Backend]:
    if cluster is None:
        return closing(Daemon())
    from prephrase_daemon.cluster import open_cluster

    return open_cluster(cluster)
