"""Comparing methods on a project's labelled records, and adopting one.

An audit is never a source: it could no longer measure a method that it had helped to choose.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

import pandas as pd

from erl_core.domain.catalogue import DEFAULT
from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Basis, Plan, Trial, adopted
from erl_core.domain.labels import Labels
from erl_core.evaluation.partial_truth import named_by
from erl_core.evaluation.rates import among
from erl_core.workflows.experiments.expected_time import Sizes, trial_seconds
from erl_core.workflows.experiments.splits import too_few
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job, latest_job
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.runs import current_run
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.versions import get_version, records_at, versions_of
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.quality.services.truth import partial_truth
from erl_core.workspace.quality.store.truth import truth_for
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.jobs.options import ExperimentOptions
from erl_core.workspace.runs.services.linking import start_link
from erl_core.workspace.runs.store import experiments as store
from erl_core.workspace.runs.store.experiments import Experiment, LabelSource


@dataclass(frozen=True)
class Staleness:
    changed: tuple[str, ...] = ()
    """What of the project is no longer as it was compared."""
    void: bool = False
    """The labelled records that it was measured on have been removed or replaced."""


list_experiments = guarded(Role.ANALYST, store.all_experiments)


@allow(Role.ANALYST)
def first_plan(actor: Actor, project_id: str) -> Plan:
    """Quick, and needs no download. The methods that count agreeing fields have nothing to count in a single one."""
    rivals = ("all-but-one", "fellegi-sunter") if len(project_fields(actor, project_id)) > 1 else ("exact",)
    return Plan(methods=(DEFAULT, *rivals), ks=(5, 20))


@allow(Role.ANALYST)
def staleness(actor: Actor, project_id: str, experiment: Experiment) -> Staleness:
    if not same_records(actor.ws, project_id, experiment, project := get_project(actor.ws, project_id)):
        return Staleness(("files",))
    if not (records := labelled_records(actor, project_id).get(experiment.source)):
        return Staleness(void=True)
    differs = {"files": (experiment.a_version, experiment.b_version) != (project.a_version, project.b_version)}
    if (then := experiment.basis) is None:
        differs["labelled records"] = records != experiment.records
    else:
        now = _basis(actor, project_id, experiment.source)
        if experiment.source == "truth" and then.labelled != now.labelled:
            return Staleness(void=True)
        differs["labelled records"], differs["settings"] = then.labelled != now.labelled, then.settings != now.settings
        differs["labels"] = experiment.plan.as_run and then.labels != now.labels
    return Staleness(tuple(name for name, so in differs.items() if so))


@allow(Role.ANALYST)
def labelled_records(actor: Actor, project_id: str) -> dict[LabelSource, int]:
    """The number of A records in each source that has any, the best source first."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    counts: dict[LabelSource, int] = {}
    if (truth := truth_for(ws, project_id, project)) and not partial_truth(actor, project_id):
        named = truth.covers == "named"
        counts["truth"] = len(truth.named()) if named else get_version(ws, project_id, project.a_version).size
    return counts | {source: len(labels.complete) for source, labels in _samples(ws, project_id).items() if len(labels)}


@allow(Role.ANALYST)
def why_not_compare(actor: Actor, project_id: str, source: LabelSource) -> str:
    """What stops a comparison on these labelled records, or "" if nothing does."""
    if source not in labelled_records(actor, project_id):
        return "Those labelled records are not there for the present files. Choose others, or load a truth."
    labels = _labelled(actor.ws, project_id, source)
    partnered = named_by(labels.matches, get_project(actor.ws, project_id).task.clusters)
    return too_few(int(among(partnered, labels.complete).sum()))


@allow(Role.ANALYST)
def planned(actor: Actor, project_id: str, plan: Plan, source: LabelSource) -> Plan:
    """The plan with trials as the project would run them, unless it learns from the very records to test on.

    The test halves then say all that can be said.
    """
    own, labels = project_labels(actor.ws, project_id), _labelled(actor.ws, project_id, source)
    return plan.but(as_run=not too_few(labels.matches["a_id"][~among(labels.matches["a_id"], own.a_ids)].nunique()))


