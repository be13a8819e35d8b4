"""The linkage report. It holds no record values, unless it is asked for rates by a column."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Literal

import numpy as np
import pandas as pd

from erl_core.charts.report import Report, render
from erl_core.evaluation.audit.design import link_counts
from erl_core.evaluation.evidence import Source
from erl_core.intake.values.standard import Coded
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import Version, get_version
from erl_core.workspace.quality.services import audits, quality
from erl_core.workspace.quality.store.signoffs import review_effort
from erl_core.workspace.review.services.queueing import awaiting_review

FORMAT = 1
LIBRARIES = ("erlink", "numpy", "pandas", "scipy", "scikit-learn", "rapidfuzz")


@allow(Role.ANALYST)
def export_report(
    actor: Actor, project_id: str, fmt: Literal["html", "json"] = "html", by: tuple[str, ...] = ()
) -> Download:
    report = build_report(actor, project_id, by)
    return Download(f"report.{fmt}", as_html(report) if fmt == "html" else as_json(report))


@allow(Role.ANALYST)
def build_report(actor: Actor, project_id: str, by: tuple[str, ...] = ()) -> Report:
    """`by` names the columns of A whose groups, and so whose common values, the report may show."""
    ws, overview = actor.ws, quality.overview(actor, project_id)
    run, assessment = overview.run, overview.assessment
    cases, truth = assessment.final_cases, assessment.known.truth
    linked = link_counts(cases) > 0
    files = [get_version(ws, project_id, one) for one in dict.fromkeys([run.a_version, run.b_version])]
    rows_linked = [linked]
    if not run.task.clusters:
        rows_linked.append(files[1].ids().get_indexer_for(cases["b_id"][linked]))
    waiting = len(awaiting_review(actor, project_id))
    effort = vars(review_effort(ws, project_id)) | {"awaiting_review": waiting}
    audit = _audit(actor, project_id)
    return {
        "format": FORMAT,
        "project": get_project(ws, project_id).name,
        "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "one_file": run.task.clusters,
        "summary": overview.headline,
        "source": overview.source.value,
        "rates": overview.rates,
        "targets": [
            {"rate": rate, "at_most": getattr(overview.targets, rate), "verdict": verdict.value}
            for rate, verdict in overview.verdicts.items()
        ],
        "warnings": overview.warnings,
        "inputs": [_input(file, rows) for file, rows in zip(files, rows_linked, strict=True)],
        "method": {
            "name": run.settings.method,
            "run": run.number,
            "threshold": run.threshold,
            "resolve": "clusters" if run.task.clusters else run.settings.resolve,
            "labels_learned_from": run.labels,
            "rules": len(run.settings.rules),
            "fields": [{"name": field.name, "kind": field.kind.value} for field in run.settings.fields],
        },
        "links": {
            "records": len(cases),
            "linked": int(linked.sum()),
            "link_rate": float(linked.mean()),
            "clusters": int(cases["cluster_id"].nunique()) if run.task.clusters else None,
            "decided_by": {name: int(count) for name, count in cases["decided_by"][linked].value_counts().items()},
        },
        "review": effort,
        "truth": truth and {"name": truth.name, "pairs": truth.pairs},
        "audit": audit,
        "trend": quality.trend(actor, project_id),
        "quartiles": _figures(quality.by_quartile(actor, project_id)),
        "thresholds": _figures(quality.by_threshold(actor, project_id)),
        "sources": _figures(quality.by_source(actor, project_id)),
        "review_gains": _figures(quality.review_gains(actor, project_id)),
        "groups": {column: _figures(quality.by_column(actor, project_id, column)) for column in by},
        "limitations": [*_limitations(overview, waiting), *overview.notes, *run.notes],
        "repeat": {
            "settings": run.settings.to_toml(),
            "seed": run.settings.seed,
            "software": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        },
    }


def as_html(report: Report) -> bytes:
    return render(report).encode()


def as_json(report: Report) -> bytes:
    """A table becomes a list of objects, and a rate with nothing to count becomes null."""

    def rows(table: pd.DataFrame) -> Any:
        return json.loads(table.to_json(orient="records"))

    return json.dumps(report, default=rows, indent=1, ensure_ascii=False, allow_nan=False).encode()


def _figures(figures: quality.Figures | None) -> dict[str, Any] | None:
    return {"source": figures.source.value, "table": figures.table} if figures else None


def _input(file: Version, linked_rows: np.ndarray) -> dict[str, Any]:
    """A file, with each column's share of missing values among all, the linked and the unlinked records."""
    linked = np.zeros(file.size, dtype=bool)
    linked[linked_rows] = True
    columns = []
    for name in file.layout.columns:
        missing = pd.Series(Coded.of(file.column(name)).codes == 0)
        shares = {"missing_linked": missing[linked].mean(), "missing_unlinked": missing[~linked].mean()}
        columns.append({"column": name, "missing": missing.mean(), **shares})
    facts = {"name": file.name, "version": file.number, "sha256": file.sha256, "records": file.size}
    return facts | {"linked": int(linked.sum()), "id": list(file.layout.id_columns), "columns": pd.DataFrame(columns)}


def _audit(actor: Actor, project_id: str) -> dict[str, Any] | None:
    if (status := audits.audit_status(actor, project_id)) is None:
        return None
    facts = {"number": status.audit.number, "cases": status.audit.size, "seed": status.audit.seed}
    return facts | {name: value for name, value in vars(status).items() if name != "audit"}


def _limitations(overview: quality.QualitySummary, waiting: int) -> list[str]:
    limits = {
        Source.TRUTH: [
            "The rates are only as right as the truth file. It is taken to list every partner of its records."
        ],
        Source.AUDIT: [
            "The intervals cover sampling error and clerks' slips. They cannot cover a mistake that every clerk makes.",
            "A partner that neither the card nor the clerk's search turned up counts as absent, so the rate of missed "
            "matches can be too low.",
        ],
        Source.MODEL: [
            "Neither an audit nor a truth file has measured this result. The model's own estimate can be many times "
            "too low, and cannot see matches lost in blocking."
        ],
    }[overview.source]
    if waiting:
        limits.append(f"Cases that await review, and carry the model's decision meanwhile: {waiting:,}.")
    if overview.run.settings.resolve == "all-partners" and not overview.run.task.clusters:
        limits.append("The rates count each record's first link only.")
    return limits
