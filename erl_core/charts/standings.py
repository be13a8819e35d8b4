"""Which method of a comparison wins, and one sentence over each of its other charts."""

import numpy as np
import pandas as pd

from erl_core.domain.catalogue import traits_of
from erl_core.domain.experiments import TUNED
from erl_core.domain.tasks import LINK, Task
from erl_core.evaluation.verdicts import percent

CLOSE = 0.005
"""In F1. A method so near the best is as good."""


def standings(methods: pd.DataFrame, half: int, task: Task = LINK) -> pd.DataFrame:
    """The rows of the table "methods", best first, with flr and mmr as the project would get them.

    `runs` is false for a method that cannot run there, and `labels` is how many it learns from. taught_flr and
    taught_mmr are the rates after training on `half` labelled records. They stand in where the comparison has no
    trial as run. With one file all count pairs, as on the Quality screen.
    """
    false, missed = ("fdr", "fnr") if task.clusters else ("flr", "mmr")
    table = methods[["method", "k", "seconds", "floor_mmr"]].assign(
        taught_flr=methods[false], taught_mmr=methods[missed]
    )
    table["learns"] = [traits_of(name.removesuffix(TUNED)).learns for name in table["method"]]
    if "labels_as_run" in methods:
        table = table.assign(flr=methods.get(f"{false}_as_run", np.nan), mmr=methods.get(f"{missed}_as_run", np.nan))
        table["floor_mmr"] = methods.get("floor_mmr_as_run", table["floor_mmr"])
    else:
        table = table.assign(flr=table["taught_flr"], mmr=table["taught_mmr"])
    table["flr"] = table["flr"].mask((table["flr"] == 0) & (table["mmr"] == 1))
    table = table.assign(labels=methods.get("labels_as_run", half), half=half, runs=table["mmr"].notna())
    return table.assign(f1=_f1(table)).sort_values(["runs", "f1"], ascending=False, kind="stable")


def winner(ranked: pd.DataFrame) -> str:
    """Of rows with method, flr and mmr."""
    f1 = _f1(ranked)
    if not f1.max() > 0:
        return "None of these methods finds a true match."
    best = ranked.loc[f1.idxmax()]
    rivals = [name for name in ranked["method"][f1 >= f1.max() - CLOSE].unique() if name != best["method"]]
    close = f" {' and '.join(rivals)} {'is' if len(rivals) == 1 else 'are'} as good." * bool(rivals)
    return f"The best method is {best['method']}, with {_both(best)}.{close}"


def against_k(table: pd.DataFrame) -> str:
    rows = table[table["method"] == table["method"][_f1(table).idxmax()]]
    enough = rows["k"][_f1(rows) >= _f1(rows).max() - CLOSE].min()
    return f"{rows['method'].iloc[0]} does as well with {enough} candidates for each record as with any number tried."


def floors(table: pd.DataFrame) -> str:
    best = table.sort_values(["floor_mmr", "k"]).iloc[0]
    lost = f"all but {percent(best['floor_mmr'])} of the partners" if best["floor_mmr"] else "every partner"
    return f"Blocking by {best['blocking']} offers {lost} within {best['k']:,} candidates."


def densities(table: pd.DataFrame) -> str:
    curves = table.pivot_table("density", ["field", "encoder", "outcome"], "pairs").fillna(0)
    shared = curves.min(axis=1).groupby(["field", "encoder"]).sum()
    return f"The field that best tells matches from other candidates is “{shared.idxmin()[0]}”."


def quartiles(table: pd.DataFrame) -> str:
    own = table[table["decided_by"] == "scorer"].sort_values("quartile")
    first, last = _both(own.iloc[0]), _both(own.iloc[-1])
    return (
        f"The quarter of smallest gaps, ties and sure non-matches alike, has {first}; that of the largest has {last}."
    )


def routing(table: pd.DataFrame) -> str:
    f1 = _f1(table)
    best = table[f1 >= f1.max() - CLOSE].sort_values("pairs_sent").iloc[0]
    if not best["pairs_sent"]:
        return "Sending hard cases to the cross-encoder brings next to nothing."
    return f"It is enough to send {best['pairs_sent']:.0%} of the pairs to the cross-encoder, for {_both(best)}."


def subsamples(table: pd.DataFrame) -> str:
    rows = table[table["method"] == table["method"][_f1(table).idxmax()]].sort_values("fraction")
    ends = rows.iloc[[0, -1]].drop_duplicates("fraction")
    steps = [f"{_both(row)} when trained on {row['fraction']:.0%}" for _, row in ends.iterrows()]
    return f"{rows['method'].iloc[0]} has {', and '.join(steps)} of the labelled records."


def m_and_u(table: pd.DataFrame) -> str:
    agrees = table[table["level"] == "agrees"]
    return f"Agreeing on “{agrees['field'][(agrees['m'] / agrees['u']).idxmax()]}” speaks most for a match."


def _f1(table: pd.DataFrame) -> pd.Series:
    precision, recall = 1 - table["flr"], 1 - table["mmr"]
    return (2 * precision * recall / (precision + recall)).fillna(0)


def _both(row: pd.Series) -> str:
    if np.isnan(row["flr"]):
        return "no links"
    return f"{percent(row['flr'])} of its links false and {percent(row['mmr'])} of the matches missed"
