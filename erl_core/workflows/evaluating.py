"""Score a file of links or clusters against the truth."""

import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.results import DecidedBy
from erl_core.evaluation.clusters import ClusterRates, cluster_rates
from erl_core.evaluation.partial_truth import looks_partial, named_by, rows_of_truth
from erl_core.evaluation.rates import LinkRates, among, link_rates
from erl_core.intake.entity_files import entities_in, leading, lists_entities, pairs_in, with_keys
from erl_core.intake.formats.layout import Table
from erl_core.intake.formats.reading import Data, read_table
from erl_core.intake.formats.writing import unguard
from erl_core.intake.labels import read_labels

Warn = Callable[[str], object]
_LINKS, _ENTITIES, _CLUSTERS = ("a_id", "b_id"), ("source", "id", "entity_id"), ("id", "cluster_id")


@dataclass(frozen=True)
class LinkEvaluation(LinkRates):
    """The rates of the records that no label decided. A label is no measure of the linker."""

    labelled: int
    """The records that a label decided."""
    labelled_rates: LinkRates | None
    """Their own rates, which measure the labels."""
    overall: LinkRates
    """The rates of all records."""


def evaluate(
    result: Data, truth: Data, b: Data | None = None, warn: Warn = warnings.warn
) -> LinkEvaluation | ClusterRates:
    """Links (a_id, b_id) get FLR, MMR and the pair-level rates; clusters (id, cluster_id) get precision and recall.

    An A record that the truth does not list has no partner. `b` is file B, whose size the FPR needs.
    `warn` is told if the truth seems to cover only some of the records.
    """
    table = read_table(result)
    kind = leading(table, _LINKS, _ENTITIES, _CLUSTERS)
    if kind == _LINKS:
        return _evaluate_links(table, truth, b, warn)
    if kind == _ENTITIES:
        return _evaluate_entities(table, truth, warn)
    if kind == _CLUSTERS:
        return _evaluate_clusters(table, truth, warn)
    raise InputError(
        f"{table.name} has neither the columns a_id and b_id nor id and cluster_id. "
        "Give a file that erlink link, dedupe or unify wrote."
    )


def _evaluate_links(table: Table, truth: Data, b: Data | None, warn: Warn) -> LinkEvaluation:
    links = _ids(table, "a_id", "b_id")
    if "rank" in table.cells:
        links["rank"] = pd.to_numeric(table.cells["rank"], errors="coerce")
    known, rows = _truth(truth, table, links["a_id"])
    scores = pd.to_numeric(table.cells.get("probability", pd.Series(1, links.index)), errors="coerce").fillna(0)
    cases = links.assign(probability=scores).drop_duplicates("a_id").reset_index(drop=True)
    if partial := looks_partial(cases, known, named_by(rows, one_file=False)):
        warn(str(partial))
    b_size = None if b is None else len(read_table(b).cells)
    if b_size is not None and b_size < pd.concat([links["b_id"], known.matches["b_id"]]).replace("", None).nunique():
        raise InputError(f"File B has {b_size:,} records, fewer than {table.name} and the truth name. Check --b.")
    by_label = table.cells.get("decided_by", pd.Series("", links.index)) == DecidedBy.CLERK
    labelled = among(known.complete, links.loc[by_label, "a_id"])

    def rates(ids: pd.Index) -> LinkRates:
        return link_rates(links, Labels(known.pairs, ids), b_size)

    unaided = rates(known.complete[~labelled])
    return LinkEvaluation(
        **asdict(unaided),
        labelled=int(labelled.sum()),
        labelled_rates=rates(known.complete[labelled]) if labelled.any() else None,
        overall=rates(known.complete) if labelled.any() else unaided,
    )


def _evaluate_clusters(table: Table, truth: Data, warn: Warn) -> ClusterRates:
    clusters = _ids(table, "id", "cluster_id")
    if (repeated := clusters["id"].duplicated().to_numpy()).any():
        raise InputError(f"{table.name}, row {table.rows[repeated.argmax()]}: this id is listed twice. Keep one row.")
    known, rows = _truth(truth, table, clusters["id"])
    everyone = known.complete.append(pd.Index(known.matches["b_id"])).unique()
    cases = clusters[clusters["cluster_id"] != ""].rename(columns={"id": "a_id"}).reset_index(drop=True)
    if partial := looks_partial(cases, Labels(known.pairs, everyone), named_by(rows, one_file=True)):
        warn(str(partial))
    return cluster_rates(clusters, Labels(known.pairs, everyone))


def _evaluate_entities(table: Table, truth: Data, warn: Warn) -> ClusterRates:
    """A truth that lists entities covers just the records that it lists."""
    entities, listing = entities_in(table), read_table(truth)
    clusters = pd.DataFrame({"id": entities.index, "cluster_id": entities.array})
    if not lists_entities(listing):
        return _evaluate_clusters(replace(table, cells=clusters), with_keys(truth)[1], warn)
    true = entities_in(listing)
    if (unlisted := int((true.index.get_indexer(entities.index) < 0).sum())) == len(entities):
        raise InputError(f"No record of {table.name} is in {listing.name}. Check the sources' names and the ids.")
    if unlisted:
        warn(f"{listing.name} does not list {unlisted:,} of the records. The rates are those of the others.")
    pairs = pairs_in(true).query("b_id != ''").assign(match=True, origin="import")
    return cluster_rates(clusters[among(clusters["id"], true.index)], Labels(pairs, true.index))


def _ids(table: Table, record: str, partner: str) -> pd.DataFrame:
    ids = pd.DataFrame({column: unguard(table.cells[column]).str.strip() for column in (record, partner)})
    if (blank := (ids[record] == "").to_numpy()).any():
        raise InputError(f"{table.name}, row {table.rows[blank.argmax()]}: {record} is blank. Fill it in.")
    return ids


def _truth(truth: Data, result: Table, ids: pd.Series) -> tuple[Labels, pd.DataFrame]:
    """The truth for the result's records and for any other that it names, since a result may list only its links.

    With it come its rows, including those that name a record without a partner.
    """
    listed = pd.Index(ids).unique()
    named = pd.Index(read_table(truth).cells.iloc[:, 0]).map(str.strip)
    everyone = listed.append(pd.Index(unguard(named.to_series()))).unique()
    known = read_labels(truth, everyone, None) if len(named) else read_labels(truth, everyone, None, truth=True)
    if len(listed) and len(known.pairs) and not among(known.pairs["a_id"], listed).any():
        raise InputError(
            f"No id in the truth's first column is in {result.name}. Check that the truth lists the ids of file A "
            "first, and that the links were made with the same id column."
        )
    return Labels(known.pairs, everyone), rows_of_truth(known)
