"""A stored run beside all that is known of its errors."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.labels import Labels
from erl_core.evaluation.evidence import Evidence, Source, from_audit, from_model, from_truth
from erl_core.evaluation.partial_truth import PartialTruth, looks_partial
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.quality.store.audits import Audit, answers_of, latest_audit
from erl_core.workspace.quality.store.truth import Truth, truth_for
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.review.store.labels import labels_stamp


@dataclass(frozen=True)
class Known:
    """What there is to judge a run by. Two are equal when they would give the same figures."""

    truth: Truth | None
    audit: Audit | None
    """Neither released nor of other records."""
    answers: int
    """A hash of the audit's answers."""
    labels: str


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each part is worked out when it is first asked for. Lists of evidence have the best first, and the model last."""

    ws: Workspace
    run: StoredRun
    known: Known

    @cached_property
    def cases(self) -> pd.DataFrame:
        return _table(self.run.cases)

    @cached_property
    def final_cases(self) -> pd.DataFrame:
        """The cases with the labels laid on top, each with its first link."""
        if self.overlay.empty:
            return self.cases
        final = self.cases.copy(deep=False)
        rows = self.overlay["row"].to_numpy()
        for column in final.columns.intersection(["b_id", "cluster_id", "decided_by", "probability", "risk"]):
            final.loc[rows, column] = self.overlay[column].astype(final[column].dtype).array
        return final

    @cached_property
    def overlay(self) -> pd.DataFrame:
        """The decisions that labels may have changed, with their rows."""
        overlay = final_of(self.ws, self.run).overlay.query("rank == 1")
        if overlay.empty:
            return overlay.assign(row=np.zeros(0, dtype=int))
        text = pa.large_string()
        place = pc.index_in(pa.array(self.cases["a_id"], text), pa.array(overlay["a_id"], text)).fill_null(-1)
        rows = np.flatnonzero(np.asarray(place) >= 0)
        return overlay.iloc[np.asarray(place)[rows]].assign(row=rows)

    @cached_property
    def learned_from(self) -> pd.Series:
        return self.run.learned_ids()

    @cached_property
    def answers(self) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        return answers_of(self.ws, self.known.audit) if self.known.audit else None

    @cached_property
    def before_labels(self) -> "Assessment":
        """The same, for figures in which labels play no part. It is shared, so new labels do not undo its work."""
        return _assessment(self.ws, self.run, replace(self.known, labels=""))

    @cached_property
    def automatic(self) -> list[Evidence]:
        """On the run's own decisions. The truth leaves out the records whose labels the run learned from."""
        if self.known.labels:
            return self.before_labels.automatic
        return _usable([one.without(self.learned_from) if one.source == Source.TRUTH else one for one in self._of_run])

    @cached_property
    def final(self) -> list[Evidence]:
        """On the result as it is exported, and over all records."""
        return _usable(self.before_labels._of_run if self.overlay.empty else self._evidence(self.final_cases))

    @cached_property
    def partial_truth(self) -> PartialTruth | None:
        """A truth that looks partial measures nothing until an analyst has said what it covers."""
        if self.known.labels:
            return self.before_labels.partial_truth
        truth = self.known.truth
        return looks_partial(self.cases, _truth(truth), truth.named()) if truth and not truth.covers else None

    @property
    def by_truth(self) -> Evidence | None:
        """On the run's own decisions."""
        return next((one for one in self.automatic if one.source == Source.TRUTH), None)

    def like_automatic(self, cases: pd.DataFrame) -> Evidence:
        """Other decisions on the same records, by the evidence that judges the run's own."""
        evidence = self._by(self.automatic[0].source, cases)
        assert evidence
        return evidence.without(self.learned_from) if evidence.source == Source.TRUTH else evidence

    @cached_property
    def _of_run(self) -> list[Evidence]:
        return self._evidence(self.cases)

    def _evidence(self, cases: pd.DataFrame) -> list[Evidence]:
        """A truth of some records comes after an audit that has checked more."""
        *measured, model = filter(None, (self._by(source, cases) for source in Source))
        return [*sorted(measured, key=lambda one: -len(one.errors)), model]

    def _by(self, source: Source, cases: pd.DataFrame) -> Evidence | None:
        truth, audit, answers = self.known.truth, self.known.audit, self.answers
        if source == Source.TRUTH:
            return from_truth(cases, _truth(truth)) if truth and not self.partial_truth else None
        if source == Source.AUDIT:
            return from_audit(cases, _table(audit.order), *answers) if audit and answers else None
        return from_model(cases)


def known_of(ws: Workspace, run: StoredRun) -> Known:
    audit, answers = latest_audit(ws, run.project_id), 0
    if audit and not audit.released_at and same_records(ws, run.project_id, audit, run):
        answers = sum(int(pd.util.hash_pandas_object(table, index=False).sum()) for table in answers_of(ws, audit))
    else:
        audit = None
    return Known(truth_for(ws, run.project_id, run), audit, answers, labels_stamp(ws, run.project_id))


def assess(ws: Workspace, project_id: str) -> Assessment:
    """Of the run in force."""
    run = run_in_force(ws, project_id)
    return _assessment(ws, run, known_of(ws, run))


def _usable(evidence: list[Evidence]) -> list[Evidence]:
    return [one for one in evidence if one.usable]


_assessment = lru_cache(maxsize=3)(Assessment)
_table = lru_cache(maxsize=3)(pd.read_parquet)


@lru_cache(maxsize=1)
def _truth(truth: Truth) -> Labels:
    return truth.load()
