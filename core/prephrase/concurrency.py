"""Running a search's steps side by side."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def each(steps: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but a failure stops the rest, and the usual single step costs no task."""
    steps = list(steps)
    if len(steps) == 1:
        return [await steps[0]]
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
