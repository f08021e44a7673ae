"""One device's part: the daemon's own workshop and jobs, with the cache and engine a call away."""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, cast

from prephrase.result import Result
from prephrase.roles import EditRequest, EditStyle, Engine
from prephrase.segment import Segment
from prephrase_daemon.batching import Batcher, Priority
from prephrase_daemon.cluster.assignment import Assignment
from prephrase_daemon.cluster.link import Link
from prephrase_daemon.jobs import Job
from prephrase_daemon.roles import JobRoles
from prephrase_daemon.supply import Order
from prephrase_daemon.workshop import Line, Workshop
from prephrase_models.store import Preparation

# The way to the command, and its number for the segment that this task works on.
_errand: ContextVar[tuple[Link, int]] = ContextVar("errand")


async def _ask(name: str, *arguments: object) -> Any:
    link, ticket = _errand.get()
    return await link.call(name, ticket, *arguments)


async def _order(order: Order, *_: object) -> Any:
    """Even a local engine is asked through the command, which counts and caches every reply."""
    return await _ask("translate", order.source, order.charge.candidate)


class _AbsentEngine(NamedTuple):
    takes_codes: bool


class _Roles(JobRoles):
    async def rewrite(self, style: EditStyle, request: EditRequest) -> list[str]:
        if style is EditStyle.PARAPHRASE and self._options.editor_options:
            return list(await _ask("paraphrase", request))  # The editor is a server.
        return await super().rewrite(style, request)


class _Job(Job):
    def _roles(self, *, pooled: bool = False) -> JobRoles:
        return _Roles(self._workshop, self._brief, self._line, self._file_account, self._loaded)


class Worker:
    def __init__(self) -> None:
        self.link = Link([self.open, self.search, self.translate, self.preparing])
        self._workshop = workshop = Workshop()
        workshop.read_cache = cast(Any, lambda key, *_: self.link.call("look_up", key))
        workshop.write_cache = cast(Any, lambda entry, *_: self.link.call("store", entry))
        self._jobs: dict[str, Job] = {}
        self._engines: dict[str, Batcher[Segment, Segment]] = {}

    async def open(self, name: str, assignment: Assignment) -> None:
        workshop, takes_codes = self._workshop, assignment.takes_codes
        brief = await asyncio.to_thread(assignment.on_this_node)
        workshop.models.devices.most_megabytes = brief.options.gpu_megabytes
        if brief.choice.runs_here:
            engine = await workshop.load(name, partial(workshop.open_engine, brief))
            work = partial(engine.translate, languages=brief.languages)
            self._engines[name] = workshop.engine_queue(brief.choice, work)
            takes_codes = engine.takes_codes
        line = Line(cast(Engine, _AbsentEngine(takes_codes)), cast(Any, _order))
        self._jobs[name] = _Job(workshop, brief, line, urgent=False)

    async def search(self, name: str, ticket: int, segment: Segment) -> Result:
        _errand.set((self.link, ticket))
        return await self._jobs[name].translate(segment)

    async def translate(self, name: str, batch: Sequence[Segment]) -> list[Segment]:
        queue = self._engines[name]
        return await asyncio.gather(*(queue(s, len(s.text), Priority.FILE) for s in batch))

    async def preparing(self) -> list[Preparation]:
        return list(self._workshop.models.store.preparing.values())