@allow(Role.ANALYST)
def expected_seconds(actor: Actor, project_id: str, plan: Plan, labelled: int) -> float:
    """On this machine's CPU, if no trial has been run before."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    versions = versions_of(ws, project_id, project)
    samples = [records_at(ws, version, range(min(version.size, 300))) for version in versions]
    sizes = Sizes.of(samples, [version.size for version in versions], project_fields(actor, project_id), labelled)
    return sum(trial_seconds(plan.trials(), sizes))


@allow(Role.ANALYST)
def start_experiment(actor: Actor, project_id: str, plan: Plan, source: LabelSource) -> Job:
    """Trials that an earlier job finished with the same files, labels and settings are not run again."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    if problem := why_not_compare(actor, project_id, source):
        raise InputError(problem)
    labels, plan = _labelled(ws, project_id, source), planned(actor, project_id, plan, source)
    given = {"labels": labels, "own": project_labels(ws, project_id)}
    options = ExperimentOptions(experiment=new_id(), plan=plan, basis=_basis(actor, project_id, source))
    with ws.transaction():
        store.add_experiment(ws, project, options.experiment, plan, source, len(labels.complete), actor.name)
        return start_job(actor, project_id, EXPERIMENT, "Comparing methods", labels=given, options=options)


@allow(Role.ANALYST)
def can_go_on(actor: Actor, project_id: str) -> bool:
    """Whether the last comparison was stopped, and not by a fault in what it was given that would stop it again."""
    last = next(iter(store.all_experiments(actor.ws, project_id)), None)
    if last is None or last.finished or why_not_compare(actor, project_id, last.source):
        return False
    job = latest_job(actor.ws, project_id)
    return not (job and job.kind == EXPERIMENT.name and job.error == InputError.__name__)


@allow(Role.ANALYST)
def export_table(actor: Actor, project_id: str, *, experiment: str, table: str) -> Download:
    found = store.get_experiment(actor.ws, project_id, experiment)
    if table not in (tables := found.tables()):
        raise InputError("This comparison has no such table. Use the link on the Methods screen.")
    return Download(f"comparison-{found.number}-{table}.csv", tables[table])


@allow(Role.ANALYST)
def adopt_method(actor: Actor, project_id: str, name: str, k: int) -> Job | None:
    """Make a compared method the project's own and link with it. No job starts while it lacks the labels it needs."""
    ws = actor.ws
    with ws.transaction():
        settings = adopted(get_project(ws, project_id).settings, name, k)
        Plan.of(methods=[settings.method])
        change_settings(ws, project_id, **dict(settings))
        if (settings.traits.needs_labels or settings.neural.fine_tune) and not len(project_labels(ws, project_id)):
            return None
        return start_link(actor, project_id)


@allow(Role.ANALYST)
def fit_in_force(actor: Actor, project_id: str) -> dict[str, Any]:
    """What the model in force says of itself: "mec" or "fellegi_sunter" figures, if it is one of those."""
    run = current_run(actor.ws, get_project(actor.ws, project_id))
    return run.figures if run else {}


def _basis(actor: Actor, project_id: str, source: LabelSource) -> Basis:
    """The settings leave out what a trial sets for itself, and what only merging reads."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    truth = truth_for(ws, project_id, project) if source == "truth" else None
    settings = Trial(kind="as-run", method=DEFAULT).applied_to(project.settings)
    settings = settings.but(fields=project_fields(actor, project_id), merge=(), newest_by=None)
    return Basis(
        labelled=f"{truth.id} {truth.covers or 'all'}" if truth else _digest(_labelled(ws, project_id, source)),
        labels=_digest(project_labels(ws, project_id)),
        settings=hashlib.sha256(settings.model_dump_json(exclude_defaults=True).encode()).hexdigest(),
    )


def _digest(labels: Labels) -> str:
    parts = (labels.pairs[["a_id", "b_id", "match"]], labels.complete)
    return " ".join(str(pd.util.hash_pandas_object(part, index=False).sum()) for part in parts)


def _labelled(ws: Workspace, project_id: str, source: LabelSource) -> Labels:
    truth = truth_for(ws, project_id, get_project(ws, project_id))
    return truth.load() if truth and source == "truth" else _samples(ws, project_id)[source]


def _samples(ws: Workspace, project_id: str) -> dict[LabelSource, Labels]:
    """The clerks' simple random sample, taken as complete, and the imported records that are complete.

    A released audit has the origin "sample" too, and is complete. It over-samples hard cases, so it is in neither.
    """
    labels = project_labels(ws, project_id)
    sampled = pd.Index(labels.pairs.loc[labels.pairs["origin"] == "sample", "a_id"]).unique()
    answered = sampled.difference(labels.complete)
    return {
        "sample": Labels(labels.pairs, answered).only(answered),
        "import": labels.only(labels.complete.difference(sampled)),
    }


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    given = task.given(ExperimentOptions)
    experiment = store.finish_experiment(ws, job.project_id, given.experiment, task.folder / "tables", given.basis)
    return f"Comparison {experiment.number} is ready."


EXPERIMENT = JobKind("experiment", "erl_core.workspace.runs.jobs.experiment", _commit)
