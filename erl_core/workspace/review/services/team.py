"""What a manager sees of the clerks' work, and what they can do about it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.evaluation.agreement import krippendorff_alpha
from erl_core.linkage.known import known_truth
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.accounts import members_of
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.sources import record_lines
from erl_core.workspace.core.store.versions import Side
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.queueing import Progress, queue_progress
from erl_core.workspace.review.store.judgements import cases_seen_by, clerks_set_aside, history, set_clerk_aside
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.review.store.team import clerks_pace, double_reviews, known_answers, last_worked_on

LONGEST_SECONDS = 300


@dataclass(frozen=True, eq=False)
class TeamReport:
    progress: Progress
    clerks: pd.DataFrame
    """By clerk: cases, cases_an_hour, median_seconds, unsure, at_work, compared, agreed, known, right and set_aside."""
    to_answer: int
    """First answers, and second ones where there is somebody to give them."""
    work_seconds: float | None
    """What those would take one clerk, at the team's pace so far."""
    compared: int
    """Cases that two clerks answered, of which `agreed` got the same answer. Clerks who are set aside do not count."""
    agreed: int
    alpha: float | None


recent_cases = guarded(Role.MANAGER, last_worked_on)


@allow(Role.MANAGER)
def team_report(actor: Actor, project_id: str) -> TeamReport:
    ws, progress = actor.ws, queue_progress(actor, project_id)
    aside = clerks_set_aside(ws, project_id)
    clerks = clerks_pace(ws, project_id, LONGEST_SECONDS)
    doubles = double_reviews(ws, project_id)
    counted = doubles[~doubles["clerk"].isin(aside)]
    beside = doubles.merge(counted, on="a_id", suffixes=("", "_other")).query("clerk != clerk_other")
    agreeing = (beside["code"] == beside["code_other"]).groupby([beside["clerk"], beside["a_id"]]).all()
    checks = [
        agreeing.groupby("clerk").agg(compared="size", agreed="sum"),
        _marks(ws, project_id).groupby("clerk")["right"].agg(known="size", right="sum"),
    ]
    clerks = clerks.reindex(clerks.index.union(list(aside)), fill_value=0)
    clerks = pd.concat([clerks, *(check.reindex(clerks.index, fill_value=0) for check in checks)], axis=1)
    clerks["set_aside"] = clerks.index.isin(aside)

    counted = counted[counted.duplicated("a_id", keep=False)]
    codes = counted.groupby("a_id")["code"].nunique()
    trusted = clerks[~clerks["set_aside"]]
    several = len({*trusted.index, *members_of(ws, project_id)} - aside) > 1
    to_answer = progress.left + (progress.second if several else 0)
    hours = (trusted["cases"] / trusted["cases_an_hour"]).sum()
    work = 3600 * to_answer * hours / trusted["cases"].sum() if len(trusted) else None
    alpha = krippendorff_alpha(counted["a_id"], counted["code"])
    return TeamReport(progress, clerks, to_answer, work, len(codes), int((codes == 1).sum()), alpha)


@allow(Role.MANAGER)
def set_aside(actor: Actor, project_id: str, clerk: str, *, aside: bool = True) -> None:
    """Stop counting a clerk's answers, or count them again. Meanwhile their cases go back to the other clerks."""
    if aside and not cases_seen_by(actor.ws, project_id, clerk):
        raise InputError(f"{clerk} has given no answers in this project.")
    set_clerk_aside(actor.ws, project_id, clerk, actor.name, aside=aside)


@allow(Role.MANAGER)
def describe_records(actor: Actor, project_id: str, side: Side, ids: Iterable[str]) -> dict[str, str]:
    return record_lines(actor.ws, run_in_force(actor.ws, project_id), side, ids)


@allow(Role.MANAGER)
def export_judgements(actor: Actor, project_id: str) -> Download:
    """The whole history: who answered what and when, and which records and fields they were shown."""
    table = history(actor.ws, project_id, with_audits=True)
    table["created_at"] = table["created_at"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return Download(f"{get_project(actor.ws, project_id).name} judgements.csv", table)


def _marks(ws: Workspace, project_id: str) -> pd.DataFrame:
    """An answer is right when it picks just those records on its card that are partners. "Unsure" is not right."""
    answers = known_answers(ws, project_id)
    labels = project_labels(ws, project_id)
    answers = answers[answers["a_id"].isin(labels.a_ids)]
    pairs = answers.explode("shown").dropna().rename(columns={"shown": "b_id"})
    truth = known_truth(pairs, labels, get_project(ws, project_id).task.clusters) == 1
    chosen = [b_id in chosen for b_id, chosen in zip(pairs["b_id"], pairs["chosen"], strict=True)]
    return answers.assign(right=(answers["verdict"] == "answered") & ~answers.index.isin(pairs.index[truth != chosen]))
