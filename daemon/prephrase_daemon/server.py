"""The daemon's life: claim its place, listen, and stop without cutting a job short."""

import asyncio
import os
import secrets
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

import grpc
from filelock import Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from prephrase.errors import DaemonError
from prephrase_daemon.activity import Activity
from prephrase_daemon.grpc_service import GrpcService
from prephrase_daemon.own_code import keep_own_code
from prephrase_daemon.workshop import Workshop
from prephrase_proto.convert import MESSAGE_LIMITS
from prephrase_proto.home import Address
from prephrase_proto.launch import daemon_lock
from prephrase_proto.v1.prephrase_pb2_grpc import add_PrephraseServicer_to_server

Edge = Callable[[Workshop, Activity], AbstractAsyncContextManager[object]]

_CHECK_SECONDS = 0.5
_OPEN_FILES = 4_096


def _allow_more_files() -> None:
    """macOS allows 256 by default, which is fewer than the clients that are admitted."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, most))


async def serve(
    idle_seconds: float | None = None,
    edge: Edge | None = None,
    on_ready: Callable[[Address], None] = lambda _: None,
) -> None:
    """Run until stopped, or until idle for `idle_seconds`. `edge` opens another way in."""
    keep_own_code()
    _allow_more_files()
    workshop, activity, token = Workshop(), Activity(), secrets.token_urlsafe(32)
    options = [*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)]
    server = grpc.aio.server(options=options)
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
        await activity.drain()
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
    address.publish()
    path = Address.path()
    published = path.read_bytes()

    def is_findable() -> bool:
        try:
            return path.read_bytes() == published
        except OSError as error:  # A virus scanner may hold it for a moment.
            return not isinstance(error, FileNotFoundError)

    try:
        on_ready(address)
        # Without its address file nobody could find this daemon, nor start another.
        while is_findable() and not activity.stopping.is_set():
            if idle_seconds and activity.is_idle_for(idle_seconds):
                break
            with suppress(TimeoutError):
                await asyncio.wait_for(activity.stopping.wait(), _CHECK_SECONDS)
    finally:
        activity.stopping.set()
        if Address.read() == address:  # If the folder was deleted, it may be a successor's.
            with suppress(OSError):  # Windows refuses while someone reads it.
                path.unlink()
