"""Counts, pages and summaries of a final result. DuckDB does the work, so none of them loads a whole run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import pandas as pd

from erl_core.store.final import Final, id_table
from erl_core.store.versions import search_words
from erl_core.store.workspace import Workspace

PAGE_SIZE = 50
BINS = 20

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


@dataclass(frozen=True)
class LinkFilter:
    text: str = ""
    """Words that must all stand in the A record, or all in the record beside it."""
    show: Show = "linked"
    order: Order = "file"
    probability: tuple[float, float] = (0.0, 1.0)


def count_links(ws: Workspace, final: Final) -> Counts:
    return Counts(**ws.rows("results.counts", **final.parameters)[0])


def link_page(ws: Workspace, final: Final, wanted: LinkFilter, page: int) -> pd.DataFrame:
    """One page, counted from 0. other_id is the linked record or else the best candidate; total counts all pages."""
    words = search_words(wanted.text) or [""]
    return ws.table(
        "results.page",
        **final.parameters,
        a=final.a.records,
        b=final.b.records,
        one_file=final.run.one_file,
        longest=words[0],
        words=words,
        show=wanted.show,
        order=wanted.order,
        least=wanted.probability[0],
        most=wanted.probability[1],
        limit=PAGE_SIZE,
        offset=page * PAGE_SIZE,
    )


def links_of(ws: Workspace, final: Final, a_ids: Iterable[str]) -> pd.DataFrame:
    """The rows of these records and, with one file, of all that share their clusters."""
    return ws.table("results.of_records", **final.parameters, a_ids=id_table(a_ids))


def holder_of(ws: Workspace, final: Final, b_id: str) -> str:
    """The id of an A record that is linked to this B record, or ""."""
    return ws.value("results.holder", **final.parameters, b_id=b_id) or ""


def crossing(ws: Workspace, final: Final, threshold: float, limit: int) -> pd.DataFrame:
    """The cases that would fall on the other side of another threshold; total counts them all."""
    return ws.table("results.crossing", **final.parameters, old=final.run.threshold, new=threshold, limit=limit)


def final_cluster_ids(ws: Workspace, final: Final) -> pd.Series:
    """The cluster id of every record, in file order."""
    return ws.table("results.clusters", **final.parameters).astype("str").set_index("id")["cluster_id"]


@lru_cache(maxsize=16)
def histograms(ws: Workspace, cases: Path) -> pd.DataFrame:
    """For each measure ("probability", "gap") and bin, the linked and unlinked cases. The bins are `low` to `high`."""
    table = ws.table("results.histogram", cases=cases, bins=BINS)
    return table.assign(low=table["bin"] / BINS, high=(table["bin"] + 1) / BINS)


@lru_cache(maxsize=16)
def quartile_examples(ws: Workspace, cases: Path, each: int) -> pd.DataFrame:
    return ws.table("results.quartile_examples", cases=cases, each=each)
