"""Counts, pages and summaries of a final result. DuckDB does the work, on tables of a few columns kept in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from erl_core.workspace.core.store.versions import Version, search_words
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import Final

PAGE_SIZE = 50
STEP, REACH = 0.25, 6
"""Scores are binned by their odds, in steps of so many powers of ten, up to 10 ** REACH to one either way."""
DOUBT = 0.05
"""A chance below this is taken for none, in telling sure non-matches and real ties."""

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
    places = ws.table(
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
    rows = ws.table("results.of_records", **final.parameters, a_ids=list(a_ids) or [""])
    if final.run.task.clusters and (clusters := [*rows["cluster_id"], *cluster_ids]):
        return ws.table("results.of_clusters", **final.parameters, cluster_ids=clusters)
    return rows


def holder_of(ws: Workspace, final: Final, b_id: str) -> str:
    """The id of an A record that is linked to this B record, or ""."""
    return ws.value("results.holder", **final.parameters, b_id=b_id) or ""


def crossing(ws: Workspace, final: Final, threshold: float, limit: int) -> pd.DataFrame:
    """The cases that would fall on the other side of another threshold; total counts them all."""
    between = {"old": final.run.threshold, "new": threshold}
    return _in_full(ws, final, ws.table("results.crossing", listing=_listing(ws, final), **between, limit=limit))


def final_cluster_ids(ws: Workspace, final: Final) -> pd.Series:
    """The cluster id of every record, in file order."""
    return ws.table("results.clusters", **final.parameters).astype("str").set_index("id")["cluster_id"]


def weakest_joins(ws: Workspace, final: Final) -> pd.Series:
    """By cluster id, for the clusters of several records. The runs of erlink 0.2.0 and before have none."""
    table = ws.table("results.weakest_joins", **final.parameters)
    return table.astype({"cluster_id": "str", "weakest_join": float}).set_index("cluster_id")["weakest_join"]


@lru_cache(maxsize=16)
def histograms(ws: Workspace, cases: Path) -> pd.DataFrame:
    """The cases of each measure ("probability", "gap"), bin and kind: "linked", "tie", "doubtful" or "sure".

    A bin starts at `low`, which is log10 of the odds. The two outer bins hold all that lies beyond them.
    """
    return ws.table("results.histogram", cases=cases, step=STEP, reach=REACH, doubt=DOUBT)


@lru_cache(maxsize=16)
def quartile_examples(ws: Workspace, cases: Path, each: int) -> pd.DataFrame:
    """Each row also has its quartile's cases, gap_from, gap_to, sure non-matches, ties and expected errors."""
    return ws.table("results.quartile_examples", cases=cases, each=each, doubt=DOUBT)


@lru_cache(maxsize=16)
def closest_ties(ws: Workspace, cases: Path, limit: int) -> pd.DataFrame:
    return ws.table("results.closest_ties", cases=cases, limit=limit, doubt=DOUBT)


def _in_full(ws: Workspace, final: Final, places: pd.DataFrame) -> pd.DataFrame:
    rows = ws.table("results.at_places", **final.parameters, places=places["place"].tolist() or [-1])
    return places.merge(rows, on=["place", "rank"])


def _holding(ws: Workspace, version: Version, words: list[str]) -> pd.DataFrame:
    return ws.table("results.holding", texts=_texts(ws, version.records), longest=words[0], words=words)


@lru_cache(maxsize=2)
def _listing(ws: Workspace, final: Final) -> pd.DataFrame:
    return ws.table("results.listing", **final.parameters)


@lru_cache(maxsize=2)
def _texts(ws: Workspace, records: Path) -> pd.DataFrame:
    return pd.read_parquet(records, columns=["row", "search"]).join(ws.table("results.keys", records=records))
