"""The result that users export: a run's decisions with the labels laid on top. A label beats any model or rule."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.results import LINK_COLUMNS, DecidedBy, Run
from erl_core.domain.stages import Pairs
from erl_core.entities.cluster_ids import keep_ids, named
from erl_core.entities.clustering import Members
from erl_core.entities.components import components
from erl_core.linkage.deciding.resolving import as_ranked, cluster_ranked

PAIR = ["a_id", "b_id"]


def final_result(run: Run, labels: Labels) -> pd.DataFrame:
    """The links of a two-file run, or the clusters of a one-file run."""
    if run.one_file:
        return final_clusters(run.cases, run.candidates if len(labels) else pd.DataFrame(), labels, run.threshold)
    if not len(labels) and run.settings.resolve != "all-partners":
        return run.cases[LINK_COLUMNS].reset_index(drop=True)
    return final_links(run.cases, run.candidates, labels, run.settings.resolve, run.threshold)


def final_links(
    cases: pd.DataFrame, candidates: pd.DataFrame, labels: Labels, resolve: str, threshold: float, ranks: bool = False
) -> pd.DataFrame:
    """The links of these cases, in their order: LINK_COLUMNS, and a rank when all partners are wanted.

    A label decides a case when it names a partner, is complete, or rejects the candidate that the model put first. A
    rejected link gives way only to a candidate that reaches the threshold and that no clerk has seen. With
    `ranks`, every partner that a label names has a row, however the run was resolved.
    """
    links = cases[LINK_COLUMNS].reset_index(drop=True)
    if not len(labels) and resolve != "all-partners":
        return links
    labelled = cases[cases["a_id"].isin(labels.a_ids)]
    asked = candidates if resolve == "all-partners" else candidates[candidates["a_id"].isin(labelled["a_id"])]
    likely = (asked["rule"] == "always") | ((asked["probability"] >= threshold) & (asked["rule"] != "never"))
    likely_pairs = asked.loc[likely, [*PAIR, "probability"]].astype({"a_id": "str", "b_id": "str"})
    unseen = likely_pairs[~_among(likely_pairs, labels.pairs) & ~likely_pairs["a_id"].isin(labels.complete)]
    confirmed = (
        labels.matches.merge(asked[[*PAIR, "rank"]], on=PAIR, how="left")
        .sort_values("rank", kind="stable")[PAIR]
        .assign(probability=1.0, risk=0.0, decided_by=DecidedBy.CLERK.value)
    )
    replacements = unseen.assign(risk=1 - unseen["probability"], decided_by=DecidedBy.SCORER.value)
    if resolve == "one-to-one":
        # A B record that a clerk gave to one A record is no longer free for the model to give to another.
        taken = links["b_id"].isin(confirmed["b_id"]) & ~links["a_id"].isin(confirmed["a_id"])
        # Nobody has looked at the record that loses it, so that is still the model's case, and a doubtful one.
        links.loc[taken, ["b_id", "decided_by"]] = "", DecidedBy.SCORER.value
        links.loc[taken, "risk"] = links.loc[taken, "probability"].astype(links["risk"].dtype)
        free = ~replacements["b_id"].isin(confirmed["b_id"]) & ~replacements["b_id"].isin(cases["b_id"])
        replacements = replacements[free].drop_duplicates("b_id")

    put_first = labelled.assign(b_id=labelled["b_id"].where(labelled["b_id"] != "", labelled["best_b_id"]))
    overruled = labelled["a_id"].isin(labels.complete) | _among(put_first, labels.pairs)
    unlinked = labelled.loc[overruled, ["a_id"]].assign(
        b_id="", probability=0.0, risk=0.0, decided_by=DecidedBy.CLERK.value
    )
    replacements = replacements[replacements["a_id"].isin(unlinked["a_id"])]
    changes = pd.concat([confirmed, replacements, unlinked]).drop_duplicates("a_id")
    changes = changes[changes["a_id"].isin(labelled["a_id"])]
    rows = pd.Index(links["a_id"]).get_indexer(changes["a_id"])
    for column in changes.columns:
        links.loc[rows, column] = changes[column].astype(links[column].dtype).to_numpy()
    if resolve == "all-partners":
        return _with_further_partners(links, confirmed, unseen)
    return _with_further_partners(links, confirmed, unseen[:0]) if ranks else links


def final_clusters(cases: pd.DataFrame, candidates: pd.DataFrame, labels: Labels, threshold: float) -> pd.DataFrame:
    """One row for each record: id, cluster_id, probability, gap, risk, decided_by and weakest_join.

    A cluster keeps the id that it had: in the earlier result, given as the cases' `known_as`, or else in the run.
    """
    clusters = cases.reindex(columns=["a_id", "cluster_id", *LINK_COLUMNS[2:], "weakest_join"])
    clusters = clusters.rename(columns={"a_id": "id"}).reset_index(drop=True)
    if not len(labels):
        return clusters
    ids = pd.Index(clusters["id"])
    pairs = Pairs.of(labels.pairs, ids, ids)
    present, match = (pairs.a >= 0) & (pairs.b >= 0), labels.pairs["match"].to_numpy()
    same = pairs[present & match]
    ranked = as_ranked(candidates, ids, ids)
    # A complete record differs from every candidate that the "same" answers do not lead to.
    group = components(len(ids), same)
    closed = np.isin(group, group[ids.isin(labels.complete)])
    excluded = ranked.pairs[closed[ranked.pairs.a] & (group[ranked.pairs.a] != group[ranked.pairs.b])]
    different = Pairs.from_keys(np.concatenate([pairs[present & ~match].keys, excluded.keys]))
    joined = cluster_ranked(Members.of(cases), ranked, threshold, (same, different))
    found, clusters["weakest_join"] = pd.Series(named(ids, joined.first), ids), joined.weakest_join
    clusters["cluster_id"] = keep_ids(found, cases.get("known_as", cases["cluster_id"]).set_axis(ids)).array
    # A record that a person split off is the second of its pair, and has left all of its former cluster.
    before, parted = pd.factorize(cases["cluster_id"])[0], pairs[present & ~match]
    alone = ~pd.DataFrame({"before": before, "now": found.array}).duplicated(keep=False).to_numpy()
    split_off = alone & np.isin(np.arange(len(ids)), parted.b[before[parted.a] == before[parted.b]])
    decided = ids.isin(labels.a_ids) | ids.isin(labels.matches["b_id"]) | split_off
    clusters.loc[decided, "decided_by"] = DecidedBy.CLERK.value
    clusters.loc[decided, "risk"] = 0.0
    return clusters


def _with_further_partners(links: pd.DataFrame, confirmed: pd.DataFrame, unseen: pd.DataFrame) -> pd.DataFrame:
    further = pd.concat([confirmed, unseen.assign(risk=1 - unseen["probability"], decided_by=DecidedBy.SCORER.value)])
    further = further.merge(links.loc[links["b_id"] != "", ["a_id", "gap"]], on="a_id")
    rows = pd.concat([links, further], ignore_index=True).drop_duplicates(PAIR)
    rows = rows.iloc[np.argsort(pd.Index(links["a_id"]).get_indexer(rows["a_id"]), kind="stable")]
    return rows.assign(rank=rows.groupby("a_id").cumcount() + 1).reset_index(drop=True)


def _among(table: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(table[PAIR]).isin(pd.MultiIndex.from_frame(pairs[PAIR]))
