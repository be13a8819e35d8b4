"""From scored candidates to one decision for each case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.results import DecidedBy, Run
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.cluster_ids import named
from erl_core.entities.clustering import Clusters, Known, Members, cluster
from erl_core.intake.pairing.assignment import assigned
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.deciding.few_links import few_links, without_few_links


@dataclass(frozen=True, eq=False)
class Ranked:
    """Candidate pairs in the order of A and then of rank."""

    pairs: Pairs
    probability: Floats
    rule: pd.Categorical
    sampled: Mask
    """The pair is in no block, and was drawn for clustering."""

    @property
    def ruled(self) -> Floats:
        """The probability once the rules have spoken: an "always" beats any score, and a "never" fails any cut."""
        result = self.probability + (self.rule == "always")
        result[self.rule == "never"] = -1
        return result


def resolve(
    a_ids: pd.Index, b_ids: pd.Index, ranked: Ranked, any_partner: Floats | None, threshold: float, how: str | Members
) -> pd.DataFrame:
    """The cases of a run. `how` is a resolving setting or, for one file, the records to cluster."""
    pairs, probability, ruled = ranked.pairs, ranked.probability, ranked.ruled
    linkable = ruled >= threshold
    of_clusters = {}
    if isinstance(how, Members):
        clusters = cluster_ranked(how, ranked, threshold)
        linkable = clusters.first[pairs.a] == clusters.first[pairs.b]
        of_clusters = how.columns | {"cluster_id": named(a_ids, clusters.first), "weakest_join": clusters.weakest_join}
    elif how == "one-to-one":
        linkable = _assign(pairs, ruled - threshold, linkable)

    def first(where: Mask) -> Rows:
        return _first_of_each(len(a_ids), pairs.a, where)

    def at(values: Floats | Rows | Mask, position: Rows, otherwise: float) -> Floats:
        found = values[position] if len(values) else otherwise
        return np.where(position >= 0, found, np.array(otherwise))

    def b_id(position: Rows) -> pd.Index:
        return b_ids.append(pd.Index([""], dtype="str")).take(at(pairs.b, position, -1))

    allowed = ranked.rule != "never"
    place = place_in_group(pairs.a)
    best, forced = first(allowed), first(linkable & (ranked.rule == "always"))
    chosen = np.where(forced >= 0, forced, first(linkable))
    top = at(probability, best, 0.0)
    if any_partner is None:
        any_partner = top
    shown = np.where(chosen >= 0, at(probability, chosen, 0.0), top)
    scorers_choice = first((place == 0) & (probability >= threshold))
    vetoed = at(~allowed, scorers_choice, False).astype(bool)
    risk = np.where(chosen >= 0, 1 - shown, np.where(vetoed, top, np.maximum(any_partner, top)))
    gap = at(probability, first(place == 0), 0.0) - at(probability, first(place == 1), 0.0)
    cases = pd.DataFrame(
        {
            "a_id": a_ids,
            "b_id": b_id(chosen),
            "probability": shown,
            "gap": gap.clip(0),  # Of two that tie, the second may be ahead by a rounding error.
            "risk": np.where(forced >= 0, 0.0, risk).clip(0, 1),
            "decided_by": pd.Index([DecidedBy.SCORER.value, DecidedBy.RULE.value]).take((forced >= 0) | vetoed),
            "best_b_id": b_id(best),
            "review": at(ranked.rule == "review", np.where(chosen >= 0, chosen, best), False).astype(bool),
        }
    )
    return cases.assign(**of_clusters)


def rethreshold(run: Run, threshold: float) -> Run:
    """The same scores, cut elsewhere. Cases that were sent to review stay there."""
    old = run.cases
    a_ids = pd.Index(old["a_id"])
    b_ids = a_ids if run.one_file else pd.Index(run.candidates["b_id"].unique(), dtype="str")
    any_partner = np.where(old["b_id"] == "", old["risk"], old["probability"])
    how = Members.of(old) if run.one_file else run.settings.resolve
    ranked = as_ranked(run.candidates, a_ids, b_ids)
    cases = resolve(a_ids, b_ids, ranked, any_partner, threshold, how)
    cases["review"] |= old["review"].to_numpy()
    encoded = (old["decided_by"] == DecidedBy.CROSS_ENCODER).to_numpy() & (cases["decided_by"] == DecidedBy.SCORER)
    cases.loc[encoded, "decided_by"] = DecidedBy.CROSS_ENCODER.value
    model = replace(run.model, settings=run.settings.but(threshold=threshold))
    return replace(run, model=model, cases=cases, threshold=threshold, notes=without_few_links(run.notes))


def at_threshold(run: Run, threshold: float, names: Sequence[str], sizes: Sequence[int]) -> Run:
    """`rethreshold`, with a note if next to nothing is then linked. `names` and `sizes` are those of the files."""
    run = rethreshold(run, threshold)
    notes = () if run.settings.sources else few_links(int((run.cases["b_id"] != "").sum()), names, sizes)
    return replace(run, notes=(*notes, *run.notes))


def as_ranked(candidates: pd.DataFrame, a_ids: pd.Index, b_ids: pd.Index) -> Ranked:
    """A run's candidates by row, without those whose records are not among the ids."""
    a, b = _rows_of(candidates["a_id"], a_ids), _rows_of(candidates["b_id"], b_ids)
    order = np.lexsort((candidates["rank"], a))
    order = order[(a[order] >= 0) & (b[order] >= 0)]
    probability = candidates["probability"].to_numpy(dtype=float)[order]
    sampled = candidates["block_rank"].to_numpy()[order] == 0
    return Ranked(Pairs(a, b)[order], probability, pd.Categorical(candidates["rule"])[order], sampled)


def cluster_ranked(members: Members, ranked: Ranked, threshold: float, labelled: Known | None = None) -> Clusters:
    """Clusters that obey the rules, and the pairs labelled "same" and "different", which beat the rules."""
    once = ranked.pairs.a < ranked.pairs.b
    evidence, rule = Evidence(ranked.pairs, ranked.probability, ranked.sampled)[once], ranked.rule[once]
    ruled = evidence.pairs[rule == "always"], evidence.pairs[rule == "never"]
    return cluster(members, evidence, threshold, [labelled, ruled] if labelled else [ruled])


def _rows_of(wanted: pd.Series, ids: pd.Index) -> Rows:
    """As `ids.get_indexer`, which would first make a Python string of each."""
    text = pa.large_string()
    return np.asarray(pc.index_in(pa.array(wanted, text), pa.array(ids, text)).fill_null(-1))


def _first_of_each(size: int, rows: Rows, where: Mask) -> Rows:
    """For each record, the position of its first pair that meets the condition, or -1."""
    positions = np.flatnonzero(where)
    positions = positions[np.diff(rows[positions], prepend=-1) != 0]
    result = np.full(size, -1)
    result[rows[positions]] = positions
    return result


def _assign(pairs: Pairs, gain: Floats, linkable: Mask) -> Mask:
    """The pairs, no two sharing a record, with the greatest total gain."""
    a, b = pairs.a, pairs.b
    contested = linkable & ((np.bincount(a, linkable)[a] > 1) | (np.bincount(b, linkable)[b] > 1))
    result = linkable & ~contested
    result[contested] = assigned(Pairs(pd.factorize(a[contested])[0], pd.factorize(b[contested])[0]), gain[contested])
    return result
