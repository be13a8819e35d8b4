"""From scored candidates to the result, one part of the connected groups at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.special import expit

from erl_core.domain.labels import Labels
from erl_core.domain.results import Model, Run
from erl_core.domain.stages import Pairs, Scores
from erl_core.entities.clustering import FAINT
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.deciding.rules import ACTIONS
from erl_core.linkage.pipeline import resolved
from erl_core.spark.groups import deal
from erl_core.spark.plan import Plan
from erl_core.spark.scoring import IN_BLOCK_ORDER
from erl_core.spark.session import by_part, kept

_TEXT, _NUMBER = pa.string(), pa.float64()
_DECISION = {"probability": _NUMBER, "gap": _NUMBER, "risk": _NUMBER, "decided_by": _TEXT}
_LINK = {"a_id": _TEXT, "b_id": _TEXT} | _DECISION


@dataclass(frozen=True, eq=False)
class Deciding:
    plan: Plan
    model: Model
    pairs: DataFrame
    """The scored candidates, with the ids of both ends. With one file a pair is in the part of each end."""
    cases: DataFrame

    @classmethod
    def of(cls, plan: Plan, model: Model, records: DataFrame, scored: DataFrame, same: DataFrame) -> "Deciding":
        """`same` are the pairs that labels join."""
        edges = scored.limit(0).select("a", "b")
        if plan.one_file or plan.settings.resolve == "one-to-one":  # Otherwise each case is decided by itself.
            least = min(FAINT, FAINT if plan.settings.threshold is None else plan.settings.threshold)
            linkable = (1 / (1 + F.exp(-F.col("log_odds"))) >= least) | (F.col("rule") == ACTIONS.index("always"))
            edges = scored.filter(linkable).select("a", "b").union(same)
        dealt = deal(plan, records, edges)
        pairs = scored.join(dealt.toDF("a", "a_id", "a_part"), "a").join(dealt.toDF("b", "b_id", "b_part"), "b")
        parts = F.array_distinct(F.array("a_part", *["b_part"] * plan.one_file))
        pairs = kept(pairs.withColumn("part", F.explode(parts)).drop("a_part", "b_part"))
        return cls(plan, model, pairs, dealt.filter(plan.in_a()))

    def result(self, labels: Labels) -> DataFrame:
        """The links or the clusters, with the labels laid on top."""
        columns = {"id": _TEXT, "cluster_id": _TEXT} | _DECISION if self.plan.one_file else _LINK
        if self.plan.settings.resolve == "all-partners" and not self.plan.one_file:
            columns = columns | {"rank": pa.int64()}
        return self._each_part(lambda run: final_result(run, labels).round(6), columns)

    def automatic(self) -> DataFrame:
        """The cases as the model and the rules decided them."""
        columns = _LINK | {"best_b_id": _TEXT, "review": pa.bool_()}
        return self._each_part(lambda run: run.cases, columns | ({"cluster_id": _TEXT} if self.plan.one_file else {}))

    def _each_part(self, take: Callable[[Run], pd.DataFrame], columns: dict[str, pa.DataType]) -> DataFrame:
        model, one_file = self.model, self.plan.one_file

        def decided(pairs: pa.Table, cases: pa.Table) -> pd.DataFrame:
            own = pd.Index(pd.array(cases.sort_by("row")["id"], dtype="str"))
            table = take(resolve_pairs(own, pairs, model, one_file))
            return table[own.get_indexer(table.iloc[:, 0]) >= 0]

        return by_part(decided, pa.schema(columns), self.pairs, self.cases.toDF("row", "id", "part"))


def resolve_pairs(own: pd.Index, table: pa.Table, model: Model, one_file: bool) -> Run:
    """A run of these cases and their scored pairs. With one file, the other records of the pairs are cases too."""
    table = table.sort_by(IN_BLOCK_ORDER)
    a, b = (pd.Index(pd.array(table[f"{end}_id"], dtype="str")) for end in "ab")
    a_ids = own.append([a, b]).unique() if one_file else own
    b_ids = a_ids if one_file else b.unique()
    pairs = Pairs(a_ids.get_indexer(a).astype(np.int32), b_ids.get_indexer(b).astype(np.int32))
    order = np.argsort(pairs.a, kind="stable")
    log_odds, any_partner = table["log_odds"].to_numpy()[order], np.zeros(len(a_ids))
    any_partner[pairs.a] = table["any_partner"]
    rule = pd.Categorical.from_codes(table["rule"].to_numpy()[order], ACTIONS)
    scores = Scores(expit(log_odds), order=log_odds, any_partner=any_partner)
    return resolved(a_ids, None if one_file else b_ids, pairs[order], scores, rule, model)
