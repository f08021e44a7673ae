"""The daemon's life: claim its place, listen, and stop without cutting a job short."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

import grpc
from filelock import Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from prephrase.errors import DaemonError
from prephrase_daemon.activity import Activity
from prephrase_daemon.grpc_service import GrpcService
from prephrase_daemon.workshop import Workshop
from prephrase_proto.convert import MESSAGE_LIMITS
from prephrase_proto.home import Address
from prephrase_proto.launch import daemon_lock
from prephrase_proto.v1.prephrase_pb2_grpc import add_PrephraseServicer_to_server

Edge = Callable[[Workshop, Activity], AbstractAsyncContextManager[object]]

_MAX_CALLS = 512


async def serve(
    idle_seconds: float | None = None,
    edge: Edge | None = None,
    on_ready: Callable[[Address], None] = lambda _: None,
) -> None:
    """Run until stopped, or until idle for `idle_seconds`. `edge` opens another way in."""
    workshop, activity, token = Workshop(), Activity(), secrets.token_urlsafe(32)
    options = [*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)]
    server = grpc.aio.server(options=options, maximum_concurrent_rpcs=_MAX_CALLS)
    add_PrephraseServicer_to_server(GrpcService(workshop, activity, token), server)  # type: ignore[no-untyped-call]
    checker = health.aio.HealthServicer()
    await checker.set("prephrase.v1.Prephrase", health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    try:
        with daemon_lock().acquire(timeout=1):
            address = Address(server.add_insecure_port("127.0.0.1:0"), token, os.getpid())
            await server.start()
            async with edge(workshop, activity) if edge else nullcontext():
                await _take_calls(address, activity, idle_seconds, on_ready)
        # A successor may start now, while the running jobs finish here.
        await checker.enter_graceful_shutdown()
        while activity.calls:
            await asyncio.sleep(0.1)
    except Timeout:
        raise DaemonError("another daemon is running; stop it with: prephrase stop") from None
    finally:
        await server.stop(grace=1)


async def _take_calls(
    address: Address,
    activity: Activity,
    idle_seconds: float | None,
    on_ready: Callable[[Address], None],
) -> None:
    idler = asyncio.create_task(activity.stop_when_idle(idle_seconds)) if idle_seconds else None
    address.publish()
    try:
        on_ready(address)
        await activity.stopping.wait()
    finally:
        Address.path().unlink(missing_ok=True)
        if idler:
            idler.cancel()
