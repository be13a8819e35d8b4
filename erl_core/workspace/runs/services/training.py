"""Learning from the labels: what there is to learn, refitting, and fine-tuning."""

from dataclasses import dataclass
from typing import get_args

from pydantic import ValidationError

from erl_core.domain.changes import Change
from erl_core.domain.errors import InputError
from erl_core.domain.settings import first_problem
from erl_core.domain.stages import State
from erl_core.domain.training import Transformer
from erl_core.linkage.routing.advice import WINDOW, Advice, advise
from erl_core.linkage.tuning.gate import wrong_decisions
from erl_core.workflows.experiments.expected_time import Sizes
from erl_core.workflows.forecast import Forecast, forecast
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import get_version, records_at
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.jobs.options import TrainOptions
from erl_core.workspace.runs.services.drafts import WAITS, propose, store_job_run
from erl_core.workspace.runs.services.linking import start_again
from erl_core.workspace.runs.store.training import errors_ahead, expected_errors, unlearned


@dataclass(frozen=True)
class Learning:
    """Counts of labelled A records."""

    labelled: int
    matched: int
    new: int
    """Those that the model in force has not learned from."""
    advice: Advice
    curve: list[State]
    """See `learning_curve`. It is empty until the model in force has learnt from enough labels."""


@allow(Role.ANALYST)
def learning_state(actor: Actor, project_id: str) -> Learning:
    ws = actor.ws
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    new, ahead = unlearned(ws, run, labels.a_ids), errors_ahead(ws, run, labels.a_ids, WINDOW)
    from_queue = new["a_id"].isin(labels.pairs.loc[labels.pairs["origin"] == "queue", "a_id"]).to_numpy()
    advice = advise(wrong_decisions(new, labels, run.task.clusters), from_queue, run.labels, ahead)
    counts = len(labels), labels.matches["a_id"].nunique(), len(new)
    return Learning(*counts, advice, run.figures.get("learning_curve", []))


@allow(Role.ANALYST)
def forecasts(actor: Actor, project_id: str) -> dict[Transformer, Forecast]:
    """Of fine-tuning each transformer behind the run in force, which is on one or two files."""
    ws = actor.ws
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    versions = [get_version(ws, project_id, version) for version in run.versions]
    samples = [records_at(ws, version, range(min(version.size, 300))) for version in versions]
    sizes = Sizes.of(samples, [version.size for version in versions], run.settings.fields, len(labels))
    doubt = expected_errors(ws, run) / sizes.a
    return {role: forecast(role, run.settings, sizes, run.task.clusters, doubt) for role in get_args(Transformer)}


@allow(Role.ANALYST)
def start_refit(actor: Actor, project_id: str) -> Job:
    """Fit the scorer again on all the labels. Fine-tuned transformers in force stay as they are."""
    return start_again(actor, project_id, "refit")


@allow(Role.ANALYST)
def start_fine_tuning(actor: Actor, project_id: str, role: Transformer, **options: object) -> Job:
    """Train a challenger, which comes into force if it passes the gate. `options` change the neural settings."""
    ws = actor.ws
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    if run.settings.traits.tuning != "gated":
        raise InputError(
            "Only auto is fine-tuned here. The other methods have “Fine-tune” in the Link screen's settings."
        )
    if not run.is_on_files_of(get_project(ws, project_id)):
        raise InputError("The files have changed since the run in force. Link them again first.")
    if not len(labels.pairs):
        raise InputError("There are no labelled pairs to fine-tune on yet. Review some cases, or import labels.")
    try:
        settings = run.settings.but(neural=dict(run.settings.neural) | options)
    except ValidationError as error:
        raise InputError(f"Nothing was started, because {first_problem(error)}") from None
    return start_job(
        actor,
        project_id,
        TRAIN,
        f"Fine-tuning the {role}",
        settings=settings,
        labels={"labels": labels},
        options=TrainOptions(run=run.id, role=role),
        change=Change(reason=f"fine-tuned {role}"),
    )


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    run, change = store_job_run(ws, job, task)
    verdict = run.figures["training"][0]["verdict"]
    told = f"The {change.reason} is in run {run.number}. {verdict['message']}"
    if verdict["outcome"] == "adopted" and not propose(ws, run, change.but(settings=_untouched(ws, run))):
        return f"{told} It {WAITS}"
    return told


def _untouched(ws: Workspace, run: StoredRun) -> tuple[str, ...]:
    """The settings that go with a run's models, but for those that the analyst has changed since the run in force."""
    old, project = run_in_force(ws, run.project_id).settings, get_project(ws, run.project_id)
    current = project.settings.completed_by(old)
    names = ("fields", "blocking", "neural", "routing") if run.is_on_files_of(project) else ()
    return tuple(name for name in names if getattr(current, name) == getattr(old, name))


TRAIN = JobKind("train", "erl_core.workspace.runs.jobs.train", _commit)
