"""The HTTP server: listening, routing, and turning failures into each dialect's replies."""

import asyncio
import errno
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from prephrase.errors import EngineError, OutOfBudgetError, PrephraseError, SetupError
from prephrase.languages import LanguagePair
from prephrase_daemon.activity import Activity, Gate, OverloadError
from prephrase_daemon.brief import Brief
from prephrase_daemon.http import apy, deepl, libretranslate, omegat, opus_cat
from prephrase_daemon.http.access import Access
from prephrase_daemon.http.dialect import MAX_REQUEST_BYTES, Dialect, Fields, reply
from prephrase_daemon.http.service import Choices, Service
from prephrase_daemon.runs import describe_fault
from prephrase_daemon.workshop import Workshop

_DIALECTS = {
    "mtrestservice": opus_cat.DIALECT,
    "apy": apy.DIALECT,
    "libretranslate": libretranslate.DIALECT,
    "deepl": deepl.DIALECT,
    "omegat": omegat.DIALECT,
}
# Weblate drops a service for 30 minutes, and says nothing, after a 429, 456 or 503. DeepL's
# clients repeat a request after any 5xx, which the engine has already been given several tries at.
_STATUS_OF_ERROR = {OutOfBudgetError: 402, EngineError: 424}
_MOST_REQUESTS = 256
_SECONDS_FOR_A_BODY = 30
_WSAEACCES = 10013

_NO_DIALECT = Dialect({}, libretranslate.DIALECT.failure)


def _find(path: str) -> tuple[Dialect, str]:
    steps = [step for step in path.lower().split("/") if step]
    if steps and steps[0] in _DIALECTS:
        return _DIALECTS[steps[0]], "/".join(steps[1:])
    # DeepL's Python client drops the last step of a server_url that has no closing slash.
    return deepl.DIALECT if steps[:1] in (["v2"], ["v3"]) else _NO_DIALECT, "/".join(steps)


def _overloaded(request: web.Request, error: OverloadError) -> web.Response:
    is_weblate = request.headers.get("User-Agent", "").startswith("Weblate")
    response = _find(request.path)[0].failure(424 if is_weblate else 429, str(error))
    response.headers["Retry-After"] = "1"
    return response


class HttpEdge:
    """An edge for `server.serve`. `choose` is asked on each request, so settings apply at once."""

    def __init__(self, access: Access, choose: Callable[[], Choices]) -> None:
        self._access, self._choose = access, choose
        self._port = access.port

    @property
    def url(self) -> str:
        host = self._access.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self._port}"

    def check_choices(self) -> None:
        """Fail now on a wrong engine or option, rather than on a translator's first request."""
        options = self._choose().options
        if options.engine:
            with suppress(SetupError):  # It may well lack this pair.
                Brief(options, LanguagePair("en", "de"))

    async def _answer(self, request: web.Request, workshop: Workshop) -> web.Response:
        start = time.monotonic()
        dialect, path = _find(request.path)
        try:
            self._access.check_sender(request)
            if request.path == "/":  # Lets a client see who has the port before it sends a token.
                return reply({"service": "prephrase", "pid": os.getpid()})
            try:
                async with asyncio.timeout(_SECONDS_FOR_A_BODY):
                    fields = await Fields.read(request)
            except TimeoutError:
                raise web.HTTPRequestTimeout(text="the request's body did not arrive") from None
            self._access.check_token(request, fields)
            if path not in dialect.routes:
                return dialect.failure(404, "Prephrase does not offer this path")
            if request.method not in ("GET", "POST"):
                return dialect.failure(405, "use GET or POST")
            choices = await asyncio.to_thread(self._choose)
            return await dialect.routes[path](Service(workshop, choices, start), fields)
        except web.HTTPException as refusal:
            response = dialect.failure(refusal.status, refusal.text or refusal.reason)
            response.set_status(refusal.status)
            return response
        except PrephraseError as error:
            statuses = (code for kind, code in _STATUS_OF_ERROR.items() if isinstance(error, kind))
            return dialect.failure(next(statuses, 400), str(error))
        except Exception as error:
            return dialect.failure(500, describe_fault(error))

    async def _listen(self, runner: web.AppRunner, host: str) -> None:
        try:
            await web.TCPSite(runner, host, self._port).start()
        except OSError as error:
            # Windows denies access to a port that another program holds exclusively.
            in_use = error.errno == errno.EADDRINUSE or getattr(error, "winerror", 0) == _WSAEACCES
            if in_use or host != "::1" or not runner.addresses:  # Many machines have no IPv6.
                cause = "another program uses the port" if in_use else error.strerror
                raise SetupError(f"cannot listen on {host}, port {self._port}: {cause}") from None
        self._port = runner.addresses[0][1]

    @asynccontextmanager
    async def __call__(self, workshop: Workshop, activity: Activity) -> AsyncIterator[None]:
        gate = Gate(activity, _MOST_REQUESTS)

        async def handle(request: web.Request) -> web.Response:
            try:
                with gate():
                    response = await self._answer(request, workshop)
            except OverloadError as error:
                response = _overloaded(request, error)
            response.headers["Cache-Control"] = "no-store"
            return response

        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_route("*", "/{path:.*}", handle)
        # Both of aiohttp's logs quote the request line, and in it the user's text.
        silence = logging.Logger("http")
        silence.disabled = True
        runner = web.AppRunner(
            application,
            access_log=None,
            logger=silence,
            max_line_size=MAX_REQUEST_BYTES,
            handler_cancellation=True,  # A client that has gone must not keep its place.
        )
        await runner.setup()
        try:
            # Windows tries IPv6 first for localhost, and is slow to give up on it.
            host = self._access.host
            for address in ("127.0.0.1", "::1") if host == "localhost" else (host,):
                await self._listen(runner, address)
            yield
        finally:
            await runner.cleanup()
