"""The cluster's devices, and the Ray actor that holds a worker on each."""

import asyncio
from typing import Any, NamedTuple, NoReturn

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from prephrase.errors import DaemonError
from prephrase_daemon.cluster.link import Link
from prephrase_proto.home import build_version


class Device(NamedTuple):
    node: str
    gpu: int | None  # Tells a node's GPUs apart; Ray chooses which card each gets.
    title: str


class UnfitNodeError(DaemonError):
    """Starting the worker again would not help."""


def devices() -> list[Device]:
    """Blocks. Each GPU is one, and so is a node that has none but offers CPUs."""
    found = []
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        resources, name = node["Resources"] if node["Alive"] else {}, node["NodeName"]
        gpus = range(int(resources.get("GPU", 0)))
        found += [Device(node["NodeID"], gpu, f"GPU {gpu + 1} of node {name}") for gpu in gpus]
        if resources.get("CPU") and not gpus:
            found.append(Device(node["NodeID"], None, f"node {name}"))
    return found


def _host() -> type:
    """Ray sends a local class whole, so this one runs on a node with any Prephrase or none."""

    class Host:
        async def start(self, version: str) -> str | None:
            """Say what is wrong with the node, if anything is."""
            try:
                from prephrase_proto.home import build_version

                if build_version() != version:
                    return f"it has Prephrase {build_version()}, and this command is {version}"
                from prephrase_daemon.cluster.worker import Worker
            except ImportError as error:
                return f"Prephrase is not installed for its Ray ({error})"
            self._link = Worker().link
            return None

        async def read(self) -> bytes:
            return await self._link.read()

        async def write(self, data: bytes) -> None:
            self._link.write(data)

    return Host


_Host: Any = ray.remote(_host())


class Actor:
    def __init__(self, device: Device) -> None:
        self._handle = _Host.options(
            num_cpus=0,  # A reservation could leave it waiting, and would limit nothing.
            num_gpus=int(device.gpu is not None),
            scheduling_strategy=NodeAffinitySchedulingStrategy(device.node, soft=False),
            enable_task_events=False,
        ).remote()

    async def start(self) -> None:
        if fault := await self._handle.start.remote(build_version()):
            raise UnfitNodeError(fault)

    async def send(self, link: Link) -> NoReturn:
        while True:
            await self._handle.write.remote(await link.read())

    async def receive(self, link: Link) -> NoReturn:
        while True:
            link.write(await self._handle.read.remote())

    async def end(self) -> None:
        await asyncio.to_thread(ray.kill, self._handle)
