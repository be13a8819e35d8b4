"""A set's run, and all that a clerk could be shown of it."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import priors, sets
from benchmarks.outcome import OUT
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.tasks import LINK
from erl_core.evaluation.audit.findings import links_of
from erl_core.evaluation.breakdowns import groups_of
from erl_core.evaluation.evidence import from_truth
from erl_core.evaluation.rates import among, among_pairs, gap_quartile
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.workflows.auditing import audit_cards
from erl_core.workflows.linking import link_records
from erl_core.workspace.core.store.projects import add_project
from erl_core.workspace.core.store.versions import add_version, search_words
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.searching import best_matches

PEOPLE = "people-20000-households-0.2"
COLUMNS = 2
"""Groups come from so many columns of A: those whose largest group is smallest."""
SEARCHED = 100
"""Cards and searches are slow, so the card clerk is tried on at most so many of the wrongly decided records."""


@dataclass(frozen=True, eq=False)
class Linked:
    cases: pd.DataFrame
    groups: pd.DataFrame
    """Each record's gap quartile, and its group by some columns."""
    true: pd.DataFrame
    cards: pd.DataFrame
    within_reach: pd.DataFrame
    """The true pairs that a clerk finds on the card or by searching."""


def linked_set(name: str, reuse: bool) -> Linked:
    folder, parts = OUT / "audit" / name, list(Linked.__annotations__)
    if reuse and (folder / f"{parts[-1]}.parquet").exists():
        return Linked(*(pd.read_parquet(folder / f"{part}.parquet") for part in parts))
    print(f"Linking {name} and making its cards", file=sys.stderr)
    linked = _link(sets.load(sets.people(20_000, households=True, overlap=0.2) if name == PEOPLE else name))
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        getattr(linked, part).to_parquet(folder / f"{part}.parquet", index=False)
    return linked


def _link(data: sets.BenchmarkSet) -> Linked:
    a = load_records(data.a, name="a")
    b = a if data.b is None else load_records(data.b, name="b")
    with priors.without(data.name):
        run = link_records(a, None if b is a else b, Settings())
    exact, ids, random = from_truth(run.cases, data.truth), run.cases["a_id"], np.random.default_rng(42)
    true, missed = exact.partners, exact.errors["missed"].set_axis(ids)
    links, best = links_of(run.cases, np.arange(len(ids))), run.cases[["a_id"]].assign(b_id=run.cases["best_b_id"])
    # A card changes a finding only where a match was missed. Elsewhere the links and the best candidate stand in.
    tried = np.sort(np.lexsort((random.random(len(ids)), missed == 0))[:SEARCHED])
    shown = audit_cards(make_inputs(a, b, run.settings), run, tried)
    cards = pd.concat([shown, links, best]).query("b_id != ''").drop_duplicates()

    unlinked = true[among(true["a_id"], missed.index[missed > 0]) & ~among_pairs(true, links)]
    unseen = unlinked[among(unlinked["a_id"], ids.iloc[tried]) & ~among_pairs(unlinked, cards)]
    if not run.one_file:
        unseen = unseen[~among(unseen["a_id"], cards["a_id"][among_pairs(cards, true)])]
    lost = unseen[~among_pairs(unseen, _search(a, b, run.settings, unseen))]
    # The missed matches of the other records are out of reach as often as those that were tried.
    others = unlinked[~among(unlinked["a_id"], ids.iloc[tried])]
    lost = pd.concat([lost, others[random.random(len(others)) * (len(unlinked) - len(others)) < len(lost)]])
    return Linked(run.cases, _groups(a, run.cases), true, cards, true[~among_pairs(true, lost)])


def _groups(a: Records, cases: pd.DataFrame) -> pd.DataFrame:
    columns = [groups_of(values) for _, values in a.values.items()]
    columns.sort(key=lambda groups: groups.value_counts().max())
    quartiles = pd.Categorical.from_codes(gap_quartile(cases["gap"]) - 1, range(1, 5))
    return pd.DataFrame({str(number): groups.codes for number, groups in enumerate([quartiles, *columns[:COLUMNS]])})


def _search(a: Records, b: Records, settings: Settings, wanted: pd.DataFrame) -> pd.DataFrame:
    """What the Review screen's search shows for the two longest words of each field, until the wanted pairs are in."""
    hits = []
    columns = list(dict.fromkeys(column for field in settings.fields for column in field.b))
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as ws:
        project = add_project(ws, "Search", "clerk", LINK)
        version = add_version(ws, project.id, "b", Path("b.csv"), b, Source(), "clerk")
        for a_id, partners in wanted.groupby("a_id")["b_id"]:
            record, left = a.values.iloc[a.ids.get_loc(a_id)], set(partners)
            values = [" ".join(record[list(field.a)]) for field in settings.fields]
            for value in values:
                if left and (words := search_words(value)[:2]):
                    found = best_matches(ws, version, columns, [" ".join(words)], values, a_id if a is b else None)
                    hits += [(a_id, b_id) for b_id in found]
                    left -= set(found)
    return pd.DataFrame(hits, columns=["a_id", "b_id"], dtype="str")
