"""How wrong a project's result is, and where."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.sources import SOURCE
from erl_core.domain.tasks import UNIFY
from erl_core.evaluation import breakdowns, verdicts
from erl_core.evaluation.audit.planner import SMALLEST
from erl_core.evaluation.evidence import Evidence, Source
from erl_core.evaluation.source_pairs import by_source_pair
from erl_core.evaluation.verdicts import Targets, TargetVerdict
from erl_core.intake.headers import require_columns
from erl_core.linkage.routing.queueing import hardest_first
from erl_core.workflows.reporting import rates_by_threshold
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, all_runs, run_in_force
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.quality.store.assessments import Assessment, Known, assess, known_of
from erl_core.workspace.quality.store.audits import answered_before
from erl_core.workspace.quality.store.signoffs import get_targets, put_targets
from erl_core.workspace.results.store.final import candidates_of, true_candidates

TREND_RUNS = 12
_OLD_FILES = "These figures are of the earlier files: one was replaced after run {}. Link the files again for new ones."
_FRESH_CASES = (
    "The threshold was chosen after this audit's figures could be seen, so they flatter it. It needs fresh cases: "
    "release the audit and draw another."
)


class Figures(NamedTuple):
    """A table, and where its figures come from."""

    table: pd.DataFrame
    source: Source


@dataclass(frozen=True, eq=False)
class QualitySummary:
    assessment: Assessment
    run: StoredRun
    source: Source
    """The best evidence that there is on the final result."""
    headline: str
    rates: pd.DataFrame
    """A row for each result ("final" or "automatic") and source: links, and each rate with its limits."""
    reviewed: bool
    """Whether labels make the final result differ from the automatic one."""
    targets: Targets
    verdicts: dict[str, TargetVerdict]
    warnings: list[str]
    notes: list[str]


@allow(Role.ANALYST)
def overview(actor: Actor, project_id: str) -> QualitySummary:
    assessment = assess(actor.ws, project_id)
    run, best, targets = assessment.run, assessment.final[0], get_targets(actor.ws, project_id)
    reviewed = bool(assessment.overlay["answered"].any())
    results = {"final": assessment.final}
    if reviewed or len(assessment.learned_from):
        results["automatic"] = assessment.automatic
    rates = [
        {"result": name, "source": one.source.value, **one.overall.flat()} for name in results for one in results[name]
    ]
    chosen = best.source == Source.AUDIT and _threshold_chosen_from_audit(assessment)
    warnings = [_FRESH_CASES] * chosen
    if not same_records(actor.ws, project_id, run, get_project(actor.ws, project_id)):
        warnings.insert(0, _OLD_FILES.format(run.number))
    if best.source == Source.AUDIT:
        warnings += verdicts.contradictions(best.overall, assessment.final[-1].overall, run.task)
    return QualitySummary(
        assessment,
        run,
        best.source,
        verdicts.headline(best.overall, best.source, run.task, targets),
        pd.DataFrame(rates),
        reviewed,
        targets,
        {
            rate: TargetVerdict.CANNOT_TELL
            if chosen
            else verdicts.verdict(getattr(best.overall, rate), target, best.source)
            for rate, target in vars(targets).items()
            if target is not None
        },
        warnings,
        _notes(assessment),
    )


@allow(Role.MANAGER)
def set_targets(actor: Actor, project_id: str, flr: float | None, mmr: float | None) -> None:
    if any(target is not None and not 0 <= target <= 1 for target in (flr, mmr)):
        raise InputError("A target is a share from 0% to 100%. Correct it, or leave it empty.")
    put_targets(actor.ws, project_id, Targets(flr, mmr))


@allow(Role.ANALYST)
def trend(actor: Actor, project_id: str) -> pd.DataFrame:
    """The automatic result of each recent run, oldest first.

    Against the truth, every run leaves out every record that any of them learned from. Otherwise a run would look
    better merely for having had its hard cases labelled.
    """
    runs = all_runs(actor.ws, project_id)[:TREND_RUNS][::-1]
    teachers = tuple(run for run in runs if run.labels)
    known = (replace(known_of(actor.ws, run), labels="") for run in runs)
    return pd.DataFrame([_trend_row(actor.ws, *pair, teachers) for pair in zip(runs, known, strict=True)])


@allow(Role.ANALYST)
def by_quartile(actor: Actor, project_id: str) -> Figures:
    return _by_quartile(assess(actor.ws, project_id).before_labels)


@allow(Role.ANALYST)
def by_threshold(actor: Actor, project_id: str) -> Figures:
    """The automatic result at other thresholds. The row of the one in use is the overview's own."""
    return _by_threshold(assess(actor.ws, project_id).before_labels)


@allow(Role.ANALYST)
def by_k(actor: Actor, project_id: str) -> Figures | None:
    """None without the truth."""
    return _by_k(assess(actor.ws, project_id).before_labels)


@allow(Role.ANALYST)
def by_source(actor: Actor, project_id: str) -> Figures | None:
    """None while there is only the model's word, since it cannot see the errors of blocking or of clerks."""
    assessment = assess(actor.ws, project_id)
    evidence = assessment.final[0]
    if evidence.source == Source.MODEL:
        return None
    return Figures(breakdowns.by_source(evidence, _blocks_of_missed(assessment, evidence)), evidence.source)


@allow(Role.ANALYST)
def review_gains(actor: Actor, project_id: str) -> Figures:
    """What reviewing the next 100 and 500 hardest cases would do for the final result."""
    assessment = assess(actor.ws, project_id)
    evidence, overlay = assessment.final[0], assessment.overlay
    queue = hardest_first(assessment.cases, assessment.run.settings.routing.order)
    queue = queue[~np.isin(queue, overlay.loc[overlay["answered"], "row"])]
    blocks = None if evidence.source == Source.MODEL else _blocks_of_missed(assessment, evidence)
    return Figures(breakdowns.review_gains(evidence, queue, blocks), evidence.source)


