"""The homes of one file's records, and one merged row for each. Neither changes a cluster."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.stages import Mask
from erl_core.entities.agreement import YES
from erl_core.entities.cluster_ids import named
from erl_core.entities.merge_rules import wholes_of
from erl_core.entities.merging import Merged, merge_records
from erl_core.intake.entity_files import with_columns
from erl_core.intake.headers import beside, require_columns, words
from erl_core.intake.pairing import titles
from erl_core.intake.prepare import join_filled
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Coded
from erl_core.linkage.homes import homes

MOST_PEOPLE = 12
"""An address with more is a care home, a hall of residence, an office or a placeholder."""
_NUMBER = re.compile(r"no|nr|num|number|n[uú]mero")
_POSTCODE = re.compile(r"post ?code|postal|zip|plz")
_DEAD = r"deceased|dead|died|verstorben|overleden|d[eé]c[eé]d[eé]e?|fallecid[oa]"
_SELF = r"donor|member|patient|person|contact"
_DEATH = re.compile(rf"((is|has|date|year|of|{_SELF}) )*({_DEAD}|death|dod)( (flag|status|date|year|on|y ?n))*")
"""Every word of the name must be known, since "Spouse deceased" is of somebody else."""
_STATUS = re.compile(rf"(({_SELF}|record|vital) )?status")


@dataclass(frozen=True, eq=False)
class Households:
    columns: tuple[str, ...]
    """Those that make the address."""
    ids: pd.Index
    """For each record, the lowest id at its address. Somebody who has moved has records in two households."""
    notes: tuple[str, ...]


def suggested_address(records: Records) -> tuple[str, ...]:
    """The columns of the home address, in the file's order. Of several addresses, it is the plain one, or the first."""
    names = [name for name in records.values if name not in records.id_columns]
    wholes = wholes_of([column_of(records, name) for name in names])
    addresses = [whole for whole in wholes.values() if whole.endswith("whole address")]
    home = min(addresses, key=lambda whole: (not whole.startswith("home"), not whole.startswith("whole")), default=None)
    chosen = np.array([wholes[name] == home and not titles.is_called(name, titles.BIRTH) for name in names], bool)
    # A part whose name does not say so is known by its contents, and by standing beside the others.
    may_be = np.array([wholes[name] == name and _may_be_part(records, name) for name in names], bool)
    for _ in names:
        chosen |= may_be & (np.append(chosen[1:], False) | np.append(False, chosen[:-1]))
    return tuple(name for name, is_part in zip(names, chosen, strict=True) if is_part)


def with_household(table: pd.DataFrame, household_ids: pd.Index) -> pd.DataFrame:
    """Clusters with household_id after their own id. A carried column of that name gives way."""
    names = beside(["household_id"], list(table))
    table = table.set_axis(names, axis=1)
    table.insert(names.index("cluster_id") + 1, "household_id", household_ids.array)
    return table


def address_columns(records: Records, given: Sequence[str] = ()) -> tuple[str, ...]:
    """The given columns, or else the suggested ones."""
    require_columns(records.name, records.values.columns, given, "for the address")
    if columns := tuple(dict.fromkeys(given)) or suggested_address(records):
        return columns
    raise InputError(f"{records.name} has no column that looks like an address. Name the address's columns.")


def find_households(records: Records, cluster_ids: Iterable[str], columns: Sequence[str] = ()) -> Households:
    """Records at one address share a household. One without an address goes with its cluster."""
    columns = address_columns(records, columns)
    codes = [name for name in columns if _POSTCODE.search(" ".join(words(name))) and columns[1:]]
    rest = [name for name in columns if name not in codes] or columns
    home, has_door = homes(_standard(records, rest, Kind.ADDRESS), _standard(records, codes, Kind.CODE))
    table = pd.DataFrame({"person": pd.factorize(pd.Series(cluster_ids, dtype="str"))[0], "home": home})
    # A village or a street is not a home, but a house may have only a name. Those who share a surname there share it.
    surname = column_of(records, *names).folded if (names := _name_columns(records)) else None
    table["surname"] = "" if surname is None else surname.categories.str.replace("^.* ", "", regex=True)[surname.codes]
    named_house = ~has_door & (table["surname"] != "") & _is_whole(records, rest)
    table["surname"] = table["surname"].where(named_house, "")
    table["home"] = table.groupby(["home", "surname"]).ngroup().where(has_door | named_house)
    crowded = table.groupby("home")["person"].transform("nunique") > MOST_PEOPLE
    notes = []
    if addresses := table["home"][crowded].nunique():
        notes.append(f"Addresses with more than {MOST_PEOPLE} people ({addresses:,}) are not taken for one household.")
    if unplaced := int(table["home"].isna().sum()):
        notes.append(f"Records without a full address ({unplaced:,}) are in the household of their own cluster.")
    placed = table["home"].mask(crowded)
    placed = placed.fillna(placed.where(~crowded).groupby(table["person"]).transform("min")).fillna(
        -1 - table["person"]
    )
    return Households(columns, named(records.ids, pd.factorize(placed)[0]), tuple(notes))


