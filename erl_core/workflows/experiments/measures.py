"""What a trial records of a run. None of it holds a record's values or id."""

from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Comparer, Method, Pairs, Progress
from erl_core.evaluation import rates
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.pipeline import find_candidates
from erl_core.linkage.scoring.published.mec import log_density
from erl_core.linkage.subsets import subset

DENSITY_GRID = np.linspace(-0.3, 1.1, 71)
SHARES = np.arange(21) / 20
DEPTHS = (50, 1_000, 10_000)
MOST_PAIRS = 4_000_000


def error_rates(run: Run, test: Labels, b_size: int) -> pd.DataFrame:
    """One row: the rates on the test records, the floor MMR of their blocks, and MEC's own estimates."""
    row = asdict(rates.link_rates(run.cases if run.one_file else final_result(run, Labels.of()), test, b_size))
    if run.one_file:
        row |= _pair_rates_of_clusters(run.cases, test)
    own = run.figures.get("mec", {})
    floor = rates.floor_mmr(run.candidates, test)["floor_mmr"].iloc[-1]
    return pd.DataFrame([row | {"floor_mmr": floor, "mec_flr": own.get("flr"), "mec_mmr": own.get("mmr")}])


def densities(inputs: Inputs, comparer: Comparer, run: Run, test: Labels) -> pd.DataFrame:
    """Each field's outcomes among the test records' true pairs, and among their other candidates."""
    others = run.candidates[rates.among(run.candidates["a_id"], test.complete) & ~rates.is_true(run.candidates, test)]
    curves = [
        pd.DataFrame(
            {"field": field, "pairs": name, "outcome": DENSITY_GRID}
            | {"density": np.exp(log_density(values.to_numpy(), DENSITY_GRID))}
        )
        for name, pairs in (("matches", test.matches), ("non-matches", others))
        if len(pairs)
        for field, values in comparer.compare(inputs, Pairs.of(pairs, inputs.a.ids, inputs.b.ids)).items()
    ]
    return pd.concat(curves) if curves else pd.DataFrame()


def quartiles(run: Run, test: Labels, decisions: dict[str, Run]) -> pd.DataFrame:
    """The rates of each run's decisions, in the quarters of the test cases by the first argument's gap."""
    tested = rates.among(run.cases["a_id"], test.complete)
    gap = run.cases["gap"][tested]
    tables = [
        rates.quartiles(decided.cases[tested].assign(gap=gap), test).assign(decided_by=name)
        for name, decided in decisions.items()
    ]
    return pd.concat(tables)


def routing(run: Run, training: Labels, test: Labels, readings: dict[str, Run]) -> pd.DataFrame:
    """Pooled rates when the hard test cases take a reading's decision. The cut-offs come from the training cases."""
    trained, tested = (rates.among(run.cases["a_id"], part.complete) for part in (training, test))
    own = rates.grade(run.cases[tested], test)
    all_pairs = rates.among(_blocked(run), test.complete).sum()
    rows = []
    for order, (name, reading) in product(("gap", "risk"), readings.items()):
        ease = run.cases["gap"].to_numpy() if order == "gap" else -run.cases["risk"].to_numpy()
        other = rates.grade(reading.cases[tested], test)
        read = _blocked(reading).value_counts().reindex(own["a_id"], fill_value=0).to_numpy()
        for share, cut in zip(SHARES, [-np.inf, *np.quantile(ease[trained], SHARES[1:-1]), np.inf], strict=True):
            sent = ease[tested] < cut
            counts = {c: np.where(sent, other[c], own[c]).sum() for c in ("linked", "correct", "matchable")}
            sizes = {"cases_sent": sent.mean(), "pairs_sent": rates.share(read[sent].sum(), all_pairs)}
            rows.append({"order": order, "candidates": name, "training_share": share} | sizes | counts)
    return rates.with_rates(pd.DataFrame(rows).rename(columns={"linked": "links"}))


def floors(inputs: Inputs, settings: Settings, method: Method, sample: Labels, progress: Progress) -> pd.DataFrame:
    """Floor MMR at each k where it falls. Only the records that are still lost are blocked more deeply."""
    true = Pairs.of(sample.matches, inputs.a.ids, inputs.b.ids)
    lost, first_found = np.unique(true.a), [np.empty(0, dtype=int)]
    matchable, everyone = len(lost), np.arange(len(inputs.b))
    for step, depth in enumerate(DEPTHS):
        progress("Blocking more deeply", step / len(DEPTHS))
        for rows in np.array_split(lost, 1 + len(lost) * min(depth, len(inputs.b)) // MOST_PAIRS):
            blocks = find_candidates(subset(inputs, rows, everyone), settings.but(k=depth), method)
            blocks = Pairs(rows[blocks.a], blocks.b)
            blocks = blocks[~(inputs.one_file & (blocks.a == blocks.b))]
            hits = np.isin(blocks.keys, true.keys)
            found, first = np.unique(blocks.a[hits], return_index=True)
            first_found.append(place_in_group(blocks.a)[hits][first] + 1)
            lost = np.setdiff1d(lost, found)
        if not len(lost) or depth > len(inputs.b):
            break
    ranks = pd.Series(np.concatenate(first_found)).value_counts()
    table = rates.floor_table(ranks, matchable, min(depth, len(inputs.b)) if len(lost) else int(ranks.index.max()))
    return table[(table["floor_mmr"].diff() != 0) | (table["k"] == len(table))]


def _pair_rates_of_clusters(cases: pd.DataFrame, test: Labels) -> dict[str, float]:
    """Each test record is paired with every other member of its cluster."""
    cluster = cases.set_index("a_id")["cluster_id"]
    made = int((cluster.map(cluster.value_counts())[test.complete] - 1).sum())
    true = len(test.matches)
    correct = int((cluster[test.matches["a_id"]].to_numpy() == cluster[test.matches["b_id"]].to_numpy()).sum())
    return {
        "fnr": rates.share(true - correct, true),
        "fdr": rates.share(made - correct, made),
        "fpr": rates.share(made - correct, len(test.complete) * (len(cases) - 1) - true),
    }


def _blocked(run: Run) -> pd.Series:
    """The A id of each pair in a block. Those that clustering sampled are no work that routing hands on."""
    return run.candidates.loc[run.candidates["block_rank"] > 0, "a_id"]
