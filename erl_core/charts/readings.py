"""One sentence over each chart, which says what it shows for these data. They are plain text."""

from collections.abc import Sequence
from statistics import fmean

import pandas as pd

from erl_core.domain.wording import count
from erl_core.evaluation.verdicts import percent

MISCALIBRATED = 0.15
"""How far a band's share of partners may lie from what the model said, before it is worth a mention."""
_HEDGES = {"model": "By the model's own estimate", "audit": "As far as the audit can tell"}
_BLAME = {
    "Blocking": "were never offered as candidates. Raise k on the Link screen, or pair more fields",
    "Scoring": "are the model's own wrong decisions. Review and training mend those",
    "Rule": "were made by a rule. Check the rules on the Results screen",
    "Clerk": "come from wrong labels. Check those answers",
}


def by_run(table: pd.DataFrame) -> str:
    last = table.iloc[-1]
    earlier = table[:-1][table["source"][:-1] == last["source"]]
    sentence = f"Run {last['run']} had {_both(last)} before any label"
    if earlier.empty:
        return _said(sentence, last["source"])
    return _said(f"{sentence}; run {earlier['run'].iloc[-1]} had {_both(earlier.iloc[-1])}", last["source"])


def by_quartile(table: pd.DataFrame, source: str) -> str:
    known, sure = table.dropna(subset=["flr", "mmr"], how="all"), table["sure"].sum()
    apart = f" The rates leave out {sure:,} sure non-matches, with {round(table['sure_missed'].sum()):,} missed."
    errors = known[["flr", "mmr"]].fillna(0).sum(axis=1)
    if known.empty:
        sentence = "Too few records were checked to tell the quarters apart."
    elif not errors.max():
        sentence = _said("No quarter's rates show an error", source)
    else:
        worst = known.loc[errors.idxmax()]
        ties = f", which holds {count(worst['ties'], 'real tie')}" if worst["ties"] else ""
        sentence = _said(f"Error rates are highest in {worst['group']}{ties}: {_both(worst)}", source)
    return sentence + apart if sure else sentence


def by_threshold(table: pd.DataFrame, in_use: float, source: str) -> str:
    now, errors = table[table["threshold"] == in_use].iloc[0], table["flr"] + table["mmr"]
    sentence = f"At the threshold in use, {in_use:.2g}, there are {_both(now)}"
    if errors.notna().any() and not errors.min() > 0.9 * errors[now.name] - 1e-3:
        best = table.loc[errors.idxmin()]
        return _said(f"{sentence}; at {best['threshold']:.2g} there would be {_both(best)}", source)
    return _said(f"{sentence}, and no other threshold is much better on both together", source)


def by_k(table: pd.DataFrame) -> str:
    k, lost = table["k"].iloc[-1], table["floor_mmr"].iloc[-1]
    if not lost:
        return f"Every true match is among a record's {table['k'][table['floor_mmr'] == 0].iloc[0]} nearest candidates."
    return f"{percent(lost)} of the true matches are not among a record's {k} candidates, so no scoring can find them."


def by_source(table: pd.DataFrame) -> str:
    errors = (table["false"] + table["missed"]).set_axis(table["source"])
    if not errors.sum():
        return "No error was found."
    return f"{errors.max() / errors.sum():.0%} of the errors {_BLAME[errors.idxmax()]}."


def calibration(table: pd.DataFrame) -> str:
    bands = table[table["checked"] >= min(10, table["checked"].max())]
    off = (bands["found"] - bands["said"]).abs()
    if not (off > MISCALIBRATED).any():
        return "Where enough records were checked, the model's probabilities are about right."
    band = bands.loc[off.idxmax()]
    tone = "too ready to link" if band["found"] < band["said"] else "too cautious"
    return f"The model is {tone}: where it said about {band['said']:.0%}, {band['found']:.0%} were partners."


def gains(table: pd.DataFrame, source: str) -> str:
    if len(table) < 2:
        return "Every case has been reviewed."
    row = table.iloc[1]
    errors = round(row["false_removed"] + row["matches_recovered"])
    mended = f"mend about {count(errors, 'error')}" if errors else "change next to nothing"
    return _said(f"Reviewing the {row['reviews']:,.0f} hardest cases that are left would {mended}", source)


def link_rate(table: pd.DataFrame) -> str:
    low, whole = table.loc[table["link_rate"].idxmin()], table["linked"].sum() / table["records"].sum()
    if low["link_rate"] >= whole - 0.02:
        return f"Every group is linked about as often as the whole file, at {percent(whole)}."
    return f"“{low['group']}” is linked least: {percent(low['link_rate'])}, against {percent(whole)} of all records."


def by_group(table: pd.DataFrame, source: str) -> str:
    known = table.dropna(subset="mmr")
    if len(known) < 2:
        return "Too few records were checked to compare the groups." if len(table) > 1 else "There is only one group."
    worst = known.loc[known["mmr"].idxmax()]
    if worst["mmr_low"] <= known["mmr_high"].min():
        return _said("No group is clearly missed more often than another", source)
    return _said(f"Matches are missed most often in “{worst['group']}”: {percent(worst['mmr'])} of them", source)


def margins(table: pd.DataFrame) -> str:
    first, last = table["cases"].iloc[[0, -1]]
    return f"From {first:,} to {last:,} cases: halving a margin takes up to four times as many."


def probabilities(bins: pd.DataFrame, step: float) -> str:
    """The bins are those of `scores.histogram`, on whose scale 2 is 99%."""
    clear = bins["cases"][(bins["low"] + step / 2).abs() > 2].sum() / bins["cases"].sum()
    return f"{clear:.0%} of the cases are clear: their best candidate is under 1% or over 99%."


def gaps(bins: pd.DataFrame) -> str:
    ties, doubtful = (bins["cases"][bins["kind"] == kind].sum() for kind in ("tie", "doubtful"))
    return f"The model finds {count(ties, 'real tie')}, and leaves {doubtful:,} more unlinked in doubt."


def evidence(weights: pd.DataFrame, needed: float | None) -> str:
    """The table is that of `scores.evidence`."""
    by_field = weights.set_index("field")["weight"]
    sides = (("for", by_field[by_field >= 1]), ("against", -by_field[by_field <= -1]))
    most = " ".join(f"“{some.idxmax()}” speaks most {side} a match." for side, some in sides if len(some))
    total = f" The bars total {by_field.sum():+.1f}; this pair needs {needed:+.1f} for even odds." if needed else ""
    return (most or "Nothing speaks clearly for a match, or against one.") + total


def loss(losses: Sequence[float]) -> str:
    """The first tenth of the steps against the last, since one step's loss is noisy."""
    some = max(1, len(losses) // 10)
    first, last = fmean(losses[:some] or [0]), fmean(losses[-some:] or [0])
    if last < 0.9 * first:
        return f"The loss fell from {first:.2f} to {last:.2f}: the model fits its training pairs better than at first."
    return f"The loss went from {first:.2f} to {last:.2f}: the model fits its training pairs no better than at first."


def _both(row: pd.Series) -> str:
    parts = [f"{percent(row[rate])} {name}" for rate, name in (("flr", "false"), ("mmr", "missed")) if row[rate] >= 0]
    return " and ".join(parts) or "no links"


def _said(sentence: str, source: str) -> str:
    return f"{_HEDGES[source]}, {sentence[0].lower()}{sentence[1:]}." if source in _HEDGES else f"{sentence}."