def merge_households(
    people: Merged, cluster_ids: Iterable[str], households: Households, rules: Sequence[MergeRule]
) -> pd.DataFrame:
    """A row for each household, merged by the same rules from those who live there now, as their merged records say.

    Nobody who has died lives there. A household that all its people have left has only its address.
    """
    records = people.records
    person = pd.Index(people.clusters["cluster_id"]).get_indexer(pd.Series(cluster_ids, dtype="str"))
    address = [name for name in households.columns if name in people.values and name not in records.id_columns]
    givers = (
        people.sources[address].assign(_=people.clusters["surviving_id"]).replace("", None).bfill(axis=1).iloc[:, 0]
    )
    corrected = _overridden(people, person, rules)
    has_died = np.bincount(person, _marked_dead(corrected)) > 0
    lives_at = households.ids[records.ids.get_indexer(givers)].where(~has_died, "")
    homes_now = merge_records(corrected, lives_at[person], rules)
    addresses = merge_records(records, households.ids, rules)
    order = pd.Index(addresses.clusters["cluster_id"])

    residents = pd.DataFrame({"cluster_ids": people.clusters["cluster_id"], "names": ""})
    if names := [name for name in _name_columns(records) if name in people.values]:
        residents["names"] = join_filled([people.values[name] for name in names])
    listed = ("; " + residents).where(residents != "", "").groupby(lives_at.to_numpy()).sum()
    listed = listed.apply(lambda column: column.str.removeprefix("; ")).reindex(order, fill_value="")
    ours = listed.assign(conflicts="").reset_index(drop=True)
    ours.insert(0, "people", lives_at.value_counts().reindex(order, fill_value=0).to_numpy())
    ours.insert(0, "household_id", order)
    values = homes_now.values.drop(columns=[name for name in records.id_columns if name in homes_now.values])
    now = pd.Index(homes_now.clusters["cluster_id"])
    values = values.set_axis(now).reindex(order, fill_value="").reset_index(drop=True)
    values[address] = values[address].where(ours["people"] > 0, addresses.values[address], axis=0)
    conflicts = homes_now.conflicting_values.set_axis(now).reindex(order, fill_value="").array
    table = with_columns(ours, values).drop(columns="conflicts")
    return table.assign(conflicts=conflicts)


def _overridden(people: Merged, person: np.ndarray, rules: Sequence[MergeRule]) -> Records:
    """With the values that an analyst set for a person in all that person's records, and a sum in just one."""
    records = people.records
    if not people.overrides:
        return records
    values, original = records.values.copy(), records.original.copy()
    sums = {rule.column for rule in rules if rule.keep == "sum"}
    for override in people.overrides:
        row = records.ids.get_loc(override.record_id)
        for table in (table for table in (values, original) if override.column in table):
            table.loc[person == person[row], override.column] = "" if override.column in sums else override.value
            table.loc[row, override.column] = override.value
    return replace(records, values=values, original=original)


def _marked_dead(records: Records) -> Mask:
    """By a flag, a date of death or a status."""
    dead = np.zeros(len(records), bool)
    for name in records.values:
        title = " ".join(words(name))
        if (of_death := _DEATH.fullmatch(title)) or _STATUS.fullmatch(title):
            column = column_of(records, name)
            values = column.folded.categories
            says_so = values.str.fullmatch(_DEAD) | (bool(of_death) & values.isin(YES))
            dead |= says_so[column.folded.codes]
            if of_death:
                dates = column.guessed(Kind.DATE)
                dead |= dates.categories.str.match(r"\d{4}")[dates.codes]
    return dead


def _may_be_part(records: Records, name: str) -> bool:
    is_place = column_of(records, name).kind is Kind.ADDRESS and not titles.is_called(name, titles.BIRTH)
    return is_place or bool(_NUMBER.fullmatch(" ".join(words(name))) or _POSTCODE.search(" ".join(words(name))))


def _name_columns(records: Records) -> list[str]:
    columns = [column_of(records, name) for name in records.values if name not in records.id_columns]
    by_title = [name for name, whole in wholes_of(columns).items() if whole == "whole name"]
    return by_title or [column.name for column in columns if column.kind is Kind.NAME]


def _standard(records: Records, names: Sequence[str], kind: Kind) -> Coded:
    if not names:
        return Coded.of(pd.Series("", range(len(records)), dtype="str"))
    return column_of(records, *names).standard(kind)


def _is_whole(records: Records, names: Sequence[str]) -> Mask:
    """Whether the part that varies most, which is the street, is filled."""
    parts = [column_of(records, name).folded for name in names]
    return max(parts, key=lambda part: len(part.values)).codes != 0
