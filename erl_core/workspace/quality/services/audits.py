"""Planning, enlarging, cancelling and releasing an audit. No service hands out its answers, except by releasing it."""

import secrets
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.wording import count
from erl_core.evaluation.audit import design, planner
from erl_core.evaluation.audit.findings import judge, links_of
from erl_core.evaluation.breakdowns import groups_of
from erl_core.evaluation.rates import among, among_pairs
from erl_core.intake.headers import require_columns
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import get_run
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.quality.jobs.options import AuditOptions
from erl_core.workspace.quality.store import audits
from erl_core.workspace.quality.store.assessments import Assessment, assess
from erl_core.workspace.quality.store.audits import Audit
from erl_core.workspace.review.store import audit_cases
from erl_core.workspace.review.store.queue_state import queue_state_of


@dataclass(frozen=True, eq=False)
class AuditStatus:
    audit: Audit
    state: str
    """open, released or out of date. The counts are of an open audit."""
    answered: int = 0
    unsure: int = 0
    waiting: int = 0
    passed_over: int = 0
    """Waiting, although later cases of their stratum are answered."""
    second_looks: int = 0
    """Answered, and queued for one more look."""
    unseen: int = 0
    """Answered without seeing a record that is now linked, and not yet queued again."""
    second_answers: int = 0
    """Answered once, and queued for a blind second answer."""
    unconfirmed: int = 0
    """Answered once, against the present links, and not queued again."""
    answers: int = 0
    split: int = 0
    """All the clerks' answers, and the cases on which two of them differed."""
    strata: pd.DataFrame | None = None


@allow(Role.ANALYST)
def audit_status(actor: Actor, project_id: str) -> AuditStatus | None:
    if (audit := audits.latest_audit(actor.ws, project_id)) is None:
        return None
    assessment = assess(actor.ws, project_id)
    if assessment.answers is None:
        return AuditStatus(audit, "released" if audit.released_at else "out of date")
    sample, state = assessment.answers[0], assessment.answers[0]["state"]
    reached = sample["position"].where(state != "waiting").groupby(sample["stratum"]).transform("max")
    return AuditStatus(
        audit,
        "open",
        answered=int((state == "answered").sum()),
        unsure=int((state == "unsure").sum()),
        waiting=int((state == "waiting").sum()),
        passed_over=int(((state == "waiting") & (sample["position"] < reached)).sum()),
        second_looks=int(((state == "answered") & sample["pending"]).sum()),
        unseen=_unseen(assessment)["a_id"].nunique(),
        second_answers=len(_queued_again(actor, audit)),
        unconfirmed=len(_unconfirmed(actor, audit, assessment)),
        answers=int(sample["answers"].sum()),
        split=int(sample["split"].sum()),
        strata=_strata(assessment, sample),
    )


@allow(Role.MANAGER)
def plan_audit(actor: Actor, project_id: str) -> planner.Forecast:
    """The margins that each size promises, for a new audit or for enlarging the open one."""
    return _forecast(assess(actor.ws, project_id).before_labels)


@allow(Role.MANAGER)
def start_audit(actor: Actor, project_id: str, size: int, seed: int | None = None) -> Job:
    """Draw an audit of so many cases, or enlarge the open one to that size. It cannot be drawn afresh while open."""
    assessment = _to_draw_from(actor, project_id)
    audit, records = assessment.known.audit, int(design.representative(assessment.cases).sum())
    least, most = audit.size + 1 if audit else min(planner.SMALLEST, records), min(planner.LARGEST, records)
    if not least <= size <= most:
        choice = f"Choose from {least:,} to {most:,} cases." if least <= most else "It is as large as it can be."
        raise InputError(f"The audit cannot have {size:,} cases. {choice}")
    return _draw(actor, assessment, size, seed)


@allow(Role.MANAGER)
def left_in_groups(actor: Actor, project_id: str, column: str) -> pd.Series:
    """For each group of a column of A, the number of its records that the audit could still take."""
    assessment = assess(actor.ws, project_id)
    version = get_version(actor.ws, project_id, assessment.run.a_version)
    require_columns(version.name, version.layout.columns, [column], "to group by")
    left = design.representative(assessment.cases).copy()
    left[_taken(assessment)] = False
    return pd.Series(groups_of(version.column(column))[left]).value_counts().rename(index=str)


