"""The pairs on which a transformer is fine-tuned: the labelled ones, and the run's surest matches."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.stages import Mask, Pairs
from erl_core.linkage.known import known_truth
from erl_core.linkage.tuning.gate import PAIR

SURE = 0.97
MATCHES = 2
HARD_NEGATIVES = 2
RANDOM_SHARE = 0.25
"""The share of records that also get a random non-match. On hard ones alone, a model forgets what is plainly unlike."""


def surest_matches(run: Run, without: pd.Index, most: int) -> Labels:
    """Links that the run is all but sure of, as labels. The least plain come first, since equal texts teach nothing.

    A runner-up counts as a non-match if the run is as sure of that.
    """
    cases = run.cases[(run.cases["b_id"] != "") & (run.cases["probability"] >= SURE)]
    cases = cases[~cases["a_id"].isin(without) & ~(run.one_file & cases["b_id"].isin(without))]
    cases = cases.sort_values("probability", kind="stable").head(most)
    others = run.candidates[run.candidates["a_id"].isin(cases["a_id"]) & (run.candidates["probability"] <= 1 - SURE)]
    pairs = pd.concat([cases[PAIR].assign(match=True), others[PAIR].assign(match=False)], ignore_index=True)
    return Labels(pairs.astype({"a_id": "str", "b_id": "str"}).assign(origin="import"), without[:0])


def tuning_pairs(inputs: Inputs, candidates: pd.DataFrame, labels: Labels, most: int, seed: int) -> tuple[Pairs, Mask]:
    """Pairs and whether each is a match: a record's partners, its most probable non-partners, and a random one.

    Beyond `most` pairs, records are left out at random.
    """
    rng = np.random.default_rng(seed)
    a_ids = labels.a_ids.sort_values()
    a_ids = a_ids[a_ids.isin(inputs.a.ids)]
    a_ids = a_ids[rng.permutation(len(a_ids))]
    ranked = candidates.loc[candidates["a_id"].isin(a_ids), PAIR].astype("str")
    rejected = pd.concat([ranked, labels.pairs[PAIR]])
    rejected = rejected[known_truth(rejected, labels, inputs.one_file) == 0]
    lucky = a_ids[:: round(1 / RANDOM_SHARE)]
    drawn = pd.DataFrame({"a_id": lucky, "b_id": inputs.b.ids[rng.integers(len(inputs.b), size=len(lucky))]})
    # A record that is neither a candidate nor a known partner is next to certain to be no partner.
    candidate = pd.MultiIndex.from_frame(drawn).isin(pd.MultiIndex.from_frame(ranked))
    drawn = drawn[~candidate & (known_truth(drawn, labels, inputs.one_file) != 1)]
    matches = labels.matches.sort_values(PAIR).sample(frac=1, random_state=rng)
    table = pd.concat(
        [
            matches.groupby("a_id").head(MATCHES).assign(match=True),
            rejected.drop_duplicates().groupby("a_id").head(HARD_NEGATIVES).assign(match=False),
            drawn.assign(match=False),
        ]
    ).drop_duplicates(PAIR)
    table = table.iloc[np.argsort(a_ids.get_indexer(table["a_id"]), kind="stable")]
    pairs = Pairs.of(table, inputs.a.ids, inputs.b.ids)
    usable = np.flatnonzero((pairs.a >= 0) & (pairs.b >= 0) & ~(inputs.one_file & (pairs.a == pairs.b)))[:most]
    return pairs[usable], table["match"].to_numpy(dtype=bool)[usable]
