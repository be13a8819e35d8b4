"""The routes for other programs. A token opens them, and a session does not, so any site may call them."""

import json
import math
import re
from collections.abc import Awaitable, Callable
from html import escape
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.lookup import MOST_BYTES, NotReady
from erl_core.server import running
from erl_core.server.widgets.problems import explain
from erl_core.workspace.lookup.screens.description import ANSWERS, API, LOOKUP, Asked, openapi
from erl_core.workspace.lookup.services import reconciling
from erl_core.workspace.lookup.services.lookups import look_up
from erl_core.workspace.lookup.services.tokens import Caller, NoToken, TooFast, caller_for

Handler = Callable[[Caller, Request, bytes], Response]

_HEADERS = {"Cache-Control": "no-store", "Access-Control-Allow-Origin": "*", "Referrer-Policy": "no-referrer"}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
}
_QUERIES = TypeAdapter(dict[str, object])
_PREVIEW = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>{id}</title><style>body{{font:14px/22px sans-serif;'
    "margin:8px}}th{{text-align:left;padding-right:1em;color:#555;font-weight:normal}}</style>"
    "<b>{id}</b><table>{rows}</table></html>"
)


class TooLarge(InputError):
    """The request's body is over the limit."""


_STATUS = {NoToken: 401, Forbidden: 403, TooLarge: 413, TooFast: 429, NotReady: 503, InputError: 400}


def _with_token(handle: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def route(request: Request) -> Response:
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_HEADERS | _PREFLIGHT)
        scheme, _, shown = request.headers.get("authorization", "").partition(" ")
        secret = request.path_params.get("token", shown.strip() if scheme.lower() == "bearer" else "")
        try:
            caller = await run_in_threadpool(caller_for, running.workspace(), request.path_params["project_id"], secret)
            response = await run_in_threadpool(handle, caller, request, await _body(request))
        except Exception as error:
            response = _refusal(error)
        response.headers.update(_HEADERS)
        return response

    return route


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for part in request.stream():
        if len(body := body + part) > MOST_BYTES:
            raise TooLarge(f"A request may have at most {MOST_BYTES:,} bytes. Send fewer records at a time.")
    return bytes(body)


def _refusal(error: Exception) -> Response:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][:3]))[:200]
        error = InputError(f"The request cannot be read{f' at {place}' if place else ''}: {problem['msg']}.")
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, TooFast | NotReady):
        headers["Retry-After"] = str(math.ceil(error.seconds) if isinstance(error, TooFast) else 10)
    return JSONResponse({"error": explain(error)}, status, headers)


def _lookup(caller: Caller, request: Request, body: bytes) -> Response:
    asked = Asked.model_validate_json(body)
    answers = look_up(caller, asked.given(), asked.n, add=asked.add)
    return Response(ANSWERS.dump_json(answers), media_type="application/json")


def _reconcile(caller: Caller, request: Request, body: bytes) -> Response:
    form = dict(request.query_params) | dict(parse_qsl(body.decode(errors="replace")))
    if "queries" in form:
        return _json(request, reconciling.reconcile(caller, _QUERIES.validate_json(form["queries"])))
    if "extend" in form:
        return _json(request, reconciling.extend(caller, reconciling.Extension.model_validate_json(form["extend"])))
    return _json(request, reconciling.manifest(caller, str(request.url.replace(query=""))))


def _part(caller: Caller, request: Request, body: bytes) -> Response:
    part, given = request.path_params["part"], request.query_params
    if part in ("suggest-entity", "suggest-property", "suggest-type"):
        return _json(request, reconciling.suggest(caller, part.removeprefix("suggest-"), given.get("prefix", "")))
    if part == "properties":
        return _json(request, reconciling.propose_properties(caller, given.get("type", "")))
    b_id = given.get("id", "")
    if part != "preview" or (record := reconciling.records_of(caller, [b_id]).get(b_id)) is None:
        return JSONResponse({"error": "The service has no such record or page."}, 404)
    rows = "".join(f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in record.items())
    # OpenRefine shows the page in a frame.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return HTMLResponse(_PREVIEW.format(id=escape(b_id), rows=rows), headers=policy)


def _json(request: Request, content: reconciling.Json) -> Response:
    """OpenRefine asks for suggestions by JSONP."""
    if (callback := request.query_params.get("callback")) is None:
        return JSONResponse(content)
    if not re.fullmatch(r"[A-Za-z_$][\w$.]{0,100}", callback, re.ASCII):
        raise InputError("The callback must be the name of a function.")
    return Response(f"/**/{callback}({json.dumps(content)})", media_type="text/javascript")


async def _description(request: Request) -> Response:
    return JSONResponse(openapi(), headers=_HEADERS)


RECONCILE = API + "/projects/{project_id}/reconcile/{token}"
ROUTES = [
    Route(API + "/openapi.json", _description),
    Route(LOOKUP, _with_token(_lookup), methods=["POST", "OPTIONS"]),
    Route(RECONCILE, _with_token(_reconcile), methods=["GET", "POST", "OPTIONS"]),
    Route(RECONCILE + "/{part}", _with_token(_part), methods=["GET", "OPTIONS"]),
]
