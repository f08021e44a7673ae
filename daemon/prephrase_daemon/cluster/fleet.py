"""The workers: one on each device as nodes come and go, and the choice of one for each task."""

import asyncio
import sys
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from prephrase.errors import DaemonError, PrephraseError, SetupError, UsageError
from prephrase_daemon.cluster.actors import Actor, Device, UnfitNodeError, devices
from prephrase_daemon.cluster.assignment import Assignment
from prephrase_daemon.cluster.link import Link
from prephrase_models.store import Preparation

_SEGMENTS_A_WORKER = 256
_STARTS_A_DEVICE = 3
_POLL_SECONDS = 1
_SECONDS_FOR_STRAGGLERS = 10
_PATIENCE_SECONDS = 180


class _LostError(Exception):
    pass


class Member:
    def __init__(self, device: Device, link: Link) -> None:
        self.device, self.link = device, link
        self.load: Counter[str] = Counter()  # Of each kind of task.
        self.opened: dict[str, asyncio.Task[None]] = {}
        self.preparing: list[Preparation] = []


def _say(line: str) -> None:
    print(f"Cluster: {line}.", file=sys.stderr)


class Fleet:
    """`handlers` are what the workers may call."""

    def __init__(self, handlers: Sequence[Callable[..., Awaitable[Any]]]) -> None:
        self.members: list[Member] = []
        self.room = asyncio.Semaphore(_SEGMENTS_A_WORKER)
        self._handlers, self._most_members = handlers, 1
        self._keepers: dict[Device, asyncio.Task[None]] = {}
        self._alive: set[Device] = set()
        self._unfit: set[tuple[Device, str]] = set()
        self._causes: dict[str, str] = {}  # For each assignment, why the last node refused it.
        self._last_loss = "no node offers a CPU or a GPU"
        self._changed = asyncio.Event()
        self._is_closed = False

    async def start(self) -> None:
        """Wait a little for all, so that a small job is shared out too."""
        self._note(await asyncio.to_thread(devices))
        while not self.members:
            await self._await_another("")
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_STRAGGLERS):
                while len(self.members) < len(self._hopeful("")):
                    await self._changed.wait()
        _say(f"{len(self.members)} worker(s)")

    def watch(self, loop: asyncio.AbstractEventLoop, finished: threading.Event) -> None:
        """Blocks until `finished`, and reports the nodes that come and go."""
        while not finished.wait(_POLL_SECONDS):
            with suppress(Exception):  # The head may be back soon, and Ray gives up if it is not.
                loop.call_soon_threadsafe(self._note, devices())

    def close(self) -> None:
        """Start no more workers."""
        self._is_closed = True

    def _note(self, alive: list[Device]) -> None:
        if self._is_closed:
            return
        self._alive = set(alive)
        for device in self._alive - self._keepers.keys():
            self._keepers[device] = asyncio.create_task(self._keep(device))
            self._keepers[device].add_done_callback(lambda _: self._announce())

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _hopeful(self, name: str) -> list[Device]:
        """The devices that work on an assignment, or may yet."""
        kept = (device for device, keeper in self._keepers.items() if not keeper.done())
        return [device for device in kept if (device, name) not in self._unfit]

    async def _await_another(self, name: str) -> None:
        if self._hopeful(name):
            await self._changed.wait()
        elif name in self._causes and self.members:
            raise SetupError(self._causes[name])
        else:
            raise DaemonError(f"the cluster has no worker left: {self._last_loss}")

    async def _keep(self, device: Device) -> None:
        cause = "its worker keeps dying; is memory short?"
        for _ in range(_STARTS_A_DEVICE):
            actor = Actor(device)
            try:
                await asyncio.wait_for(actor.start(), _PATIENCE_SECONDS)
            except (UnfitNodeError, TimeoutError) as error:
                cause = str(error) or "its worker did not start; does another job hold the GPU?"
                break
            except Exception:  # Ray has many names for a death.
                pass
            else:
                await self._employ(device, actor)
            finally:
                await actor.end()
            await asyncio.sleep(2 * _POLL_SECONDS)
            if device not in self._alive:
                cause = "it left the cluster"
                break
        self._last_loss = f"{device.title}: {cause}"
        if len(self._hopeful("")) > 1:
            _say(f"going on without {self._last_loss}")

    async def _employ(self, device: Device, actor: Actor) -> None:
        """Return when the worker is lost."""
        member = Member(device, Link(self._handlers))
        self.members.append(member)
        if len(self.members) > self._most_members:
            self._most_members += 1
            for _ in range(_SEGMENTS_A_WORKER):
                self.room.release()
        self._announce()
        try:
            with suppress(ExceptionGroup):
                async with asyncio.TaskGroup() as group:
                    group.create_task(actor.send(member.link))
                    group.create_task(actor.receive(member.link))
                    group.create_task(self._check_on(member))
        finally:
            self.members.remove(member)
            member.link.close(_LostError())
        _say(f"lost the worker on {device.title}; {member.load['search']:,} segment(s) are redone")

    async def _check_on(self, member: Member) -> NoReturn:
        while True:
            asking = member.link.call("preparing")
            member.preparing = await asyncio.wait_for(asking, _PATIENCE_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    async def call(
        self,
        assignment: Assignment,
        task: str,
        *arguments: object,
        weight: int = 1,
        is_own_error: Callable[[], bool] = lambda: False,
    ) -> Any:
        """Run a task on the least busy worker, and on another if that one is lost or unfit."""
        name = f"{assignment.brief.signature} {assignment.brief.languages!r}"
        while True:
            fit = [member for member in self.members if (member.device, name) not in self._unfit]
            if not fit:
                await self._await_another(name)
                continue
            member = min(fit, key=lambda member: member.load[task])
            if name not in member.opened:
                member.opened[name] = asyncio.create_task(
                    member.link.call("open", name, assignment)
                )
            member.load[task] += weight
            try:
                await asyncio.shield(member.opened[name])
                return await member.link.call(task, name, *arguments)
            except _LostError:
                pass
            except PrephraseError as error:
                is_setup = isinstance(error, SetupError | UsageError) and not is_own_error()
                if not (is_setup or member.opened[name].exception()):
                    raise
                self._excuse(member.device, name, error)
            finally:
                member.load[task] -= weight

    def _excuse(self, device: Device, name: str, error: Exception) -> None:
        if (device, name) not in self._unfit:
            self._unfit.add((device, name))
            self._causes[name] = f"{device.title}: {error}"
            if self._hopeful(name):
                _say(f"going on without {self._causes[name]}")
