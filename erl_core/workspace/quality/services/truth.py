"""The truth of a project. It measures results and is never a label."""

from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.tasks import UNIFY
from erl_core.evaluation import breakdowns
from erl_core.evaluation.evidence import from_truth
from erl_core.evaluation.partial_truth import PartialTruth
from erl_core.intake.entity_files import with_keys
from erl_core.intake.labels import read_labels
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.quality.store import truth as store
from erl_core.workspace.quality.store.assessments import assess
from erl_core.workspace.review.store.labels import project_labels

say_what_truth_covers = guarded(Role.ANALYST, store.set_covers)
remove_truth = guarded(Role.ANALYST, store.remove_truth)


@allow(Role.ANALYST)
def load_truth(actor: Actor, project_id: str, data: pd.DataFrame | Path | bytes, name: str = "truth.csv") -> None:
    """Take every true pair of the project's files, in place of any earlier truth."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    a_ids, b_ids = (get_version(ws, project_id, version).ids() for version in (project.a_version, project.b_version))
    with ws.scratch() as scratch:
        if isinstance(data, bytes):
            (scratch / "truth").write_bytes(data)
            data = scratch / "truth"
        labels = read_labels(with_keys(data, name)[1] if project.task is UNIFY else data, a_ids, b_ids, name=name)
    if labels.matches.empty:
        raise InputError(f"{name} lists no true pair. Add a row for each, with {project.task.pair_ids}.")
    store.replace_truth(ws, project, name, labels, actor.name)


@allow(Role.ANALYST)
def partial_truth(actor: Actor, project_id: str) -> PartialTruth | None:
    """Why the truth seems to cover only some records, while nobody has said whether it does."""
    project = get_project(actor.ws, project_id)
    if not (project.run_id and store.truth_for(actor.ws, project_id, project)):
        return None
    return assess(actor.ws, project_id).partial_truth


@allow(Role.ANALYST)
def truth_status(actor: Actor, project_id: str) -> tuple[store.Truth | None, bool]:
    """The truth that was loaded, and whether it is of the project's present files."""
    truth = store.get_truth(actor.ws, project_id)
    return truth, bool(truth and same_records(actor.ws, project_id, truth, get_project(actor.ws, project_id)))


@allow(Role.ANALYST)
def quartile_table(actor: Actor, project_id: str) -> pd.DataFrame | None:
    """FLR and MMR of the run in force by gap quartile, with their `source`; None when nothing can measure them.

    Without truth, labels serve if they are complete and the run did not learn from them. Audits never do, since this
    table guides the choice of a routing rule.
    """
    assessment = assess(actor.ws, project_id)
    evidence, source = assessment.by_truth, "truth"
    if evidence is None:
        labels = project_labels(actor.ws, project_id)
        if assessment.run.task.clusters or labels.complete.empty:
            return None
        evidence, source = from_truth(assessment.cases, labels).without(assessment.learned_from), "labels"
    return breakdowns.by_quartile(evidence).assign(source=source) if evidence.usable else None
