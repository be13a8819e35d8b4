"""A project as a service of the W3C Reconciliation Service API 0.2: https://reconciliation-api.github.io/specs/0.2/

An entity is a record of B. A property of a query is a column of A, and one of an entity is a column of B. A type says
what a query's own text is: a whole name, or the value of one column.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice, product
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import MOST_CANDIDATES, MOST_RECORDS, Candidate, Cells
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import fetch_records
from erl_core.workspace.lookup.services.indexes import InForce
from erl_core.workspace.lookup.services.lookups import Answer, check_size, counting_columns, look_up_each
from erl_core.workspace.lookup.services.probing import barred
from erl_core.workspace.lookup.services.tokens import Caller

Json = dict[str, Any]
WHOLE = "record"
"""The default type."""
MOST_COMBINATIONS = 20
"""Of the values of one query's properties. Each is looked up as a record."""


class Entity(BaseModel):
    id: str
    name: str = ""


Value = str | bool | int | float | Entity | None


class Property(BaseModel):
    pid: str
    v: Value | list[Value]

    @property
    def texts(self) -> list[str]:
        values = self.v if isinstance(self.v, list) else [self.v]
        whole = (int(one) if isinstance(one, float) and one.is_integer() else one for one in values)
        return [one.name or one.id if isinstance(one, Entity) else str(one) for one in whole if one not in (None, "")]


class Query(BaseModel):
    query: str = ""
    type: str | list[str] = WHOLE
    limit: float = Field(5, allow_inf_nan=False)
    properties: list[Property] = []

    @property
    def most(self) -> int:
        return min(max(int(self.limit), 1), MOST_CANDIDATES)


class Extension(BaseModel):
    ids: list[str] = Field(max_length=MOST_RECORDS)
    properties: list[Entity]


def manifest(caller: Caller, address: str) -> Json:
    """`address` is the service's own, which ends in the token."""
    project, space = get_project(caller.ws, caller.token.project_id), address.rpartition("/reconcile/")[0]

    def service(path: str) -> Json:
        return {"service_url": address, "service_path": f"/{path}"}

    caller.spend(1)
    return {
        "versions": ["0.2"],
        "name": f"erlink: {project.name}",
        "identifierSpace": f"{space}/records/",
        "schemaSpace": f"{space}/columns/",
        "defaultTypes": _types(caller.in_force())[:1],
        "view": {"url": address + "/preview?id={{id}}"},
        "preview": {"url": address + "/preview?id={{id}}", "width": 400, "height": 24 * len(caller.token.columns) + 50},
        "suggest": {kind: service(f"suggest-{kind}") for kind in ("entity", "property", "type")},
        "extend": {"propose_properties": service("properties"), "property_settings": []},
    }


def reconcile(caller: Caller, queries: Mapping[str, object]) -> Json:
    """A bad query gets no candidates and an `error`. If all are bad, the request fails, which clients show."""
    check_size(len(queries))
    now, replies, asked = caller.in_force(), dict[str, Json](), {}
    for key, given in queries.items():
        try:
            query = _read(given)
            asked[key] = query.most, _records(now, query)
        except InputError as error:
            replies[key] = {"result": [], "error": str(error)}
    records = [record for _, some in asked.values() for record in some]
    answers = iter(look_up_each(caller, records, max((most for most, _ in asked.values()), default=1)))
    for key, (most, some) in asked.items():
        replies[key] = _reply(now, list(islice(answers, len(some))), most)
    if replies and all("error" in reply and not reply["result"] for reply in replies.values()):
        raise InputError(next(iter(replies.values()))["error"])
    return {key: replies[key] for key in queries}


def suggest(caller: Caller, kind: str, prefix: str) -> Json:
    now = caller.in_force()
    if kind == "entity":
        found = reconcile(caller, {"": Query(query=prefix, limit=10)})[""]["result"]
        return {"result": [{key: one[key] for key in ("id", "name", "description")} for one in found]}
    caller.spend(1)
    columns = dict.fromkeys([*counting_columns(now), *_visible(caller, now)])
    offered = _types(now) if kind == "type" else _named(list(columns))
    return {"result": [one for one in offered if prefix.casefold() in one["name"].casefold()]}


def propose_properties(caller: Caller, type_id: str) -> Json:
    caller.spend(1)
    return {"type": type_id or WHOLE, "properties": _named(_visible(caller, caller.in_force()))}


def extend(caller: Caller, extension: Extension) -> Json:
    """A column that the token may not see is as empty as one that does not exist."""
    held, asked = records_of(caller, extension.ids), [one.id for one in extension.properties]

    def values(record: Cells) -> Json:
        return {name: [{"str": record[name]}] if record.get(name) else [] for name in asked}

    return {"meta": _named(asked), "rows": {b_id: values(held.get(b_id, {})) for b_id in extension.ids}}


def records_of(caller: Caller, ids: Sequence[str]) -> dict[str, Cells]:
    """By id, those that B holds, with the columns that the token may see."""
    caller.spend(len(ids))
    now = caller.in_force()
    table = fetch_records(caller.ws, now.b, ids or [""])
    return {b_id: {name: row[name] for name in _visible(caller, now)} for b_id, row in table.iterrows()}


def _visible(caller: Caller, now: InForce) -> list[str]:
    return [name for name in now.b.layout.columns if name in caller.token.columns]


