"""Counts, pages and summaries of a final result. DuckDB does the work, on tables of a few columns kept in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from erl_core.evaluation import gaps
from erl_core.workspace.core.store.frames import PAIR, SCORED_PAIR, columns, frame
from erl_core.workspace.core.store.versions import Version, search_words
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import Final

PAGE_SIZE = 50

_PLACE = columns(int32="place rank")
"""`place` is a record's row in A."""
_FINAL = _PLACE | SCORED_PAIR | columns(str="cluster_id best_b_id decided_by status", float="gap risk weakest_join")
_LISTED = _PLACE | columns(bool="linked waits by_clerk by_rule", float="probability gap risk", uint64="other cluster")
_ON_PAGE = _PLACE | columns(int="total")
_KEY = columns(uint64="key")

Show = Literal["linked", "unlinked", "waiting", "clerk", "rule", "all"]
Order = Literal["file", "risk", "gap"]


@dataclass(frozen=True)
class Counts:
    records: int
    linked: int
    """The A records that have a link; with one file, the records that share a cluster."""
    partners: int
    """The B records that have a link; with one file, the clusters of more than one record."""
    waiting: int
    by_clerk: int
    several: int = 0
    """The A records that have more than one partner."""


@dataclass(frozen=True)
class LinkFilter:
    text: str = ""
    """Words that must all stand in the A record, or all in the one beside it. In one file, a hit brings its cluster."""
    show: Show = "linked"
    order: Order = "file"
    probability: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Spread:
    """How sure a run is, before any answer. The tables are those of `evaluation.gaps`."""

    quarters: pd.DataFrame
    histograms: pd.DataFrame
    examples: dict[str, pd.DataFrame]


@lru_cache(maxsize=4)
def count_links(ws: Workspace, final: Final) -> Counts:
    return Counts(**ws.rows("results.counts", listing=_listing(ws, final), clusters=final.run.task.clusters)[0])


def linked_records(ws: Workspace, final: Final) -> int:
    """`Counts.linked` alone, which is much quicker."""
    return final.run.links if final.overlay.empty else ws.value("results.linked", **final.parameters)


@lru_cache(maxsize=4)
def link_page(ws: Workspace, final: Final, wanted: LinkFilter, page: int) -> pd.DataFrame:
    """One page, counted from 0. other_id is the linked record or else the best candidate; total counts all pages."""
    listing = _listing(ws, final)
    if words := search_words(wanted.text):
        in_a = _holding(ws, final.a, words)
        by_a = np.isin(listing["place"], in_a["row"], kind="table")
        if final.run.task.clusters:
            listing = listing[listing["cluster"].isin(listing["cluster"][by_a])]
        else:
            listing = listing[by_a | listing["other"].isin(_holding(ws, final.b, words)["key"]).to_numpy()]
    places = frame(
        ws,
        _ON_PAGE,
        "results.page_of_clusters" if final.run.task.clusters else "results.page_of_links",
        listing=listing,
        show=wanted.show,
        order=wanted.order,
        least=wanted.probability[0],
        most=wanted.probability[1],
        limit=PAGE_SIZE,
        offset=page * PAGE_SIZE,
    )
    return _in_full(ws, final, places)


def load_texts(ws: Workspace, final: Final) -> None:
    """Do now what would otherwise slow the first search."""
    for version in (final.a, final.b):
        _texts(ws, version.records)


def links_of(ws: Workspace, final: Final, a_ids: Iterable[str], cluster_ids: Sequence[str] = ()) -> pd.DataFrame:
    """The rows of these records and, with one file, of all that share their clusters or are in those named."""
    rows = _rows(ws, final, "of_records", a_ids=list(a_ids) or [""])
    if final.run.task.clusters and (clusters := [*rows["cluster_id"], *cluster_ids]):
        return _rows(ws, final, "of_clusters", cluster_ids=clusters)
    return rows


def final_pairs(ws: Workspace, final: Final) -> pd.DataFrame:
    """Every link. With one file, it runs from a record to the id of its cluster."""
    return frame(ws, PAIR | columns(int="place"), "results.pairs", **final.parameters)


def holder_of(ws: Workspace, final: Final, b_id: str) -> str:
    """The id of an A record that is linked to this B record, or ""."""
    return ws.value("results.holder", **final.parameters, b_id=b_id) or ""


def crossing(ws: Workspace, final: Final, threshold: float, limit: int) -> pd.DataFrame:
    """The cases that would fall on the other side of another threshold; total counts them all."""
    between = {"old": final.run.threshold, "new": threshold}
    places = frame(ws, _ON_PAGE, "results.crossing", listing=_listing(ws, final), **between, limit=limit)
    return _in_full(ws, final, places)


def final_cluster_ids(ws: Workspace, final: Final) -> pd.Series:
    """The cluster id of every record, in file order."""
    return frame(ws, columns(str="id cluster_id"), "results.clusters", **final.parameters).set_index("id")["cluster_id"]


def weakest_joins(ws: Workspace, final: Final) -> pd.Series:
    """By cluster id, for the clusters of several records. The runs of erlink 0.2.0 and before have none."""
    table = frame(ws, columns(str="cluster_id", float="weakest_join"), "results.weakest_joins", **final.parameters)
    return table.set_index("cluster_id")["weakest_join"]


@lru_cache(maxsize=4)
def spread_of(cases: Path, each: int) -> Spread:
    table = pd.read_parquet(cases, columns=["a_id", "b_id", "best_b_id", "probability", "gap", "risk"])
    shown = {name: _with_other(table.iloc[at].assign(place=at)) for name, at in gaps.examples(table, each).items()}
    return Spread(gaps.quarters(table), gaps.histograms(table), shown)


def _in_full(ws: Workspace, final: Final, places: pd.DataFrame) -> pd.DataFrame:
    rows = places.merge(_rows(ws, final, "at_places", places=places["place"].tolist() or [-1]), on=["place", "rank"])
    return _with_other(rows)


def _rows(ws: Workspace, final: Final, query: str, **wanted: object) -> pd.DataFrame:
    return frame(ws, _FINAL, f"results.{query}", **final.parameters, **wanted)


def _with_other(cases: pd.DataFrame) -> pd.DataFrame:
    return cases.assign(other_id=cases["b_id"].where(cases["b_id"] != "", cases["best_b_id"]))


def _holding(ws: Workspace, version: Version, words: list[str]) -> pd.DataFrame:
    return frame(
        ws,
        _KEY | columns(int="row"),
        "results.holding",
        texts=_texts(ws, version.records),
        longest=words[0],
        words=words,
    )


@lru_cache(maxsize=2)
def _listing(ws: Workspace, final: Final) -> pd.DataFrame:
    return frame(ws, _LISTED, "results.listing", **final.parameters)


@lru_cache(maxsize=2)
def _texts(ws: Workspace, records: Path) -> pd.DataFrame:
    return pd.read_parquet(records, columns=["row", "search"]).join(frame(ws, _KEY, "results.keys", records=records))
