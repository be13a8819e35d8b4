"""The parts of the linkage report. The app, the commands and the library make theirs from these."""

import hashlib
import platform
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.results import DecidedBy, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Rows
from erl_core.domain.tasks import Task
from erl_core.evaluation import breakdowns, thresholds, verdicts
from erl_core.evaluation.audit.design import link_counts
from erl_core.evaluation.balance import standardised_difference
from erl_core.evaluation.evidence import Evidence, Source, from_model
from erl_core.intake.headers import require_columns
from erl_core.intake.values.standard import Coded
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.linkage.routing.queueing import hardest_first
from erl_core.workflows.given_tables import FileStamp
from erl_core.workflows.linked import Linked

Facts = dict[str, Any]

FORMAT = 1
LIBRARIES = ("erlink", "numpy", "pandas", "scipy", "scikit-learn", "rapidfuzz")
_LIMITS = {
    Source.TRUTH: ["The rates are only as right as the truth file. It is taken to list every partner of its records."],
    Source.AUDIT: [
        "The intervals cover sampling error and clerks' slips. They cannot cover a mistake that every clerk makes.",
        "A partner that neither the card nor the clerk's search turned up counts as absent, so the rate of missed "
        "matches can be too low.",
    ],
    Source.MODEL: [
        "Neither an audit nor a truth file has measured this result. The model's own estimate can be many times "
        "too low, and cannot see matches lost in blocking."
    ],
}


def run_facts(
    task: Task, settings: Settings, threshold: float, learned: int, pairs: int, cases: pd.DataFrame, final: pd.DataFrame
) -> Facts:
    """What was done, and what came of it. `pairs` counts the candidates, and `final` is the cases under the labels."""
    automatic, linked = link_counts(cases) > 0, link_counts(final) > 0
    unlinked = final["decided_by"][~linked]
    no_candidate = (final["best_b_id"][~linked] == "") & (unlinked == DecidedBy.SCORER)
    rejected = {name: int((unlinked == name).sum()) for name in (DecidedBy.CLERK.value, DecidedBy.RULE.value)}
    rejected |= {"no_candidate": int(no_candidate.sum())}
    return {
        "format": FORMAT,
        "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "one_file": task.clusters,
        "method": {
            "name": settings.method,
            "command": task.command,
            "threshold": threshold,
            "resolve": "clusters" if task.clusters else settings.resolve,
            "labels_learned_from": learned,
            "rules": len(settings.rules),
            "sources": len(settings.sources or ()),
            "fields": [{"name": field.name, "kind": field.kind.value} for field in settings.fields],
        },
        "links": {
            "records": len(final),
            "linked": int(linked.sum()),
            "link_rate": float(linked.mean()),
            "clusters": int(final["cluster_id"].nunique()) if task.clusters else None,
            "decided_by": {name: int(count) for name, count in final["decided_by"][linked].value_counts().items()},
        },
        "flow": {
            "candidate_pairs": pairs // task.ends,
            "linked_automatically": int(automatic.sum()),
            "added_by_labels": int((linked & ~automatic).sum()),
            "removed_by_labels": int((automatic & ~linked).sum()),
            "unlinked": rejected | {"scorer": len(unlinked) - sum(rejected.values())},
        },
        "repeat": {
            "settings": settings.exported(),
            "seed": settings.seed,
            "software": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        },
    }


def linked_rows(task: Task, final: pd.DataFrame, b_ids: Callable[[], pd.Index]) -> list[Rows]:
    """Those of each file."""
    rows = np.flatnonzero(link_counts(final))
    return [rows] if task.clusters else [rows, b_ids().get_indexer_for(final["b_id"].iloc[rows])]


