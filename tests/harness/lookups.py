"""Indexes built in the test's own process, and the replies of the Reconciliation Service API 0.2 as types.

The types restate the JSON schemas at https://reconciliation-api.github.io/specs/0.2/, and allow no other key.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from erl_core.services.lookup.indexes import in_force
from erl_core.workflows.lookup.saving import save_index
from erl_core.workflows.lookup.sources import index_run


def index_here(ws, project_id):
    now = in_force(ws, project_id)
    if not now.index.exists():
        a = now.a.load()
        save_index(index_run(a, a if now.run.one_file else now.b.load(), now.run.load_model()), now.index)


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
