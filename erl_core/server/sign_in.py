"""The sign-in page. It is a plain form, since only a route can set the cookie that outlives a refresh."""

import re
from functools import cache
from importlib.resources import files
from urllib.parse import parse_qsl

from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from erl_core.domain.errors import Forbidden
from erl_core.server import running
from erl_core.server.provider import provider
from erl_core.server.widgets.problems import explain
from erl_core.workspace.accounts.services import sessions
from erl_core.workspace.core.services.access import COOKIE
from erl_core.workspace.core.store.accounts import has_accounts

FORM_BYTES = 8192


async def sign_in_page(request: Request) -> Response:
    ws, destination = running.workspace(), safe_destination(request.query_params.get("next", ""))
    if not has_accounts(ws):
        return RedirectResponse(destination, 303)
    if request.method != "POST":
        return form(destination)
    length = request.headers.get("content-length", "")
    if not length.isdigit() or int(length) > FORM_BYTES:
        return form(destination, "The name or the password is too long.", 413)
    given = dict(parse_qsl((await request.body()).decode(errors="replace")))
    name, address = given.get("name", ""), request.client.host if request.client else ""
    try:
        token = await run_in_threadpool(sessions.sign_in, ws, name, given.get("password", ""), address)
    except Exception as error:
        return form(destination, explain(error), 401 if isinstance(error, Forbidden) else 500, name)
    return signed_in(request, token, destination)


def form(destination: str, problem: str = "", status: int = 200, name: str = "") -> Response:
    page = _template().render(next=destination, problem=problem, name=name, oidc=provider() is not None)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})


def signed_in(request: Request, token: str, destination: str) -> Response:
    response = RedirectResponse(destination, 303)
    response.set_cookie(COOKIE, token, sessions.SESSION_SECONDS, httponly=True, samesite="lax", secure=is_tls(request))
    return response


def is_tls(request: Request) -> bool:
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


def safe_destination(address: str) -> str:
    """A screen of this app and nothing else, so that a crafted link cannot send the user elsewhere."""
    return address if re.fullmatch(r"/[a-z]*(\?project=\w+)?", address, re.ASCII) else "/"


@cache
def _template() -> Template:
    return Template(files(__package__).joinpath("sign_in.html").read_text(encoding="utf-8"), autoescape=True)
