"""Distinct values, with their counts, in ever wider groups: by punctuation, slips, abbreviations and the linker."""

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.files import Source
from erl_core.domain.stages import Pairs, Progress, Rows, silent, within
from erl_core.entities.components import components
from erl_core.intake.records import load_records
from erl_core.intake.values.addresses import standard_addresses
from erl_core.intake.values.organisations import standard_organisations
from erl_core.intake.values.words import respelt
from erl_core.linkage.spellings.abbreviations import abbreviations, mostly_stopped
from erl_core.linkage.spellings.joins import upheld
from erl_core.linkage.spellings.keys import in_words, run_together
from erl_core.linkage.spellings.slips import sources
from erl_core.workflows.linking import link_records

_CANDIDATES = 6
"""By now few spellings of each thing are left."""
_IN_ONE_FORM = {Kind.ORGANISATION: standard_organisations, Kind.ADDRESS: standard_addresses}


def group_values(values: pd.Series, rows: Rows, kind: Kind, progress: Progress = silent) -> pd.DataFrame:
    """For each value, the number of its group at each step, from the narrowest to the widest."""
    if not kind.has_words and kind is not Kind.CODE:  # In a number or an e-mail address, even a stop counts.
        return pd.DataFrame({"key": _dense(np.asarray(values.str.strip().str.casefold()))})
    progress("Finding slips", 0)
    words = in_words(values)
    table = pd.DataFrame({"words": words.array, "key": run_together(words).array, "rows": rows})
    steps = {"key": pd.factorize(table["key"], sort=True)[0]}
    if kind is Kind.CODE:
        return pd.DataFrame(steps)
    spellings = _leaders(table, steps["key"])
    meant, copies = sources(spellings, endings=kind is not Kind.NAME)
    steps["slips"] = _dense(meant[steps["key"]])

    progress("Finding abbreviations", 0.1)
    table["words"] = spellings["words"].array[steps["key"]]
    things, stopped = _leaders(table, steps["slips"]), mostly_stopped(values, rows)
    things["rows"] = np.maximum(1, np.rint(things["rows"] / copies))
    for _ in range(2):  # Once Univ is spelt out, it is no rival of University for what U stands for.
        learnt = abbreviations(things["words"].drop_duplicates(), stopped)
        full = respelt(pa.array(things["words"], pa.large_string()), learnt)
        things["words"] = pd.array(_IN_ONE_FORM.get(kind, lambda same: same)(full), dtype="str")
    alike = pd.factorize(run_together(things["words"]), sort=True)[0]
    steps["abbreviations"] = alike[steps["slips"]]

    linked = _linked(_leaders(things, alike), kind, within(progress, 0.2, 1))
    return pd.DataFrame(steps | {"linker": linked[steps["abbreviations"]]})


def _dense(groups: Rows) -> Rows:
    return pd.factorize(groups, sort=True)[0]


def _leaders(table: pd.DataFrame, groups: Rows) -> pd.DataFrame:
    """For each group, its most frequent words, with the rows of the whole group."""
    ranked = table.assign(group=groups, votes=table.groupby([groups, "words"])["rows"].transform("sum"))
    first = ranked.sort_values(["group", "votes", "words"], ascending=[True, False, True]).drop_duplicates("group")
    return first[list(table)].reset_index(drop=True).assign(rows=np.bincount(groups, table["rows"]).astype(np.int64))


def _linked(things: pd.DataFrame, kind: Kind, progress: Progress) -> Rows:
    if len(things) < 2:
        return np.arange(len(things))
    records = load_records(things[["words"]], Source(id=()), "The column")
    field = FieldPair(a=("words",), b=("words",), kind=Kind.TEXT if kind is Kind.CATEGORY else kind)
    run = link_records(records, None, Settings(fields=(field,), k=_CANDIDATES), progress=progress)
    a, b = (records.ids.get_indexer(run.candidates[end]) for end in ("a_id", "b_id"))
    cluster = pd.factorize(run.cases["cluster_id"])[0]
    pairs = Pairs(a, b)[(a < b) & (cluster[a] == cluster[b])]
    return components(len(things), pairs[upheld(things, pairs, kind)] if len(pairs) else pairs)
