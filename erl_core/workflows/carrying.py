"""A result with the original columns of its files beside it."""

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.intake.headers import beside, repeats_id
from erl_core.linkage.deciding.final import PAIR


def carry_columns(table: pd.DataFrame, a: Records, b: Records, run: Run, labels: Labels) -> pd.DataFrame:
    """A row without a partner names its best candidate in columns of its own, so that none is taken for a link."""
    if run.one_file:
        best = _best(table["id"].where(~table["cluster_id"].duplicated(keep=False), ""), run, labels)
        own, best = _original(a, table["id"]), best.rename(columns={"best_b_id": "best_id"})
        return pd.concat([table, own.set_axis(beside([*table, *best], list(own)), axis=1), best], axis=1)
    best = _best(table["a_id"].where(table["b_id"] == "", ""), run, labels)
    sides = _original(a, table["a_id"]).add_suffix("_a"), _original(b, table["b_id"]).add_suffix("_b")
    return pd.concat([table, *sides, best, _original(b, best["best_b_id"]).add_suffix("_best")], axis=1)


def _best(ids: pd.Series, run: Run, labels: Labels) -> pd.DataFrame:
    """The most probable candidate that neither a rule nor a label has rejected."""
    asked = run.candidates["a_id"].isin(ids[~ids.isin(labels.complete)]) & (run.candidates["rule"] != "never")
    pairs = run.candidates.loc[asked, [*PAIR, "probability"]].astype(dict.fromkeys(PAIR, "str"))
    judged = labels.pairs[PAIR]
    if run.one_file:
        judged = pd.concat([judged, judged.set_axis(PAIR[::-1], axis=1)])
    pairs = pairs[~pd.MultiIndex.from_frame(pairs[PAIR]).isin(pd.MultiIndex.from_frame(judged))]
    best = pairs.drop_duplicates("a_id").set_index("a_id").reindex(ids).set_axis(ids.index)
    return best.fillna({"b_id": ""}).add_prefix("best_")


def _original(records: Records, ids: pd.Series) -> pd.DataFrame:
    columns = [name for name in records.original if not repeats_id(name, records.id_columns)]
    return records.original[columns].reindex(records.ids.get_indexer(ids), fill_value="").set_axis(ids.index)
