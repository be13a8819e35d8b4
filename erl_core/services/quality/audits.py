"""Planning, enlarging and releasing an audit. No service hands out its answers, except by releasing it."""

import secrets
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.jobs.task import Task
from erl_core.quality.audit import design, planner
from erl_core.quality.audit.findings import judge, links_of
from erl_core.quality.rates import among, among_pairs
from erl_core.services.access import Actor, Role, allow
from erl_core.services.jobs import JobKind, start_job
from erl_core.store import audit_cases, audits
from erl_core.store.assessments import Assessment, assess
from erl_core.store.audits import Audit
from erl_core.store.jobs import Job
from erl_core.store.projects import get_project
from erl_core.store.runs import get_run, run_in_force
from erl_core.store.sameness import same_records
from erl_core.store.workspace import Workspace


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
    strata: pd.DataFrame | None = None


@allow(Role.ANALYST)
def audit_status(actor: Actor, project_id: str) -> AuditStatus | None:
    if (audit := audits.latest_audit(actor.ws, project_id)) is None:
        return None
    assessment = assess(actor.ws, run_in_force(actor.ws, project_id))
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
        strata=_strata(assessment, sample),
    )


@allow(Role.MANAGER)
def plan_audit(actor: Actor, project_id: str) -> planner.Forecast:
    """The margins that each size promises, for a new audit or for enlarging the open one."""
    return _forecast(assess(actor.ws, run_in_force(actor.ws, project_id)).before_labels)


@allow(Role.MANAGER)
def start_audit(actor: Actor, project_id: str, size: int, seed: int | None = None) -> Job:
    """Draw an audit of so many cases, or enlarge the open one to that size. It cannot be drawn afresh while open."""
    ws, run = actor.ws, run_in_force(actor.ws, project_id)
    if not same_records(ws, project_id, run, get_project(ws, project_id)):
        raise InputError("The files have changed since the run in force. Link them again, then audit that run.")
    assessment = assess(ws, run)
    audit, records = assessment.known.audit, int(design.representative(assessment.cases).sum())
    least, most = audit.size + 1 if audit else min(planner.SMALLEST, records), min(planner.LARGEST, records)
    if not least <= size <= most:
        choice = f"Choose from {least:,} to {most:,} cases." if least <= most else "It is as large as it can be."
        raise InputError(f"The audit cannot have {size:,} cases. {choice}")
    by_labels = links_of(assessment.final_cases, assessment.overlay["row"].to_numpy())
    links = Labels(by_labels.assign(match=True, origin="queue"), pd.Index([], dtype="str"))
    options = {"run": run.id, "size": size, "audit": audit and audit.id, "so_far": audit.size if audit else 0}
    options["seed"] = secrets.randbelow(2**32) if seed is None else seed
    return start_job(actor, project_id, AUDIT, "Preparing the audit", labels={"links": links}, options=options)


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
    assessment = assess(actor.ws, run_in_force(actor.ws, project_id))
    if assessment.known.audit is None:
        raise InputError("The project has no open audit of these files. Plan one on the Quality screen.")
    return assessment.known.audit, assessment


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
    return sizes.join(taken).reset_index()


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
    findings = None
    if assessment.answers:
        sample, looks = assessment.answers
        links = links_of(assessment.cases, sample["row"].to_numpy())
        findings = judge(sample, looks, links, one_file=assessment.run.one_file)
    return planner.forecast(_stratified(assessment), findings)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    audit, options = audits.latest_audit(ws, job.project_id), task.options
    if not options["audit"]:
        if audit:
            audit_cases.close_audit(ws, job.project_id, audit.id)
        run = get_run(ws, job.project_id, options["run"])
        audit = audits.add_audit(ws, run, task.folder / "order.parquet", options["seed"], job.created_by)
    if audit is None or audit.released_at:
        raise InputError("The audit was released in the meantime. Plan a new one.")
    sample, cards = task.table("sample"), task.table("cards")
    audits.add_sample(ws, audit, sample)
    audit_cases.ask_audit(ws, job.project_id, audit.id, audit.a_version, audit.b_version, cards)
    return f"Added {len(sample):,} audit {'case' if len(sample) == 1 else 'cases'} to the clerks' queue."


AUDIT = JobKind("audit", "erl_core.jobs.audit", _commit)
