"""Downloads, by a route that checks the session. Streamlit's own button serves a file to anyone with its address."""

import inspect
import mimetypes
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_origin, get_type_hints
from urllib.parse import quote, urlencode

import streamlit as st
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from erl_core.domain.errors import InputError
from erl_core.intake.formats.writing import csv_chunks, write_table
from erl_core.server import running
from erl_core.server.widgets.problems import explain, status_of
from erl_core.workspace.core.services.access import actor_for
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.privacy.services import access_log
from erl_core.workspace.projects.services import projects
from erl_core.workspace.quality.services import reports, signoffs
from erl_core.workspace.results.services import changes, exports, households, merging
from erl_core.workspace.review.services import labels, team
from erl_core.workspace.runs.services import experiments
from erl_core.workspace.standardising.services import standards

DOWNLOADS: dict[str, Callable[..., Download]] = {
    "settings": projects.export_settings,
    "labels": labels.export_labels,
    "judgements": team.export_judgements,
    "links": exports.export_result,
    "unlinked": exports.export_unlinked,
    "model": exports.export_model,
    "merged": merging.export_merged,
    "retired": merging.export_retired,
    "retired-entities": merging.export_retired,
    "households": households.export_households,
    "mapping": standards.export_mapping,
    "standardised": standards.export_standardised,
    "changes": changes.export_changes,
    "experiment": experiments.export_table,
    "report": reports.export_report,
    "signoff": signoffs.export_signoff,
    "access-log": access_log.export_accesses,
}
"""Services `f(actor, project_id, **parameters)`, by the last part of their address."""


def download_link(
    label: str, project_id: str, name: str, /, *, type: Literal["primary", "secondary"] = "secondary", **parameters: Any
) -> None:
    """A parameter that is None or an empty list is left to the service's default."""
    query = urlencode({key: value for key, value in parameters.items() if value is not None}, doseq=True)
    address = f"/download/{project_id}/{name}?{query}".rstrip("?")
    st.link_button(label, address, type=type, icon=":material/download:")


def download(request: Request) -> Response:
    ws = running.workspace()
    if not (actor := actor_for(ws, request.cookies)):
        return PlainTextResponse("Sign in first.", 401)
    if not (service := DOWNLOADS.get(request.path_params["name"])):
        return PlainTextResponse("There is no such download.", 404)
    try:
        file = service(actor, request.path_params["project_id"], **_arguments(service, request.query_params))
        chunks = _chunks(ws, file)
        first = next(chunks, b"")  # Most errors come here, while a message can still take the file's place.
        log_access(ws, request.path_params["project_id"], actor.name, "downloaded", request.path_params["name"])
    except Exception as error:
        return PlainTextResponse(explain(error), status_of(error))
    name = quote(re.sub(r'[\x00-\x1f\\/:*?"<>|]', "-", file.name))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}", "Cache-Control": "no-store"}
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return StreamingResponse(chain([first], chunks), headers=headers, media_type=media_type)


def _arguments(service: Callable[..., Download], query: QueryParams) -> dict[str, Any]:
    """The service's parameters after the actor and the project, converted as their annotations say."""
    hints, arguments = get_type_hints(service), {}
    for name, parameter in list(inspect.signature(service).parameters.items())[2:]:
        if name in query or parameter.default is parameter.empty:
            several = hasattr(get_origin(hints[name]), "__len__")
            try:
                given = query.getlist(name) if several else query.get(name)
                arguments[name] = TypeAdapter(hints[name]).validate_python(given)
            except ValidationError:
                raise InputError(f"The address has no usable value for “{name}”. Use the link on the screen.") from None
    return arguments


def _chunks(ws: Workspace, file: Download) -> Iterator[bytes]:
    if isinstance(file.content, bytes):
        yield file.content
    elif isinstance(file.content, Path):
        with file.content.open("rb") as stream:
            yield from iter(partial(stream.read, 2**20), b"")
    elif file.name.endswith(".csv"):
        yield from csv_chunks(file.content)
    else:
        with ws.scratch() as scratch:
            write_table(file.content, written := scratch / f"export.{file.name.rpartition('.')[2]}")
            yield from _chunks(ws, Download(file.name, written))
