"""One record for each cluster of duplicates."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.domain.stages import Mask, Rows
from erl_core.entities.agreement import NO, YES, Meanings, anywhere, best, is_flag
from erl_core.entities.amounts import currency_warning, sums
from erl_core.entities.cluster_ids import id_order
from erl_core.entities.codings import in_one_coding
from erl_core.entities.conflicts import at_odds, in_words
from erl_core.entities.merge_rules import DECLINED, complete_rules, wholes_of
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Coded

MOMENT = r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])(T.+)?)?)?"
FOR_FACTS = ("agreed", "any", "any-true", "any-false")
"""The rules that weigh what the values say, rather than which record has them."""


@dataclass(frozen=True)
class Override:
    """The analyst's value for one column of the cluster that holds a record."""

    record_id: str
    column: str
    value: str
    seen: str
    """The `fingerprint` of the values that it replaced. Once they change it lapses, so it never hides a new opt-out."""

    def holds(self, values: Iterable[str], rule: MergeRule) -> bool:
        """It outlasts a change of rule, unless it overlooked copies of a value that the new rule counts."""
        held = sorted(filter(None, values))
        forms = [["", *held], held, *([] if rule.keep in ("sum", "any-true", "any-false") else [sorted({*held})])]
        return self.seen in map(_digest, forms)


@dataclass(frozen=True, eq=False)
class Merged:
    """All tables but `retired` have one row for each cluster."""

    records: Records
    """Those that were merged, with each flag in one coding."""
    clusters: pd.DataFrame
    """cluster_id, surviving_id, and the number of records."""
    values: pd.DataFrame
    """The columns of the file, merged."""
    sources: pd.DataFrame
    """The id of the record that gave each value; blank for a sum of several, a typed value, or no value."""
    conflicts: pd.DataFrame
    """For each column, whether its value was left blank because the records disagree."""
    conflicting_values: pd.Series
    """The conflicts in words."""
    retired: pd.DataFrame
    """retired_id and surviving_id, for each record that does not survive."""
    overrides: tuple[Override, ...] = ()
    """Those that still apply."""
    warnings: tuple[str, ...] = ()

    @property
    def conflict_counts(self) -> dict[str, int]:
        """The number of merged records in each column that has any conflict."""
        return {str(name): int(count) for name, count in self.conflicts.sum().items() if count}

    def table(self, sources: bool = False) -> pd.DataFrame:
        """The merged file. The columns of the input keep their names, and ours give way."""
        clusters = self.clusters.rename(columns={"cluster_id": "entity_id"} if self.records.format == STACKED else {})
        after = (self.sources.add_suffix("_from") if sources else clusters[[]]).assign(
            conflicts=self.conflicting_values
        )
        ours = {name: f"erlink_{name}" for name in self.values}
        return pd.concat([clusters.rename(columns=ours), self.values, after.rename(columns=ours)], axis=1)


def merge_records(
    records: Records, cluster_ids: Iterable[str], rules: Sequence[MergeRule] = (), overrides: Sequence[Override] = ()
) -> Merged:
    """Merge the original values of each cluster. The cluster ids run beside the records.

    Columns without a rule get a suggested one. The record that a cluster is named after survives and wins ties. The
    parts of an address or a name that share a rule come from one record. What no rule settles is left blank.
    """
    cluster, names = pd.factorize(pd.Series(cluster_ids, dtype="str").array)
    ids, sizes, rules = records.ids, np.bincount(cluster), complete_rules(records, rules)
    several, namesake = sizes > 1, np.asarray(ids == names[cluster])
    duplicates = np.flatnonzero(several[cluster])
    duplicates = duplicates[id_order(ids[duplicates])]
    duplicates = duplicates[np.argsort(~namesake[duplicates], kind="stable")]
    group = (np.cumsum(several) - 1)[cluster[duplicates]]
    survivor = best(cluster)
    survivor[several] = duplicates[best(group)]
    coded = in_one_coding(records, cluster)
    chosen, unsettled = _choices(coded, rules, duplicates, group)

    values = coded.original.iloc[survivor].reset_index(drop=True)
    sources, conflicts = {}, {}
    undated = (by for by in dict.fromkeys(rule.by for rule in rules) if by and _moments(records, by).isna().all())
    warnings = [f"“{by}” holds no date, so the most common values were kept instead of the newest." for by in undated]
    for rule in rules:
        name, rows, conflicting = rule.column, survivor.copy(), np.zeros(len(names), bool)
        rows[several], conflicting[several] = chosen[name], unsettled[name]
        if rule.keep == "sum":
            values[name] = sums(records, name, cluster, len(names))
            warnings += currency_warning(name, values[name])
        else:
            values[name] = pd.Series(coded.original[name].array[rows]).mask(conflicting, "")
        sources[name], conflicts[name] = pd.Series(ids[rows]).where((rows >= 0) & (values[name] != ""), ""), conflicting
    merged_sources, open_conflicts = pd.DataFrame(sources, values.index), pd.DataFrame(conflicts, values.index)

    by_column, applied = {rule.column: rule for rule in rules}, []
    for override, row in zip(overrides, ids.get_indexer([o.record_id for o in overrides]), strict=True):
        if row < 0 or override.column not in by_column:
            continue
        members = duplicates[cluster[duplicates] == cluster[row]]
        held, cell = records.original[override.column].iloc[members], (cluster[row], override.column)
        if override.holds(held, by_column[override.column]):
            givers = ids[members[np.asarray(held == override.value)]]
            values.loc[cell], merged_sources.loc[cell] = override.value, next(iter(givers), "")
            open_conflicts.loc[cell] = False
            applied.append(override)
    retired = survivor[cluster] != np.arange(len(ids))
    return Merged(
        coded,
        pd.DataFrame({"cluster_id": names, "surviving_id": ids[survivor], "records": sizes}),
        values,
        merged_sources,
        open_conflicts,
        in_words(open_conflicts, coded.original, cluster),
        pd.DataFrame({"retired_id": ids[retired], "surviving_id": ids[survivor[cluster[retired]]]}),
        tuple(applied),
        tuple(warnings),
    )