@allow(Role.ANALYST)
def calibration(actor: Actor, project_id: str) -> Figures | None:
    evidence = assess(actor.ws, project_id).automatic[0]
    return None if evidence.source == Source.MODEL else Figures(breakdowns.calibration(evidence), evidence.source)


@allow(Role.ANALYST)
def columns(actor: Actor, project_id: str) -> list[str]:
    """The columns of A that can form groups, those with the fewest values first."""
    layout = get_version(actor.ws, project_id, run_in_force(actor.ws, project_id).a_version).layout
    profiles = sorted(layout.profiles, key=lambda column: (column.distinct < 2, column.distinct))
    return [column.name for column in profiles if (column.name,) != layout.id_columns]


@allow(Role.ANALYST)
def by_column(actor: Actor, project_id: str, column: str) -> Figures:
    """The final result's link rate and error rates in the groups of one column of A."""
    assessment = assess(actor.ws, project_id)
    version, evidence = get_version(actor.ws, project_id, assessment.run.a_version), assessment.final[0]
    require_columns(version.name, version.layout.columns, [column], "to group by")
    return Figures(breakdowns.by_group(evidence, version.column(column)), evidence.source)


@allow(Role.ANALYST)
def by_sources(actor: Actor, project_id: str) -> Figures:
    """The final result's rates for each pair of sources."""
    assessment = assess(actor.ws, project_id)
    version, evidence = get_version(actor.ws, project_id, assessment.run.a_version), assessment.final[0]
    if assessment.run.task is not UNIFY:
        raise InputError("Only a project with many sources has rates for each pair of them.")
    return Figures(by_source_pair(evidence, version.column(SOURCE), assessment.answers), evidence.source)


@lru_cache(maxsize=1)
def _by_quartile(assessment: Assessment) -> Figures:
    evidence = assessment.automatic[0]
    return Figures(breakdowns.by_quartile(evidence), evidence.source)


@lru_cache(maxsize=1)
def _by_threshold(assessment: Assessment) -> Figures:
    evidence, run = assessment.automatic[0], assessment.run
    return Figures(rates_by_threshold(evidence, run.threshold, assessment.like_automatic, run.load), evidence.source)


def _threshold_chosen_from_audit(assessment: Assessment) -> bool:
    """Whether the threshold in force was set by a person, and first used once the audit gave figures."""
    ws, run, audit = assessment.ws, assessment.run, assessment.known.audit
    if audit is None or run.settings.threshold is None:
        return False
    since = min(one.created_at for one in all_runs(ws, run.project_id) if one.threshold == run.threshold)
    return answered_before(ws, audit, since) >= min(SMALLEST, audit.size)


@lru_cache(maxsize=1)
def _by_k(assessment: Assessment) -> Figures | None:
    if (evidence := assessment.by_truth) is None or evidence.partners is None:
        return None
    found, deepest = true_candidates(assessment.ws, assessment.run, evidence.partners)
    return Figures(breakdowns.by_k(evidence, found, deepest), evidence.source)


def _blocks_of_missed(assessment: Assessment, evidence: Evidence) -> pd.DataFrame:
    missed = evidence.errors.index[evidence.errors["missed"] > 0]
    return candidates_of(assessment.ws, assessment.run, evidence.cases["a_id"].iloc[missed])


@lru_cache(maxsize=4 * TREND_RUNS)
def _trend_row(ws: Workspace, run: StoredRun, known: Known, teachers: tuple[StoredRun, ...]) -> dict[str, object]:
    evidence = Assessment(ws, run, known).automatic[0]
    if evidence.source == Source.TRUTH and teachers:
        common = evidence.without(pd.concat([one.learned_ids() for one in teachers]))
        evidence = common if common.usable else evidence
    return {"run": run.number, "source": evidence.source.value, "labels": run.labels, **evidence.overall.flat()}


def _notes(assessment: Assessment) -> list[str]:
    """What a reader must know to take the figures rightly."""
    notes, best = [], assessment.final[0]
    if assessment.partial_truth:
        notes.append("The truth file plays no part until an analyst says which records it covers.")
    for sample in (one for one in assessment.final if one.covered < 1):
        notes.append(
            f"The truth covers {len(sample.errors):,} of the {len(sample.cases):,} records. Its 95% intervals hold "
            "only if they are a random sample. If it names none without a partner, FLR is too low."
        )
    if best.source == Source.TRUTH and (learned := len(assessment.learned_from)):
        notes.append(
            f"Against the truth, the automatic result leaves out the {learned:,} records whose labels the run learned "
            "from. If those were its hard cases, the rest look better than the whole."
        )
    if best.source == Source.AUDIT and assessment.known.audit:
        found, size = best.errors, assessment.known.audit.size
        if len(found) < size:
            notes.append(f"The audit is unfinished: the intervals rest on the first {len(found):,} of {size:,} cases.")
        if doubtful := int(((found["state"] != "answered") | (found["unseen"] > 0)).sum()):
            notes.append(
                f"Audit cases in doubt: {doubtful:,}. They were unsure, disputed, passed over, or are now linked to a "
                "record that the clerk never saw. Each counts as right in the lower limits, and as wrong in the upper."
            )
    if "sampled" in assessment.cases:
        notes.append(
            "This project is an extract of a larger result. Rates describe its random sample of "
            f"{int(assessment.cases['sampled'].sum()):,} records, and an audit finds only partners within the extract."
        )
    return notes
