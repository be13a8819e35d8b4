"""What the Results screen shows: counts, pages of links with their records, and summaries of the scores."""

from dataclasses import dataclass

import pandas as pd

from erl_core.services.access import Actor, Role, allow
from erl_core.services.review.queueing import awaiting_review
from erl_core.store import results
from erl_core.store.final import Final, final_of
from erl_core.store.results import Counts, LinkFilter
from erl_core.store.runs import StoredRun, run_in_force
from erl_core.store.versions import Side, Version, fetch_records, get_version, records_at, search_records

EXAMPLES = 3
LONGEST = 300
"""The characters of a record that a table shows."""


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
    """Their final links, with other_id, the linked record or else the best candidate, and a_text and b_text."""
    total: int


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
    return _links(actor, final, results.link_page(actor.ws, final, wanted, page))


@allow(Role.ANALYST)
def threshold_effect(actor: Actor, project_id: str, threshold: float) -> Links:
    """The cases that another threshold would link or unlink, nearest to it first."""
    final = final_result(actor, project_id)
    return _links(actor, final, results.crossing(actor.ws, final, threshold, results.PAGE_SIZE))


@allow(Role.ANALYST)
def score_histograms(actor: Actor, project_id: str) -> pd.DataFrame:
    return results.histograms(actor.ws, run_in_force(actor.ws, project_id).cases)


@allow(Role.ANALYST)
def quartile_examples(actor: Actor, project_id: str) -> pd.DataFrame:
    final = final_result(actor, project_id)
    return _with_records(actor, final, results.quartile_examples(actor.ws, final.run.cases, EXAMPLES))


@allow(Role.ANALYST)
def find_records(actor: Actor, project_id: str, side: Side, text: str) -> pd.DataFrame:
    """The first records of the run's file that hold every word of the text, by id. One with that very id leads."""
    run = run_in_force(actor.ws, project_id)
    version = get_version(actor.ws, project_id, run.a_version if side == "a" else run.b_version)
    found = pd.concat([fetch_records(actor.ws, version, [text.strip()]), search_records(actor.ws, version, text)])
    return found[~found.index.duplicated()]


def _links(actor: Actor, final: Final, table: pd.DataFrame) -> Links:
    return Links(_with_records(actor, final, table), int(table["total"].iloc[0]) if len(table) else 0)


def _with_records(actor: Actor, final: Final, table: pd.DataFrame) -> pd.DataFrame:
    """Each record as one line of its compared values, in the same order for both files."""

    def lines(found: pd.DataFrame, side: str, ids: pd.Series) -> pd.Series:
        columns = list(dict.fromkeys(name for pair in final.run.settings.fields for name in getattr(pair, side)))
        records = found[columns]
        text = {
            key: " · ".join(value.strip() or "–" for value in values)[:LONGEST] for key, *values in records.itertuples()
        }
        return ids.map(text).astype("str").fillna("")

    a, b = records_at(actor.ws, final.a, table["place"].tolist()), fetch_records(actor.ws, final.b, table["other_id"])
    return table.assign(a_text=lines(a, "a", table["a_id"]), b_text=lines(b, "b", table["other_id"]))