def _named(names: Sequence[str]) -> list[Json]:
    return [{"id": name, "name": name} for name in names]


def _naming(now: InForce) -> list[FieldPair]:
    """The fields that a record is called by: its names, or else an organisation, or else its first text."""
    fields, members = list(now.run.settings.fields), now.run.settings.sources or ()
    # Among many sources a whole name stands beside its parts, and speaks for them all.
    joined = {one.name for member in members for one in member.columns if one.of[1:]}
    if wholes := [pair for pair in fields if pair.kind is Kind.NAME and pair.a[0] in joined]:
        fields = [wholes[0], *(pair for pair in fields if pair.kind is not Kind.NAME)]
    for kind, most in ((Kind.NAME, None), (Kind.ORGANISATION, 1), (Kind.TEXT, 1)):
        # A paper's authors are names too, but its title comes first.
        if (found := [pair for pair in fields if pair.kind is kind]) and (most or not _first(now).kind.is_text):
            return sorted(found, key=lambda pair: now.a.layout.columns.index(pair.a[0]))[:most]
    return [_first(now)]


def _first(now: InForce) -> FieldPair:
    fields = now.run.settings.fields
    worded = [pair for pair in fields if pair.kind.is_text or pair.kind is Kind.NAME]
    return min(worded or fields, key=lambda pair: now.a.layout.columns.index(pair.a[0]))


def _own_columns(now: InForce) -> list[str]:
    return [name for pair in _naming(now) for name in (pair.a if pair.combine == "join" else pair.a[:1])]


def _types(now: InForce) -> list[Json]:
    whole = {"id": WHOLE, "name": f"Record, by {' and '.join(_own_columns(now))}"}
    alone = [name for name in now.compared if name not in barred(now)]
    return [whole, *({"id": f"by:{name}", "name": f"Record, by {name} alone"} for name in alone)]


def _read(given: object) -> Query:
    try:
        return Query.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][:3]))
        raise InputError(f"The query cannot be read{f' at {place}' if place else ''}: {problem['msg']}.") from None


def _records(now: InForce, query: Query) -> list[Cells]:
    """One for each way of taking a value from every property."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for one in query.properties:
        values[_in_a(now, one.pid)] |= dict.fromkeys(one.texts)
    if math.prod(max(len(some), 1) for some in values.values()) > MOST_COMBINATIONS:
        raise InputError(f"The values of the properties combine in over {MOST_COMBINATIONS} ways. Send fewer.")
    ways = product(*(list(some) or [""] for some in values.values()))
    records = (_record(now, query, dict(zip(values, way, strict=True))) for way in ways)
    return [record for record in records if any(record.values())]


def _reply(now: InForce, answers: Sequence[Answer | InputError], most: int) -> Json:
    """A record counts by the values that suit it best. Values that match different entities are left to the user."""
    answered = [one for one in answers if isinstance(one, Answer)]
    matched = {one.candidates[0].entity_id for one in answered if one.verdict == "match"}
    found = [candidate for one in answered for candidate in one.candidates]
    if answered[1:]:
        found.sort(key=lambda one: (one.verdict == "match", one.probability), reverse=True)
    best: dict[str, Candidate] = {}
    for one in found:
        best.setdefault(one.b_id, one)
    result = [_candidate(now, one, not place and len(matched) == 1) for place, one in enumerate(best.values())]
    errors = [str(one) for one in answers if isinstance(one, InputError)]
    return {"result": result[:most]} | ({"error": errors[0]} if errors else {})


def _record(now: InForce, query: Query, record: Cells) -> Cells:
    """The values of the properties, and the query's own text in the columns of its type."""
    type_id = query.type if isinstance(query.type, str) else next(iter(query.type), WHOLE)
    if type_id not in (one["id"] for one in _types(now)):
        raise InputError(f"There is no type “{type_id[:100]}”. Choose one of those that the service suggests.")
    columns = _own_columns(now) if type_id == WHOLE else [type_id.removeprefix("by:")]
    columns = [name for name in columns if name not in record] or columns
    if len(columns) == 1:
        return {columns[0]: query.query} | record
    family, comma, given = query.query.partition(",")
    words = [*given.split(), family.strip()] if comma else query.query.split()
    # The linker compares names crosswise, so it matters little which column has which part.
    spare = len(words) - len(columns)
    parts = (
        [" ".join(words[: spare + 1]), *words[spare + 1 :]] if spare >= 0 else words[:-1] + [""] * -spare + words[-1:]
    )
    return dict(zip(columns, parts, strict=False)) | record


def _in_a(now: InForce, name: str) -> str:
    """The suggested properties include B's columns, which can be fetched."""
    paired = (pair.a[0] for pair in now.run.settings.fields if pair.b == (name,))
    return name if name in now.accepted else next(paired, name)


def _candidate(now: InForce, one: Candidate, match: bool) -> Json:
    naming = [name for pair in _naming(now) for name in pair.b]
    others = (value for name, value in one.record.items() if name not in (*naming, *now.b.layout.id_columns))
    return {
        "id": one.b_id,
        "name": " ".join(filter(None, map(one.record.get, naming))) or one.b_id,
        "description": ", ".join(filter(None, others))[:300],
        "score": round(100 * one.probability, 2),
        "match": match,
        "type": _types(now)[:1],
        "features": [{"id": reason.field, "value": reason.weight} for reason in one.reasons],
    }
