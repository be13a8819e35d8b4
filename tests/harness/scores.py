"""Projects whose scores are given, and so are small enough to check by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.results import Model, Run
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.files import Source
from erl_core.domain.sources import source_of
from erl_core.entities.across_sources import Sources
from erl_core.entities.clustering import Members
from erl_core.linkage.deciding.resolving import as_ranked, resolve
from erl_core.model.run_files import write_run
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.projects.services.projects import open_project
from erl_core.workspace.results.services.exports import result_tables
from tests.harness.projects import add_file, make_project, propose_written


def named(ids, **names):
    """A file with a record for each id."""
    return pd.DataFrame({"id": list(ids), "name": [names.get(one, f"Name {one * 3}") for one in ids]})


def scored_project(actor, a, b, scores, /, review=(), **settings):
    """The id of a project with a run on these scores: rows of (a_id, b_id, probability[, rule])."""
    project = make_project(actor, a, b, link=False, fields=(FieldPair(a="name", b="name"),), **settings)
    score(actor, project.id, scores, review)
    return project.id


def score(actor, project_id, scores, review=(), reason="link", use=True, waits="never", **files):
    """Make a run on the project's files, or on new versions `a` and `b`. Scores of absent records are left out."""
    for side, table in files.items():
        add_file(actor, project_id, side, table, Source(id=("id",)))
    project = open_project(actor, project_id)
    versions = {"a_version": project.a_version, "b_version": project.b_version}
    a_ids, b_ids = (get_version(actor.ws, project_id, version).ids() for version in versions.values())
    run = run_of(project.settings, a_ids, b_ids, scores, review, clusters=project.task.clusters)
    with actor.ws.scratch() as scratch:
        write_run(run, scratch / "run")
        return propose_written(actor, project, scratch / "run", reason, waits if use else "always")


def run_of(settings, a_ids, b_ids, scores, review, *, clusters):
    rows = [(*row, "")[:4] for row in scores if row[0] in a_ids and row[1] in b_ids]
    rows += [(b_id, a_id, *rest) for a_id, b_id, *rest in rows] if clusters else []
    candidates = pd.DataFrame(rows, columns=["a_id", "b_id", "probability", "rule"])
    candidates = candidates.sort_values(["a_id", "probability"], ascending=[True, False], ignore_index=True)
    candidates["rank"] = candidates["block_rank"] = candidates.groupby("a_id").cumcount() + 1
    sources = (
        Sources(pd.factorize(a_ids.map(source_of))[0], *np.zeros((2, len(a_ids)), bool)) if settings.sources else None
    )
    how = Members(len(a_ids), np.arange(len(a_ids), dtype=np.uint64), sources) if clusters else settings.resolve
    cases = resolve(a_ids, b_ids, as_ranked(candidates, a_ids, b_ids), None, 0.5, how)
    run = Run(Model(settings, {}), cases, candidates, 0.5, clusters, pd.Index([], dtype="str"))
    return replace(run, cases=cases.assign(review=cases["a_id"].isin(list(review))))


def result_of(actor, project_id, **options):
    table = pd.concat(result_tables(actor, project_id, **options), ignore_index=True)
    return table.set_index(table.columns[0])


def clusters_of(actor, project_id):
    """Such as "ab c de"."""
    cluster_ids = result_of(actor, project_id)["cluster_id"]
    return " ".join(sorted("".join(sorted(ids)) for ids in cluster_ids.groupby(cluster_ids).groups.values()))


def links_of(actor, project_id):
    """Such as "ax ay bz", with all partners."""
    partners = result_of(actor, project_id, all_partners=True)["b_id"]
    return " ".join(sorted(a_id + b_id for a_id, b_id in partners.items() if b_id))


@pytest.fixture
def scored(actor):
    return lambda *arguments, **options: scored_project(actor, *arguments, **options)
