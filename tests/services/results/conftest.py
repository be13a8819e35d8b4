from dataclasses import replace

import pandas as pd
import pytest

from erl_core.domain.results import Model, Run
from erl_core.domain.settings.fields import FieldPair
from erl_core.linkage.deciding.resolving import as_ranked, resolve
from erl_core.linkage.run_files import write_run
from erl_core.services.runs.runs import commit_run
from tests.harness.projects import make_project


@pytest.fixture
def scored(actor):
    """Makes a project whose scores are given, as rows of (a_id, b_id, probability[, rule]), and returns its id."""

    def make(a, b, scores, /, review=(), **settings):
        project = make_project(actor, a, b, link=False, fields=(FieldPair(a="name", b="name"),), **settings)
        rows = [(*row, "")[:4] for row in scores]
        rows += [(b_id, a_id, *rest) for a_id, b_id, *rest in rows] if b is None else []
        candidates = pd.DataFrame(rows, columns=["a_id", "b_id", "probability", "rule"])
        candidates = candidates.sort_values(["a_id", "probability"], ascending=[True, False], ignore_index=True)
        candidates["rank"] = candidates["block_rank"] = candidates.groupby("a_id").cumcount() + 1
        a_ids, b_ids = pd.Index(a["id"]), pd.Index((a if b is None else b)["id"])
        how = "clusters" if b is None else project.settings.resolve
        cases = resolve(a_ids, b_ids, as_ranked(candidates, a_ids, b_ids), None, 0.5, how)
        run = Run(Model(project.settings, {}), cases, candidates, 0.5, b is None, pd.Index([], dtype="str"))
        versions = {"a_version": project.a_version, "b_version": project.b_version}
        with actor.ws.scratch() as scratch:
            write_run(replace(run, cases=cases.assign(review=cases["a_id"].isin(review))), scratch / "run")
            commit_run(actor.ws, project.id, scratch / "run", **versions, reason="link", seconds=1, user=actor.name)
        return project.id

    return make
