"""What the Results screen shows: counts, pages of links with their records, and summaries of the scores."""

from dataclasses import dataclass, replace

import pandas as pd

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import Side, Version, fetch_records, get_version, records_at, search_records
from erl_core.workspace.results.store import results
from erl_core.workspace.results.store.final import Final, final_of
from erl_core.workspace.results.store.results import Counts, LinkFilter, Spread
from erl_core.workspace.review.services.cards import View, card_columns
from erl_core.workspace.review.services.queueing import awaiting_review
from erl_core.workspace.review.store.rows import Policy
from erl_core.workspace.review.store.synonyms import synonyms_of

EXAMPLES = 4


@dataclass(frozen=True)
class Overview:
    run: StoredRun
    a: Version
    b: Version
    counts: Counts


@dataclass(frozen=True, eq=False)
class Links:
    """Some of the cases that were asked for."""

    table: pd.DataFrame
    """Their final links, with other_id, the linked record or else the best candidate, and a `Cell` for each field.

    Where `as_clusters`, a record's cells compare it with the first of its cluster instead."""
    total: int
    as_clusters: bool = False


@allow(Role.ANALYST)
def final_result(actor: Actor, project_id: str) -> Final:
    """The run in force under the labels as they are now."""
    return final_of(actor.ws, run_in_force(actor.ws, project_id), awaiting_review(actor, project_id))


@allow(Role.ANALYST)
def overview(actor: Actor, project_id: str) -> Overview:
    final = final_result(actor, project_id)
    return Overview(final.run, final.a, final.b, results.count_links(actor.ws, final))


@allow(Role.ANALYST)
def find_links(actor: Actor, project_id: str, wanted: LinkFilter, page: int = 0) -> Links:
    final = final_result(actor, project_id)
    if wanted.text.strip():
        log_access(actor.ws, project_id, actor.name, "searched", "the result")
    as_clusters = final.run.task.clusters and wanted.show == "linked"
    return _links(actor, final, results.link_page(actor.ws, final, wanted, page), as_clusters)


@allow(Role.ANALYST)
def threshold_effect(actor: Actor, project_id: str, threshold: float) -> Links:
    """The cases that another threshold would link or unlink, nearest to it first."""
    final = final_result(actor, project_id)
    return _links(actor, final, results.crossing(actor.ws, final, threshold, results.PAGE_SIZE))


@allow(Role.ANALYST)
def score_spread(actor: Actor, project_id: str) -> Spread:
    final = final_of(actor.ws, run_in_force(actor.ws, project_id))
    spread = results.spread_of(final.run.cases, EXAMPLES)
    return replace(spread, examples={name: _with_records(actor, final, some) for name, some in spread.examples.items()})


@allow(Role.ANALYST)
def find_records(actor: Actor, project_id: str, side: Side, text: str) -> pd.DataFrame:
    """The first records of the run's file that hold every word of the text, by id. One with that very id leads."""
    run = run_in_force(actor.ws, project_id)
    version = get_version(actor.ws, project_id, run.a_version if side == "a" else run.b_version)
    if text.strip():
        log_access(actor.ws, project_id, actor.name, "searched", "records")
    found = pd.concat([fetch_records(actor.ws, version, [text.strip()]), search_records(actor.ws, version, text)])
    return found[~found.index.duplicated()]


def _links(actor: Actor, final: Final, table: pd.DataFrame, as_clusters: bool = False) -> Links:
    total = int(table["total"].iloc[0]) if len(table) else 0
    return Links(_with_records(actor, final, table, as_clusters), total, as_clusters)


def _with_records(actor: Actor, final: Final, table: pd.DataFrame, as_clusters: bool = False) -> pd.DataFrame:
    """The compared fields of each pair, lined up and marked as on the review card."""
    fields = final.run.settings.fields
    in_a, in_b = ([name for pair in fields for name in getattr(pair, side)] for side in "ab")
    columns = card_columns(fields, in_a, in_b, final.run.settings)
    view = View(final.a, final.b, columns, Policy(), synonyms_of(final.run))

    def texts(side: str, found: pd.DataFrame) -> dict[str, list[str]]:
        return dict(zip(found.index, view.texts(side, found.to_dict("records")), strict=True))

    a = texts("a", records_at(actor.ws, final.a, table["place"].tolist()))
    if as_clusters:
        b, others = a, table.groupby("cluster_id")["a_id"].transform("first")
    else:
        b, others = texts("b", fetch_records(actor.ws, final.b, table["other_id"])), table["other_id"]
    ids = list(zip(table["a_id"], others, strict=True))
    pairs = [(a[a_id], b.get(other, [""] * len(columns))) for a_id, other in ids]
    return table.assign(cells=pd.Series(view.compared(pairs, ids), table.index, dtype=object))
