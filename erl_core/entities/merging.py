"""One record for each cluster of duplicates."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.domain.stages import Rows
from erl_core.entities.merge_rules import DECLINED, NO, YES, complete_rules, whole_of
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.numbers import PLAIN

MOMENT = r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])(T.+)?)?)?"
PLUS = " + "
SIGNS = {"£": "GBP", "€": "EUR", "US$": "USD", "₹": "INR"}
"""Those that stand for one currency. A dollar or a yen may be any of several."""


@dataclass(frozen=True)
class Override:
    """The analyst's value for one column of the cluster that holds a record."""

    record_id: str
    column: str
    value: str
    seen: str
    """The `fingerprint` of the values that it replaced. Once they change it lapses, so it never hides a new opt-out."""


@dataclass(frozen=True, eq=False)
class Merged:
    """The first three tables have one row for each cluster."""

    clusters: pd.DataFrame
    """cluster_id, surviving_id, and the number of records."""
    values: pd.DataFrame
    """The columns of the file, merged."""
    sources: pd.DataFrame
    """The id of the record that gave each value; blank for a sum of several, a typed value, or no value."""
    retired: pd.DataFrame
    """retired_id and surviving_id, for each record that does not survive."""
    overrides: tuple[Override, ...] = ()
    """Those that still apply."""
    warnings: tuple[str, ...] = ()
    of_sources: bool = False
    """The clusters are entities over many sources."""

    def table(self, sources: bool = False) -> pd.DataFrame:
        """The merged file. The columns of the input keep their names, and ours give way."""
        clusters = self.clusters.rename(columns={"cluster_id": "entity_id"} if self.of_sources else {})
        parts = [clusters, self.values, *[self.sources.add_suffix("_from")] * sources]
        ours = {name: f"erlink_{name}" for part in parts[::2] for name in part if name in self.values}
        return pd.concat([part if part is self.values else part.rename(columns=ours) for part in parts], axis=1)


def merge_records(
    records: Records, cluster_ids: Iterable[str], rules: Sequence[MergeRule] = (), overrides: Sequence[Override] = ()
) -> Merged:
    """Merge the original values of each cluster. The cluster ids run beside the records.

    Columns without a rule get a suggested one. The record that a cluster is named after survives and wins ties. The
    parts of an address or a name that share a rule come from one record.
    """
    cluster, names = pd.factorize(pd.Series(cluster_ids, dtype="str").array)
    ids = records.ids
    namesake = np.asarray(ids == names[cluster])
    survivor = _best(cluster, namesake)
    sizes = np.bincount(cluster)
    values, sources = records.original.iloc[survivor].reset_index(drop=True), {}
    duplicates = np.flatnonzero(sizes[cluster] > 1)
    rules = complete_rules(records, rules)
    wholes: defaultdict[tuple[str, ...], list[MergeRule]] = defaultdict(list)
    for rule in rules:
        wholes[whole_of(rule.column), rule.keep, rule.by or rule.source or ""].append(rule)
    undated = (by for by in dict.fromkeys(rule.by for rule in rules) if by and _moments(records, by).isna().all())
    warnings = [f"“{by}” holds no date, so the most common values were kept instead of the newest." for by in undated]
    for parts in wholes.values():
        rows = survivor.copy()
        if parts[0].keep == "sum":
            rows[sizes > 1] = -1
        else:
            keys = _preferences(records, parts, duplicates, cluster[duplicates])
            rows[sizes > 1] = duplicates[_best(cluster[duplicates], *keys, namesake[duplicates])]
        for name in (rule.column for rule in parts):
            if parts[0].keep == "sum":
                values[name] = _sums(records, name, cluster, len(names))
                warnings += _currency_warning(name, values[name])
            else:
                values[name] = records.original[name].array[rows]
            sources[name] = pd.Series(ids[rows]).where((rows >= 0) & (values[name] != ""), "")
    sources = {rule.column: sources[rule.column] for rule in rules}
    merged_sources, applied = pd.DataFrame(sources, index=values.index), []
    by_column = {rule.column: rule for rule in rules}
    for override, row in zip(overrides, ids.get_indexer([o.record_id for o in overrides]), strict=True):
        if row < 0 or override.column not in by_column:
            continue
        members = duplicates[cluster[duplicates] == cluster[row]]
        held = records.original[override.column].iloc[members]
        if fingerprint(held, by_column[override.column]) == override.seen:
            values.loc[cluster[row], override.column] = override.value
            givers = ids[members[np.asarray(held == override.value)]]
            merged_sources.loc[cluster[row], override.column] = next(iter(givers), "")
            applied.append(override)
    retired = survivor[cluster] != np.arange(len(ids))
    return Merged(
        pd.DataFrame({"cluster_id": names, "surviving_id": ids[survivor], "records": sizes}),
        values,
        merged_sources,
        pd.DataFrame({"retired_id": ids[retired], "surviving_id": ids[survivor[cluster[retired]]]}),
        tuple(applied),
        tuple(warnings),
        records.format == STACKED,
    )


def fingerprint(values: Iterable[str], rule: MergeRule) -> str:
    """Stands for a cluster's values in one column. Another copy of a known value matters only if values are counted."""
    held = [value for value in values if value]
    counted = rule.keep in ("sum", "any-true", "any-false")
    return hashlib.sha256(json.dumps(sorted(held if counted else set(held))).encode()).hexdigest()


