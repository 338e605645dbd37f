"""The web server, on the caller's own loop."""

import logging
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from roomgaze.config import ConsoleSettings
from roomgaze.console.gate import Gate
from roomgaze.core.errors import InputError

STATIC = Path(__file__).with_name("static")
MAX_REQUEST_BYTES = 64_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cache-Control": "no-store",  # keeps pictures off the browser's disk
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(
    settings: ConsoleSettings, gate: Gate, routes: Iterable[web.RouteDef], state: Path = Path()
) -> AsyncIterator[str]:
    """Serve the routes, and yield the address. `state` is where a self-signed certificate is kept."""
    context = None
    if settings.cert_file or not _is_loopback(settings.host):
        from roomgaze.console.tls import server_context

        context = server_context(settings.cert_file, state)
    gate.names.add(settings.host.lower())
    app = web.Application(middlewares=[gate.guard, _plain_errors], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes([web.get("/", _index), web.static("/static", STATIC), *routes])
    app.on_response_prepare.append(_add_headers)
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # it would log each malformed request, whole
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1.0)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, ssl_context=context).start()
        except OSError:
            raise InputError(
                f"cannot listen on {settings.host}, port {settings.port}: it is in use, or not this hub's. "
                "Choose another."
            ) from None
        host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
        yield str(
            URL.build(scheme="https" if context else "http", host=host, port=runner.addresses[0][1], path="/")
        )
    finally:
        await runner.cleanup()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


@web.middleware
async def _plain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        return web.Response(status=422, text=str(error))
