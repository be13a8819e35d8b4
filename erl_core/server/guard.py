"""Keeps other web sites away from the server, and the app's pages away from other hosts."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from erl_core.server import running
from erl_core.workspace.core.services.access import Role, actor_for
from erl_core.workspace.core.store.accounts import has_accounts
from erl_core.workspace.lookup.screens.description import API

HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or not (refusal := _refusal(HTTPConnection(scope))):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)


def _refusal(request: HTTPConnection) -> str:
    headers = request.headers
    host = headers.get("host", "").lower()
    by_token = request.scope["path"].startswith(f"{API}/")  # No cookie counts there, so another site gains nothing.
    if not by_token and "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
        return "This request came from another site. Behind a proxy, pass the Host header on unchanged."
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    # Without accounts there is no cookie to lack, so a site that points its own name at this machine would get in.
    if not (running.is_loopback(name) or has_accounts(running.workspace())):
        return "Without accounts, erlink answers only at localhost. Make an account with `erlink user add NAME`."
    # Streamlit itself would take an upload from anybody, and keep it in memory.
    if request.scope["path"].startswith(("/_stcore/upload_file", "/media")):
        actor = actor_for(running.workspace(), request.cookies)
        return "" if actor and actor.may(Role.ANALYST) else "This needs the analyst role. Sign in first."
    return ""
