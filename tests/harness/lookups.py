"""Indexes built in the test's own process, and the replies of the Reconciliation Service API 0.2 as types.

The types restate the JSON schemas at https://reconciliation-api.github.io/specs/0.2/, and allow no other key.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from erl_core.domain.stages import silent
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.store.tokens import matchable_columns
from erl_core.workspace.lookup.services.indexes import in_force
from erl_core.workspace.runs.jobs import indexing


def index_here(ws, project_id):
    """For the Look up tab, and for the tokens that there are."""
    run = in_force(ws, project_id).run
    with ws.scratch() as scratch:
        where = {"folder": scratch, "project_folder": ws.folder(project_id), "settings": run.settings}
        versions = {"a_version": run.a_version, "b_version": run.b_version}
        task = Task(**where, **versions, options={"run": run.id}, matchable=matchable_columns(ws, project_id))
        indexing.work(task, silent)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Named(Strict):
    id: str
    name: str


class View(Strict):
    url: Annotated[str, Field(pattern=r"^https?://.*\{\{id\}\}")]


class Preview(View):
    width: int
    height: int


class Service(Strict):
    service_url: str
    service_path: str


class Extend(Strict):
    propose_properties: Service
    property_settings: list[dict] = []


class Manifest(Strict):
    versions: list[Literal["0.2"]]
    name: str
    identifierSpace: str
    schemaSpace: str
    defaultTypes: list[Named]
    view: View
    preview: Preview
    suggest: dict[Literal["entity", "property", "type"], Service]
    extend: Extend


class Feature(Strict):
    id: str
    value: bool | float


class Suggestion(Named):
    description: str = ""


class Candidate(Suggestion):
    score: float
    match: bool
    type: list[Named]
    features: list[Feature] = []


class Result(Strict):
    result: list[Candidate]


class Suggestions(Strict):
    result: list[Suggestion]


class Proposal(Strict):
    type: str
    properties: list[Named]


class Extension(Strict):
    meta: list[Named]
    rows: dict[str, dict[str, list[dict[Literal["str"], str]]]]


RESULTS = TypeAdapter(dict[str, Result])
