"""The linkage report. It holds no record values, unless it is asked for rates by a column."""

import json
from typing import Any, Literal

import numpy as np
import pandas as pd

from erl_core.charts.report import Report, render
from erl_core.workflows.reporting import input_facts, limitations, linked_rows, run_facts
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import Version, get_version
from erl_core.workspace.quality.services import audits, quality
from erl_core.workspace.quality.store.signoffs import review_effort
from erl_core.workspace.results.store.final import candidate_count
from erl_core.workspace.review.services.queueing import awaiting_review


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
    files = [get_version(ws, project_id, one) for one in dict.fromkeys([run.a_version, run.b_version])]
    rows_linked = linked_rows(run.task, cases, files[-1].ids)
    facts = run_facts(run.task, run.settings, run.threshold, run.labels, candidate_count(run), assessment.cases, cases)
    facts["method"]["run"] = run.number
    waiting = len(awaiting_review(actor, project_id))
    effort = vars(review_effort(ws, project_id)) | {"awaiting_review": waiting}
    audit = _audit(actor, project_id)
    return facts | {
        "project": get_project(ws, project_id).name,
        "summary": overview.headline,
        "source": overview.source.value,
        "rates": overview.rates,
        "targets": [
            {"rate": rate, "at_most": getattr(overview.targets, rate), "verdict": verdict.value}
            for rate, verdict in overview.verdicts.items()
        ],
        "warnings": overview.warnings,
        "inputs": [_input(file, rows) for file, rows in zip(files, rows_linked, strict=True)],
        "review": effort,
        "truth": truth and {"name": truth.name, "pairs": truth.pairs},
        "audit": audit,
        "trend": quality.trend(actor, project_id),
        "quartiles": _figures(quality.by_quartile(actor, project_id)),
        "thresholds": _figures(quality.by_threshold(actor, project_id)),
        "sources": _figures(quality.by_source(actor, project_id)),
        "review_gains": _figures(quality.review_gains(actor, project_id)),
        "groups": {column: _figures(quality.by_column(actor, project_id, column)) for column in by},
        "limitations": [*limitations(overview.source, run.task, run.settings, waiting), *overview.notes, *run.notes],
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


def _input(file: Version, rows: np.ndarray) -> dict[str, Any]:
    facts = {"name": file.name, "version": file.number, "sha256": file.sha256, "id": list(file.layout.id_columns)}
    return facts | input_facts(((name, file.column(name)) for name in file.layout.columns), file.size, rows)


def _audit(actor: Actor, project_id: str) -> dict[str, Any] | None:
    if (status := audits.audit_status(actor, project_id)) is None:
        return None
    facts = {"number": status.audit.number, "cases": status.audit.size, "seed": status.audit.seed}
    return facts | {name: value for name, value in vars(status).items() if name != "audit"}
