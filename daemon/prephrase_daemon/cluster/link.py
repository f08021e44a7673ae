"""Calls in both directions between the command and a worker, over one stream of bytes."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Iterable
from itertools import count
from typing import Any

from prephrase.errors import PrephraseError, SuspectSegmentError
from prephrase_daemon.runs import describe_fault

# Ray puts anything over 100 KB in its object store, which may spill to disk.
MOST_BYTES = 90_000
_HEADER_BYTES = 4


class Link:
    """The other end may call `handlers` by name. What one end `read`s, the other must `write`."""

    def __init__(self, handlers: Iterable[Callable[..., Awaitable[Any]]]) -> None:
        self._handlers = {handler.__name__: handler for handler in handlers}
        self._incoming, self._outgoing = bytearray(), bytearray()
        self._has_output = asyncio.Event()
        self._numbers = count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._broken: Exception | None = None

    async def call(self, name: str, *arguments: object) -> Any:
        if self._broken:
            raise self._broken.with_traceback(None)
        number = next(self._numbers)
        self._send(number, name, arguments)
        self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            answer = await self._calls[number]
        finally:
            del self._calls[number]
        if isinstance(answer, Exception):
            raise answer.with_traceback(None)
        return answer

    async def read(self) -> bytes:
        await self._has_output.wait()
        data = bytes(self._outgoing[:MOST_BYTES])
        del self._outgoing[:MOST_BYTES]
        if not self._outgoing:
            self._has_output.clear()
        return data

    def write(self, data: bytes) -> None:
        incoming = self._incoming
        incoming += data
        while len(incoming) >= (end := _HEADER_BYTES + int.from_bytes(incoming[:_HEADER_BYTES])):
            number, name, content = pickle.loads(incoming[_HEADER_BYTES:end])
            del incoming[:end]
            if name:
                task = asyncio.create_task(self._answer(number, name, content))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            elif (call := self._calls.get(number)) and not call.done():
                call.set_result(content)

    def close(self, error: Exception) -> None:
        """Every call, now or later, raises `error`."""
        self._broken = error
        for call in self._calls.values():
            if not call.done():
                call.set_result(error)
        for task in self._answering:
            task.cancel()

    def _send(self, number: int, name: str | None, content: object) -> None:
        data = pickle.dumps((number, name, content))
        self._outgoing += len(data).to_bytes(_HEADER_BYTES) + data
        self._has_output.set()

    async def _answer(self, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        """Errors travel as values, since Ray would log them."""
        try:
            self._send(number, None, await self._handlers[name](*arguments))
        except PrephraseError as error:
            self._send(number, None, error)
        except Exception as error:
            self._send(number, None, SuspectSegmentError(describe_fault(error)))
