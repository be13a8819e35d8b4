"""Learning from the labels: what there is to learn, refitting, and fine-tuning."""

from dataclasses import dataclass
from typing import get_args

from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.settings import first_problem
from erl_core.domain.stages import State
from erl_core.domain.training import Transformer
from erl_core.linkage.routing.advice import WINDOW, Advice, advise
from erl_core.linkage.tuning.forecast import Forecast, forecast
from erl_core.linkage.tuning.gate import wrong_decisions
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.services.linking import commit_job_run, start_link
from erl_core.workspace.runs.services.runs import put_in_force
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
    forecasts: dict[Transformer, Forecast]


@allow(Role.ANALYST)
def learning_state(actor: Actor, project_id: str) -> Learning:
    ws = actor.ws
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    new, ahead = unlearned(ws, run, labels.a_ids), errors_ahead(ws, run, labels.a_ids, WINDOW)
    from_queue = new["a_id"].isin(labels.pairs.loc[labels.pairs["origin"] == "queue", "a_id"]).to_numpy()
    advice = advise(wrong_decisions(new.astype("str"), labels, run.task.clusters), from_queue, run.labels, ahead)
    sizes = [get_version(ws, project_id, version).size for version in dict.fromkeys(run.versions)]
    doubt = expected_errors(ws, run) / sizes[0]
    forecasts = {role: forecast(role, run.settings, sizes, len(labels), doubt) for role in get_args(Transformer)}
    counts = len(labels), labels.matches["a_id"].nunique(), len(new)
    return Learning(*counts, advice, run.figures.get("learning_curve", []), forecasts)


@allow(Role.ANALYST)
def start_refit(actor: Actor, project_id: str) -> Job:
    """Fit the scorer again on all the labels. Fine-tuned transformers in force stay as they are."""
    return start_link(actor, project_id, reason="refit")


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
    if not len(labels.split_gate()[0].pairs):
        raise InputError("There are no labelled pairs to fine-tune on yet. Review some cases, or import labels.")
    try:
        settings = run.settings.but(neural=dict(run.settings.neural) | options)
    except ValidationError as error:
        raise InputError(f"Nothing was started, because {first_problem(error)}") from None
    task = {"run": run.id, "role": role}
    title = f"Fine-tuning the {role}"
    return start_job(actor, project_id, TRAIN, title, settings=settings, labels={"labels": labels}, options=task)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    role = task.options["role"]
    run = commit_job_run(ws, job, task, f"fine-tuned {role}", use=False)
    verdict = run.figures["training"][0]["verdict"]
    if verdict["outcome"] == "adopted":
        _adopt(ws, run)
    return f"The fine-tuned {role} is in run {run.number}. {verdict['message']}"


def _adopt(ws: Workspace, run: StoredRun) -> None:
    """Put a run in force, with the settings that go with its models unless the analyst has changed those since."""
    with ws.transaction():
        old, project = run_in_force(ws, run.project_id), get_project(ws, run.project_id)
        if run.is_on_files_of(project):
            current = project.settings.completed_by(old.settings)
            names = ("fields", "blocking", "neural", "routing")
            same = [name for name in names if getattr(current, name) == getattr(old.settings, name)]
            change_settings(ws, run.project_id, **{name: getattr(run.settings, name) for name in same})
        put_in_force(ws, run.project_id, run.id)


TRAIN = JobKind("train", "erl_core.workspace.runs.jobs.train", _commit)