def input_facts(columns: Iterable[tuple[str, pd.Series]], size: int, rows: Rows) -> Facts:
    """A file, with each column's share of missing values among all, the linked and the unlinked records."""
    linked = np.zeros(size, dtype=bool)
    linked[rows] = True
    found = []
    for name, values in columns:
        missing = pd.Series(Coded.of(values).codes == 0)
        shares = {"missing_linked": missing[linked].mean(), "missing_unlinked": missing[~linked].mean()}
        found.append({"column": name, "missing": missing.mean(), **shares})
    table = pd.DataFrame(found)
    table["standardised_difference"] = standardised_difference(table["missing_linked"], table["missing_unlinked"])
    return {"records": size, "linked": int(linked.sum()), "columns": table}


def limitations(source: Source, task: Task, settings: Settings, waiting: int = 0) -> list[str]:
    limits = list(_LIMITS[source])
    if waiting:
        limits.append(f"Cases that await review, and carry the model's decision meanwhile: {waiting:,}.")
    if settings.resolve == "all-partners" and not task.clusters:
        limits.append("The rates count each record's first link only.")
    return limits


def rates_by_threshold(
    evidence: Evidence, in_use: float, judge: Callable[[pd.DataFrame], Evidence], run: Callable[[], Run]
) -> pd.DataFrame:
    """Clusters must be formed again at each threshold, so only they need the whole run."""
    if "cluster_id" not in evidence.cases:
        return thresholds.threshold_rows(thresholds.at_thresholds(evidence, in_use, judge))
    whole, cuts = run(), sorted({*thresholds.COARSE, in_use})
    return thresholds.threshold_rows(
        (cut, evidence if cut == in_use else judge(rethreshold(whole, cut).cases)) for cut in cuts
    )


def report_of(linked: Linked, by: Sequence[str] = ()) -> Facts:
    """The report on a result in memory. Nothing has measured it, so all its rates are the model's."""
    run, task, a = linked.run, linked.task, linked.a
    require_columns(a.name, a.values.columns, by, "to group by")
    decided = linked.final.rename(columns={"id": "a_id"}).drop_duplicates("a_id").reset_index(drop=True)
    final = run.cases.assign(**decided[decided.columns.intersection(run.cases.columns)])
    results = {"final": from_model(final), "automatic": from_model(run.cases)}
    best, automatic = results.values()
    queue = hardest_first(run.cases, run.settings.routing.order)
    queue = queue[~run.cases["a_id"].isin(linked.labels.a_ids).to_numpy()[queue]]
    files = [a] if task.clusters else [a, linked.b]
    stamps = linked.stamps or (None, None)
    facts = run_facts(task, run.settings, run.threshold, len(run.learned_from), len(run.candidates), run.cases, final)
    facts["method"]["run"] = None
    return facts | {
        "project": " and ".join([one.name for one in run.settings.sources or files]),
        "summary": verdicts.headline(best.overall, Source.MODEL, task),
        "source": Source.MODEL.value,
        "rates": pd.DataFrame(
            {"result": name, "source": Source.MODEL.value, **evidence.overall.flat()}
            for name, evidence in results.items()
            if name == "final" or len(linked.labels)
        ),
        "inputs": [*map(_file, files, linked_rows(task, final, lambda: linked.b.ids), stamps)],
        "quartiles": _models(breakdowns.by_quartile(automatic)),
        "thresholds": _models(rates_by_threshold(automatic, run.threshold, from_model, lambda: run)),
        "review_gains": _models(breakdowns.review_gains(best, queue, None)),
        "groups": {name: _models(breakdowns.by_group(best, a.values[name])) for name in by},
        "limitations": [*limitations(Source.MODEL, task, run.settings), *run.notes],
        **dict.fromkeys(["targets", "warnings", "trend"], ()),
        **dict.fromkeys(["review", "truth", "audit", "sources"]),
    }


def _models(table: pd.DataFrame) -> Facts:
    return {"source": Source.MODEL.value, "table": table}


def _file(records: Records, rows: Rows, stamp: FileStamp | None) -> Facts:
    digest = None
    if stamp and stamp == FileStamp.of(stamp.path):
        with stamp.path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    facts = {"name": records.name, "version": None, "sha256": digest, "id": list(records.id_columns)}
    return facts | input_facts(records.values.items(), len(records), rows)