def fingerprint(values: Iterable[str], rule: MergeRule) -> str:
    """Stands for a cluster's values in one column. Another copy of a known value matters only if values are counted."""
    held = sorted(filter(None, values))
    return _digest(["", *held] if rule.keep in ("sum", *FOR_FACTS) else sorted({*held}))


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def _choices(
    records: Records, rules: Sequence[MergeRule], rows: Rows, cluster: Rows
) -> tuple[dict[str, Rows], dict[str, Mask]]:
    """For each column and each cluster of these rows: the row that gives the value, or -1; and whether it conflicts."""
    count = int(cluster.max(initial=-1)) + 1
    chosen = {rule.column: np.full(count, -1) for rule in rules}
    conflicts = {rule.column: np.zeros(count, bool) for rule in rules}
    if not count:
        return chosen, conflicts
    wholes: defaultdict[tuple[str, ...], list[MergeRule]] = defaultdict(list)
    flags, ruled, whole = {}, {}, wholes_of([column_of(records, rule.column) for rule in rules])
    for rule in rules:
        if rule.keep in FOR_FACTS:
            name = rule.column
            chosen[name], conflicts[name], ruled[name] = _fact(records, rule, rows, cluster)
            if is_flag(column_of(records, name)):
                flags[name] = np.where(conflicts[name], -1, chosen[name])
        elif rule.keep != "sum":
            wholes[whole[rule.column], rule.keep, rule.by or rule.source or ""].append(rule)
    for name, odd in at_odds(records, flags, rows, cluster):
        conflicts[name] |= odd & ~ruled[name]
    for parts in wholes.values():
        giver = rows[best(cluster, *_preferences(records, parts, rows, cluster))]
        chosen |= {rule.column: giver for rule in parts}
    return chosen, conflicts


def _fact(records: Records, rule: MergeRule, rows: Rows, cluster: Rows) -> tuple[Rows, Mask, Mask]:
    """For each cluster: the row that gives the value; whether it conflicts; and whether it has the value that wins."""
    column = column_of(records, rule.column)
    meanings, text = Meanings.of(column, rows, cluster), column.standard(Kind.TEXT).categorical()[rows]
    wins = np.zeros(len(rows), bool)
    if rule.keep == "any":
        wanted = Coded.of(pd.Series([rule.value])).categorical()[0]
        wins = meanings.filled & np.isin(meanings.texts, np.unique(meanings.texts[text == wanted]))
    elif rule.keep == "any-false":
        wins = text.isin(NO + DECLINED)
    elif rule.keep == "any-true":
        # People also write a date or "asked by phone" for a yes. Two unknown words may be a yes and a no.
        marked = np.asarray(text != "") & ~text.isin(NO)
        wordings = pd.Series(text.codes).where(marked).groupby(cluster).transform("nunique").to_numpy()
        wins = text.isin(YES) | (marked & ((wordings == 1) | column.kind.is_dated))
    copies = _copies(cluster, text.codes)
    giver = rows[best(cluster, wins, meanings.filled, text != "", ~meanings.partial, copies)]
    ruled = anywhere(cluster, wins)
    return giver, meanings.conflicting() & ~ruled, ruled


def _preferences(records: Records, parts: Sequence[MergeRule], rows: Rows, cluster: Rows) -> list[NDArray]:
    """What makes one record's value better than another's. Any value beats a blank, and a whole one beats its part.

    The parts of an address or a name are judged as one value, which is blank unless most of its usual parts are there.
    """
    rule, columns = parts[0], [column_of(records, part.column).standard(Kind.TEXT).categorical() for part in parts]
    texts, usual = [column[rows] for column in columns], [np.mean(column != "") > 0.5 for column in columns]
    there = np.array([text != "" for text in texts]).reshape(len(parts), -1)
    count = there[usual if any(usual) else slice(None)].sum(axis=0)
    filled: list[Any] = [2 * count > pd.Series(count).groupby(cluster).transform("max").to_numpy(), there.any(axis=0)]
    if rule.keep == "fullest":
        lengths = [records.original[part.column].iloc[rows].str.strip().str.len() for part in parts]
        return [*filled, np.sum(lengths, axis=0)]
    if len(parts) == 1 and (column := column_of(records, rule.column)).kind in (Kind.CODE, Kind.PHONE, Kind.DATE):
        filled.append(~Meanings.of(column, rows, cluster).partial)
    votes = (np.array([_copies(cluster, text.codes) for text in texts]) * there).sum(axis=0)
    if rule.source is not None:
        return [*filled, np.asarray(records.values[SOURCE].iloc[rows] == rule.source), votes]
    if rule.by is None:
        return [*filled, votes]
    return [*filled, pd.factorize(_moments(records, rule.by, rows), sort=True)[0], votes]


def _copies(cluster: Rows, codes: Rows) -> Rows:
    return pd.Series(cluster).groupby([cluster, codes]).transform("size").to_numpy()


def _moments(records: Records, name: str, rows: Rows | slice = slice(None)) -> pd.Series:
    moments = pd.Series(column_of(records, name).standard(Kind.TIME).categorical()).astype("str").iloc[rows]
    return moments.where(moments.str.fullmatch(MOMENT))