@allow(Role.MANAGER)
def enlarge_for_group(actor: Actor, project_id: str, column: str, group: str, more: int) -> Job:
    """Add so many cases from one group of a column of A. The overall rates weigh them accordingly."""
    audit, _ = _open(actor, project_id)
    assessment = _to_draw_from(actor, project_id)
    left = int(left_in_groups(actor, project_id, column).get(group, 0))
    if not 1 <= more <= (most := min(left, planner.LARGEST - audit.size)):
        choice = f"Choose from 1 to {most:,}." if most else "It has as many of them as it can."
        raise InputError(f"The audit cannot take {more:,} more from this group. {choice}")
    return _draw(actor, assessment, audit.size + more, None, column, group)


@allow(Role.MANAGER)
def cancel_audit(actor: Actor, project_id: str) -> None:
    """Only while it has no answers. One that could be dropped after a look at its figures would flatter."""
    with actor.ws.transaction():
        audit, assessment = _open(actor, project_id)
        if assessment.answers and assessment.answers[0]["answers"].any():
            raise InputError("The audit has answers now, so it cannot be cancelled. Finish it, or release it.")
        audits.remove_audit(actor.ws, audit)
    audit.order.unlink()


@allow(Role.MANAGER)
def ask_second_answers(actor: Actor, project_id: str) -> int:
    """Queue the cases whose only answer differs from the present links. Returns their number."""
    with actor.ws.transaction():
        audit, assessment = _open(actor, project_id)
        if len(cases := _unconfirmed(actor, audit, assessment)):
            audit_cases.ask_again(actor.ws, project_id, audit.id, cases)
    return len(cases)


@allow(Role.MANAGER)
def ask_missing_looks(actor: Actor, project_id: str) -> int:
    """Queue the cases that are now linked to a record which the auditing clerk never saw. Returns their number."""
    with actor.ws.transaction():
        audit, assessment = _open(actor, project_id)
        unseen = _unseen(assessment)
        before = audit_cases.audit_asked(actor.ws, project_id, audit.id).query("b_id != ''")
        # Alone on its card, the new record would be known for the model's answer.
        shown = pd.concat([unseen, before[among(before["a_id"], unseen["a_id"])]]).drop_duplicates()
        shown = shown[(shown.groupby("a_id").cumcount() < design.CARD).to_numpy() | among_pairs(shown, unseen)]
        shuffled = [zlib.crc32(f"{audit.seed} {a_id} {b_id}".encode()) for a_id, b_id in shown.to_numpy()]
        if len(shown):
            cards = shown.iloc[np.argsort(shuffled)]
            audit_cases.ask_audit(actor.ws, project_id, audit.id, audit.a_version, audit.b_version, cards)
    return int(unseen["a_id"].nunique())


@allow(Role.MANAGER)
def release_audit(actor: Actor, project_id: str) -> None:
    """Turn the audit's answers into labels. It would then measure its own corrections, so it measures nothing more."""
    with actor.ws.transaction():
        audit, _ = _open(actor, project_id)
        audit_cases.release_audit(actor.ws, project_id, audit.id, actor.name)
        audits.mark_released(actor.ws, audit, actor.name)


def _open(actor: Actor, project_id: str) -> tuple[Audit, Assessment]:
    assessment = assess(actor.ws, project_id)
    if assessment.known.audit is None:
        raise InputError("The project has no open audit of these files. Plan one on the Quality screen.")
    return assessment.known.audit, assessment


def _to_draw_from(actor: Actor, project_id: str) -> Assessment:
    assessment = assess(actor.ws, project_id)
    if not same_records(actor.ws, project_id, assessment.run, get_project(actor.ws, project_id)):
        raise InputError("The files have changed since the run in force. Link them again, then audit that run.")
    return assessment


def _taken(assessment: Assessment) -> list[int]:
    return assessment.answers[0]["row"].tolist() if assessment.answers else []


def _draw(actor: Actor, assessment: Assessment, size: int, seed: int | None, column: str = "", group: str = "") -> Job:
    audit, rows = assessment.known.audit, assessment.overlay["row"].to_numpy()
    automatic, final = (links_of(cases, rows) for cases in (assessment.cases, assessment.final_cases))
    changed = pd.Index(pd.concat([automatic, final]).drop_duplicates(keep=False)["a_id"]).unique()
    links = Labels(final.assign(match=True, origin="queue"), changed)
    options = AuditOptions(
        run=assessment.run.id,
        size=size,
        seed=audit.seed if audit else secrets.randbelow(2**32) if seed is None else seed,
        order=audit.order.name if audit else None,
        taken=_taken(assessment),
        column=column,
        group=group,
    )
    project_id = assessment.run.project_id
    return start_job(actor, project_id, AUDIT, "Preparing the audit", labels={"links": links}, options=options)


