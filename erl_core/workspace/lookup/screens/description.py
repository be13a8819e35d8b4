"""The lookup route's request, and its OpenAPI description, which is made from the types that the route uses."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import LONGEST_VALUE, MOST_BYTES, MOST_CANDIDATES, MOST_RECORDS
from erl_core.workspace.lookup.services.lookups import Answers

API = "/api/v1"
LOOKUP = API + "/projects/{project_id}/lookup"
ANSWERS = TypeAdapter(Answers)

Record = dict[str, str | int | float | bool | None]

_REFUSALS = {
    400: "The request cannot be used, fills a column on which the token may not match, or the project has no run.",
    401: "There is no token, or it was revoked.",
    403: "The token is another project's, or may not add records.",
    413: f"The body has over {MOST_BYTES:,} bytes.",
    429: "The token's records for this minute are used up. Retry-After gives the seconds to wait.",
    503: "The index is being built. Retry-After gives the seconds to wait.",
}


class Asked(BaseModel):
    """Either `record` or `records`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    record: Record | None = Field(
        None, description=f"Columns of file A, with at most {LONGEST_VALUE:,} characters each."
    )
    records: list[Record] | None = Field(None, max_length=MOST_RECORDS)
    n: int = Field(5, ge=1, le=MOST_CANDIDATES, description="The most candidates for each record.")
    add: bool = Field(False, description="Add each record whose verdict is review, and queue it for the clerks.")

    def given(self) -> list[Record]:
        if (self.record is None) == (self.records is None):
            raise InputError('Send either "record" or "records".')
        return self.records or [] if self.record is None else [self.record]


class Refusal(BaseModel):
    error: str


@cache
def openapi() -> dict[str, Any]:
    kinds: dict[str, TypeAdapter[Any]]
    kinds = {"asked": TypeAdapter(Asked), "answers": ANSWERS, "refusal": TypeAdapter(Refusal)}
    references, schemas = TypeAdapter.json_schemas(
        [(name, "validation", kind) for name, kind in kinds.items()], ref_template="#/components/schemas/{model}"
    )

    def content(name: str) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[name, "validation"]}}}

    operation = {
        "operationId": "lookup",
        "summary": "Look one record, or a batch, up in the project's run in force.",
        "security": [{"token": []}],
        "parameters": [{"name": "project_id", "in": "path", "required": True, "schema": {"type": "string"}}],
        "requestBody": {"required": True, **content("asked")},
        "responses": {"200": {"description": "A result for each record.", **content("answers")}}
        | {str(status): {"description": text, **content("refusal")} for status, text in _REFUSALS.items()},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "erlink lookups", "version": "1"},
        "paths": {LOOKUP: {"post": operation}},
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