def _best(cluster: Rows, *preferences: NDArray) -> Rows:
    """The position in each cluster with the greatest preferences, the first of them deciding; then file order."""
    order = np.lexsort([*(-np.asarray(key, dtype=np.int64) for key in reversed(preferences)), cluster])
    return order[np.flatnonzero(np.diff(cluster[order], prepend=-1))]


def _preferences(records: Records, parts: Sequence[MergeRule], rows: Rows, cluster: Rows) -> list[NDArray]:
    """What makes one record's value better than another's. Any value beats a blank or a placeholder.

    The parts of an address or a name are judged as one value, which is blank unless most of its usual parts are there.
    """
    rule, columns = parts[0], [column_of(records, part.column).standard(Kind.TEXT).categorical() for part in parts]
    texts, usual = [column[rows] for column in columns], [np.mean(column != "") > 0.5 for column in columns]
    there = np.array([text != "" for text in texts]).reshape(len(parts), -1)
    count = there[usual if any(usual) else slice(None)].sum(axis=0)
    filled: list[Any] = [2 * count > pd.Series(count).groupby(cluster).transform("max").to_numpy(), there.any(axis=0)]
    text = texts[0]
    match rule.keep:
        case "any-true":
            # Whatever is not a plain "no" is a mark: people write a date or "asked by phone" in an opt-out column.
            return [*filled, ~text.isin(NO), text.isin(YES)]
        case "any-false":
            return [*filled, text.isin(NO + DECLINED), ~text.isin(YES)]
        case "fullest":
            lengths = [records.original[part.column].iloc[rows].str.strip().str.len() for part in parts]
            return [*filled, np.sum(lengths, axis=0)]
    copies = [pd.Series(cluster).groupby([cluster, text.codes]).transform("size") for text in texts]
    votes = (np.array(copies) * there).sum(axis=0)
    if rule.source is not None:
        return [*filled, np.asarray(records.values[SOURCE].iloc[rows] == rule.source), votes]
    if rule.by is None:
        return [*filled, votes]
    return [*filled, pd.factorize(_moments(records, rule.by, rows), sort=True)[0], votes]


def _moments(records: Records, name: str, rows: Rows | slice = slice(None)) -> pd.Series:
    moments = _standard(records, name, Kind.TIME).iloc[rows]
    return moments.where(moments.str.fullmatch(MOMENT))


def _standard(records: Records, name: str, kind: Kind) -> pd.Series:
    """A column as prepared, so that values declared missing count as blank."""
    return pd.Series(column_of(records, name).standard(kind).categorical()).astype("str")


def _sums(records: Records, name: str, cluster: Rows, count: int) -> pd.Series:
    """Exact totals. A cell that is no number stops the merge, because skipping it would lose money unnoticed."""
    numbers = _standard(records, name, Kind.NUMBER)
    filled = np.asarray(numbers != "")
    unreadable = np.flatnonzero(filled & ~np.asarray(numbers.str.fullmatch(PLAIN)))
    if len(unreadable):
        raise InputError(
            f"{records.name}: the column “{name}” of record {records.ids[unreadable[0]]} is not a number, so it cannot "
            "be summed. Correct the cell, declare its value as missing, or choose another merge rule for the column."
        )
    amounts = {text: Decimal(text) for text in numbers[filled].unique()}
    totals: defaultdict[int, defaultdict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    cells = zip(cluster[filled].tolist(), _currencies(records, name)[filled], numbers[filled].tolist(), strict=True)
    places = max((len(text.partition(".")[2]) for text in amounts), default=0)
    if records.values[name].str.contains(r"[.,]\d\d\D*$").any():  # Money keeps its pence, even when they are zero.
        places = max(places, 2)

    def written(by_currency: dict[str, Decimal]) -> str:
        if len(by_currency.keys() - {""}) < 2:
            return f"{sum(by_currency.values()):.{places}f}"
        return PLUS.join(f"{total:.{places}f} {currency}".strip() for currency, total in sorted(by_currency.items()))

    with localcontext(prec=MAX_PREC):
        for place, currency, text in cells:
            totals[place][currency] += amounts[text]
        sums = {place: written(by_currency) for place, by_currency in totals.items()}
    return pd.Series(sums, dtype="str").reindex(range(count), fill_value="")


def _currencies(records: Records, name: str) -> pd.Series:
    """The sign or code beside each amount, or else in the file's column of currencies. Blank where there is none."""
    marks = records.values[name].str.replace(r"[\d\s.,'()+−-]|(?i:e[-+]?\d)", "", regex=True)
    if column := next((other for other in records.values if "currency" in other.casefold()), None):
        marks = marks.where(marks != "", records.values[column].str.strip())
    return marks.str.upper().replace(SIGNS)


def _currency_warning(name: str, sums: pd.Series) -> list[str]:
    if not (mixed := int(sums.str.contains(PLUS, regex=False).sum())):
        return []
    return [
        f"“{name}” holds several currencies in {mixed:,} of the merged records. Each currency is summed by itself "
        f"there, as in “10 GBP{PLUS}30 EUR”."
    ]