def _queued_again(actor: Actor, audit: Audit) -> set[str]:
    with queue_state_of(actor.ws, audit.project_id) as queue_state:
        return {one.key.a_id for one in queue_state.open if one.key.audit_id == audit.id and one.needs == "second"}


def _unconfirmed(actor: Actor, audit: Audit, assessment: Assessment) -> pd.Series:
    found = pd.concat(_findings(assessment, cases) for cases in (assessment.cases, assessment.final_cases))
    ids = found.loc[(found["false"] + found["missed"] > 0) & ~found["confirmed"] & ~found["pending"], "a_id"]
    return ids[~ids.isin(_queued_again(actor, audit))].drop_duplicates()


def _findings(assessment: Assessment, cases: pd.DataFrame) -> pd.DataFrame:
    assert assessment.answers
    sample, looks = assessment.answers
    return judge(sample, looks, links_of(cases, sample["row"].to_numpy()), one_file=assessment.run.task.clusters)


def _unseen(assessment: Assessment) -> pd.DataFrame:
    if assessment.answers is None:
        return pd.DataFrame(columns=["a_id", "b_id"])
    sample, looks = assessment.answers
    rows = sample.loc[(sample["state"] == "answered") & ~sample["pending"], "row"].to_numpy()
    links = pd.concat([links_of(cases, rows) for cases in (assessment.cases, assessment.final_cases)])
    return links[~among_pairs(links, looks)].drop_duplicates()


def _strata(assessment: Assessment, sample: pd.DataFrame) -> pd.DataFrame:
    """Each stratum's records, the share of them that the run in force links, their mean risk, and its sample."""
    records = _stratified(assessment).assign(linked=lambda table: table["links"] > 0)
    sizes = records.groupby("stratum").agg(records=("row", "size"), linked=("linked", "mean"), risk=("risk", "mean"))
    taken = sample.assign(answered=sample["state"] == "answered").groupby("stratum")
    taken = taken.agg(sampled=("row", "size"), answered=("answered", "sum"), inclusion=("inclusion", "first"))
    return sizes.join(taken).fillna(0).astype({"sampled": int, "answered": int}).reset_index()


def _stratified(assessment: Assessment) -> pd.DataFrame:
    if audit := assessment.known.audit:
        order = audit.load_order()
        rows = order["row"].to_numpy()
        return order.assign(
            risk=assessment.cases["risk"].to_numpy()[rows], links=design.link_counts(assessment.cases)[rows]
        )
    return design.stratify(design.population(assessment.cases))


@lru_cache(maxsize=1)
def _forecast(assessment: Assessment) -> planner.Forecast:
    records = _stratified(assessment)
    if not assessment.answers:
        return planner.forecast(records)
    order = design.sample(records, planner.LARGEST, _taken(assessment))["stratum"].to_numpy()
    return planner.forecast(records, _findings(assessment, assessment.cases).query("state == 'answered'"), order)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    audit, options = audits.latest_audit(ws, job.project_id), task.given(AuditOptions)
    if not options.order:
        if audit:
            audit_cases.close_audit(ws, job.project_id, audit.id)
        run = get_run(ws, job.project_id, options.run)
        audit = audits.add_audit(ws, run, task.folder / "order.parquet", options.seed, job.created_by)
    elif audit is None or audit.released_at or audit.order.name != options.order:
        raise InputError("The audit was released or cancelled in the meantime. Plan a new one.")
    elif options.column:
        audits.split_strata(ws, audit, task.folder / "order.parquet")
    added, cards = task.table("checks"), task.table("cards")
    audits.set_sample(ws, audit, task.table("sample"))
    audit_cases.add_checks(ws, job.project_id, audit.id, added, task.table("links"))
    audit_cases.ask_audit(ws, job.project_id, audit.id, audit.a_version, audit.b_version, cards)
    return f"Added {count(len(added), 'audit case')} to the clerks' queue."


AUDIT = JobKind("audit", "erl_core.workspace.quality.jobs.audit", _commit)
