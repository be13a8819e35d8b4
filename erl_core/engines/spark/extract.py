"""Gathering the hard cases and a random sample on the driver, for clerks to review and audit."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from erl_core.domain.labels import Labels
from erl_core.domain.results import Model
from erl_core.domain.stages import Scores
from erl_core.engines.spark.candidates import Searching
from erl_core.engines.spark.deciding import resolve_pairs
from erl_core.engines.spark.parts import dealt, gathered
from erl_core.linkage.routing.routes import QUARTILES, clerks_cases, gap_quartiles, with_linked
from erl_core.workflows.extracts import write_extract

MOST_HARD_CASES = 10_000
SAMPLED = 5_000
NEAREST = 20
"""So many records come along with each sampled one, so that an audit can look among them."""


@dataclass(frozen=True, eq=False)
class Extracting:
    searching: Searching
    cells: DataFrame
    records: RDD
    """A's, in standard form."""
    scored: RDD
    cases: RDD

    def write(self, folder: Path, model: Model, checked: Scores, labels: Labels) -> None:
        plan, routing = self.searching.plan, model.settings.routing

        def drawn(table: pd.DataFrame) -> pd.DataFrame:
            return table.take(
                np.argsort(pd.util.hash_array(table["row"].to_numpy() + (plan.settings.seed << 40)))[:SAMPLED]
            )

        sample, hard = gathered(self.cases, drawn), self._hardest()
        quartiles = gap_quartiles(sample, Labels.of())
        settled = hard["a_id"].isin(labels.a_ids).to_numpy()
        hard.loc[clerks_cases(with_linked(hard), routing, quartiles, settled, 0), "review"] = True
        chosen = pd.concat([hard[hard["review"]], sample]).drop_duplicates("row").sort_values("row", ignore_index=True)

        rows, pairs = self._around(chosen["row"].to_numpy(), sample["row"].to_numpy())
        wanted = F.broadcast(self.cells.sparkSession.createDataFrame(pa.table({"row": rows})))
        a, b = plan.records(self.cells.join(wanted, "row", "semi").toArrow())
        model = replace(model, state=model.state | {QUARTILES: quartiles})
        run = resolve_pairs(pairs, model, plan.one_file)
        if plan.one_file:  # Clusters are formed again, so that none names a record that was left behind.
            cases = run.cases.assign(review=run.cases["a_id"].isin(chosen.loc[chosen["review"], "a_id"]))
        else:
            cases = chosen.drop(columns="row")
        learned_from, figures = labels.a_ids[labels.a_ids.isin(a.ids)], checked.figures | {QUARTILES: quartiles}
        run = replace(run, cases=cases, learned_from=learned_from, figures=figures, notes=checked.notes)
        write_extract(folder, a, b, run, pd.Index(sample["a_id"]), plan.a.size)

    def _hardest(self) -> pd.DataFrame:
        routing = self.searching.plan.settings.routing
        by_gap = routing.clerks.by in ("gap", "quartile") or (routing.clerks.by == "budget" and routing.order == "gap")

        def hardest(cases: pd.DataFrame) -> pd.DataFrame:
            order = np.lexsort((cases["row"], cases["gap"] if by_gap else -cases["risk"], ~cases["review"]))
            return cases.take(order[:MOST_HARD_CASES]).reset_index(drop=True)

        return gathered(self.cases, hardest)

    def _around(self, chosen: np.ndarray, sampled: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """The rows of all the records that the chosen cases need, and the scored pairs among them."""
        searching, one_file = self.searching, self.searching.plan.one_file
        asking = dealt(self.records.map(lambda t: t[t["row"].isin(sampled)]), 1, lambda t: np.zeros(len(t), int))
        near = searching.fetched(searching.found(asking, NEAREST))
        near_rows = near.map(lambda table: table.sort_values("row").groupby("hash").head(NEAREST)["row"]).collect()[0]

        def theirs(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["a"].isin(chosen) | (one_file & table["b"].isin(chosen) & (table["order"] > 0))]

        pairs = gathered(self.scored, theirs)
        rows = np.unique(np.concatenate([pairs["a"], pairs["b"], near_rows, [-1]]))
        if one_file:
            pairs = gathered(self.scored, lambda table: table[table["a"].isin(rows) & table["b"].isin(rows)])
        return rows[1:], pairs
