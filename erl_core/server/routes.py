"""The server's routes, and its start-up and shut-down."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from erl_core.domain.errors import ErlinkError
from erl_core.server import oidc, running
from erl_core.server.downloads import download
from erl_core.server.guard import Guard
from erl_core.server.sign_in import sign_in_page
from erl_core.server.widgets.problems import explain
from erl_core.workspace.control import holds_token, perform
from erl_core.workspace.lookup.screens import routes as lookups
from erl_core.workspace.review.screens.routes import desk_route
from erl_core.workspace.runs.services.learning import count_answer


async def _control(request: Request) -> JSONResponse:
    """A command from the command line, which cannot open the database while the server has it."""
    ws = running.workspace()
    if not holds_token(ws, request.headers.get("authorization", "").removeprefix("Bearer ")):
        return JSONResponse({"error": "The server did not accept the token in this workspace."}, 403)
    try:
        result = await run_in_threadpool(perform, ws, request.path_params["command"], await request.json())
    except Exception as error:
        return JSONResponse({"error": explain(error)}, 400)
    return JSONResponse({"result": result})


ROUTES = [
    Route("/download/{project_id}/{name}", download),
    Route("/control/{command}", _control, methods=["POST"]),
    Route("/desk/{project_id}/{desk}", partial(desk_route, on_answer=count_answer), methods=["POST"]),
    Route("/sign-in", sign_in_page, methods=["GET", "POST"]),
    *oidc.ROUTES,
    *lookups.ROUTES,
]
MIDDLEWARE = [Middleware(Guard)]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """`erlink serve` has opened the workspace by now; `streamlit run` has not."""
    if not running.is_started():
        path = Path(os.environ.get("ERLINK_WORKSPACE", "workspace"))
        try:
            running.start(path, st.get_option("server.address") or "0.0.0.0", st.get_option("server.port"))
        except ErlinkError as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
            os._exit(2)  # Anything raised here, even SystemExit, would bury the message under a traceback.
    try:
        yield
    finally:
        running.stop()
