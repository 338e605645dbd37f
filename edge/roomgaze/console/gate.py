"""Who may use the console. Every request passes here first."""

import secrets
import socket
import time
from collections import deque
from ipaddress import ip_address
from pathlib import Path
from string import Template

from aiohttp import web
from aiohttp.typedefs import Handler

SESSION_S, MAX_SESSIONS = 12 * 3600, 32
FAILURES_S, MAX_FAILURES, MAX_FAILURES_EACH = 60.0, 30, 5  # of everyone, and of one address
LOGIN = Template(Path(__file__).with_name("login.html").read_text(encoding="utf-8"))


class Gate:
    """Admits requests that have a session, which the password or the one-time link opens."""

    def __init__(self, password: str | None = None) -> None:
        self.password = password
        self.names = {"localhost", socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
        self._token: str | None = None
        self._sessions: dict[str, float] = {}  # when each ends
        self._failures = deque[tuple[float, str | None]](maxlen=MAX_FAILURES)

    def link(self, address: str) -> str:
        self._token = secrets.token_urlsafe(24)
        return f"{address}?token={self._token}"

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_ours(request):
            raise web.HTTPMisdirectedRequest(text="This hub does not have that name. Use its IP address.")
        if _is_cross_site(request):
            raise web.HTTPForbidden(text="Another site sent this request.")
        if request.method == "POST" and request.path == "/login":
            return self._try(request, str((await request.post()).get("password")), self.password)
        if self._sessions.get(request.cookies.get(_cookie(request), ""), 0) > time.monotonic():
            return await handler(request)
        if request.method == "GET" and request.path == "/" and "token" in request.query:
            return self._try(request, request.query["token"], self._token)
        return self._login_page(401, "")

    def _is_ours(self, request: web.Request) -> bool:
        """A page of another site can make its own name lead here, but it cannot borrow an IP address."""
        try:
            name = request.url.host or ""
            return name in self.names or bool(ip_address(name))
        except ValueError:
            return False

    def _try(self, request: web.Request, given: str, secret: str | None) -> web.Response:
        now_s = time.monotonic()
        recent = [address for time_s, address in self._failures if now_s - time_s < FAILURES_S]
        if len(recent) >= MAX_FAILURES or recent.count(request.remote) >= MAX_FAILURES_EACH:
            return self._login_page(429, "Too many attempts. Wait a minute.")
        if secret is None or not secrets.compare_digest(given.encode(errors="replace"), secret.encode()):
            self._failures.append((now_s, request.remote))
            return self._login_page(
                401, "That is not the password." if request.method == "POST" else "This link has been used."
            )
        if secret is self._token:
            self._token = None
        session = secrets.token_urlsafe(32)
        self._sessions = dict([*self._sessions.items(), (session, now_s + SESSION_S)][-MAX_SESSIONS:])
        response = web.Response(status=303, headers={"Location": "/"})
        response.set_cookie(
            _cookie(request), session, httponly=True, samesite="Strict", secure=request.secure
        )
        return response

    def _login_page(self, status: int, notice: str) -> web.Response:
        way_in = "" if self.password else "Start the command again for a new link."
        page = LOGIN.substitute(notice=f"{notice} {way_in}", hidden="" if self.password else "hidden")
        return web.Response(status=status, text=page, content_type="text/html")


def _cookie(request: web.Request) -> str:
    """Browsers share cookies between the ports of a host."""
    return f"roomgaze-{request.url.port}"


def _is_cross_site(request: web.Request) -> bool:
    """A link from elsewhere may lead to the page, and nothing else may."""
    own = f"{request.scheme}://{request.host}"
    foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return (foreign or request.headers.get("Origin", own) != own) and (request.method, request.path) != (
        "GET",
        "/",
    )
