"""Three sources of made-up people with different columns, and a project on them."""

from functools import cache

import pandas as pd

from erl_core.domain.tasks import UNIFY
from erl_core.intake.example import people
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.projects.services.sources import combine_sources, set_unique, upload_source
from tests.harness.projects import link_here

UNIQUE = ("patients", "deaths")


@cache
def registry(size=120):
    """The tables by name, and every record's true entity. Some visitors came twice."""
    example = people(size)
    patients, deaths = example.a, example.b.rename(columns=lambda name: name if name == "id" else name.upper())
    seen = pd.concat([patients[: size // 2], patients[: size // 6]], ignore_index=True)
    visits = seen.iloc[:, :-1].assign(id=[f"v{row}" for row in range(len(seen))])
    patient_of = dict(zip(example.truth.iloc[:, 1], example.truth.iloc[:, 0], strict=True))
    entities = {"patients": patients["id"], "deaths": deaths["id"].replace(patient_of), "visits": seen["id"]}
    tables = {"patients": patients, "deaths": deaths, "visits": visits}
    truth = [pd.DataFrame({"source": name, "id": tables[name]["id"], "entity": entities[name]}) for name in tables]
    return tables, pd.concat(truth, ignore_index=True)


def add_table(actor, project_id, name, table):
    upload_source(actor, project_id, f"{name}.csv", table.to_csv(index=False).encode())
    set_unique(actor, project_id, name, name in UNIQUE)


def make_registry(actor, names=("patients", "deaths", "visits"), *, link=True, size=120):
    project = create_project(actor, "Registry", UNIFY)
    for name in names:
        add_table(actor, project.id, name, registry(size)[0][name])
    combine_sources(actor, project.id)
    return link_here(actor, project.id) if link else project
