"""Fitting on the driver from a sample, and scoring in the tasks."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from pyspark import RDD

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Floats, Mask, Pairs, Scores, State
from erl_core.engines.spark.candidates import outcomes_of
from erl_core.engines.spark.parts import dealt, each, gathered, joined, lowest, numbered, part_of, stored
from erl_core.engines.spark.plan import Plan
from erl_core.entities.clustering import KEY
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.known import judged_truth
from erl_core.linkage.scoring.auto import fitting, network, scorer
from erl_core.linkage.scoring.auto.checks import CHECKED_CASES
from erl_core.linkage.scoring.auto.method import field_comparer
from erl_core.linkage.scoring.auto.model import Contested, Fit, Judged, is_live
from erl_core.linkage.scoring.auto.rivals import Sweep
from erl_core.linkage.scoring.auto.supervised import correction
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.terms.copies import copies_of

MOST_LABELLED = 50_000


@dataclass(frozen=True, eq=False)
class Sampled:
    """The first distinct records of each file."""

    inputs: Inputs
    hashes: tuple[np.ndarray, np.ndarray]
    records: tuple[int, int]
    """The distinct records of the whole files."""

    @classmethod
    def of(cls, plan: Plan, a: RDD, b: RDD) -> "Sampled":
        def distinct(table: pd.DataFrame) -> pd.DataFrame:
            return plan.narrow(table).drop_duplicates("hash")

        files = [a] if plan.one_file else [a, b]
        sizes = [parts.map(lambda table: table["hash"].nunique()).sum() for parts in files]
        tables = [gathered(parts.map(distinct), lowest("hash", fitting.sample_size(max(sizes)))) for parts in files]
        hashes = np.unique(tables[0]["hash"]), np.unique(tables[-1]["hash"])
        return cls(copies_of(plan.inputs(tables[0], tables[-1])).distinct, hashes, (sizes[0], sizes[-1]))


def fit(plan: Plan, sample: Sampled, compared: RDD) -> Fit:
    def chosen(table: pd.DataFrame) -> pd.DataFrame:
        return table.take(fitting.sampled_pairs(_distinct(table))[0])

    def cases(table: pd.DataFrame) -> int:
        return int(np.count_nonzero(place_in_group(numbered(table["a_hash"])) == 0))

    def places(first: np.ndarray, hashes: pd.Series) -> np.ndarray:
        return np.searchsorted(np.union1d(first, hashes), hashes).astype(np.int32)

    distinct = compared.map(lambda table: table[table["distinct"]])
    table, total = gathered(distinct, chosen), distinct.map(cases).sum()
    pairs = Pairs(places(sample.hashes[0], table["a_hash"]), places(sample.hashes[1], table["b_hash"]))
    sampled, share = Compared(pairs, outcomes_of(table)), cases(table) / total if total else 1.0
    comparer, seed = field_comparer(plan.settings), plan.settings.seed
    return fitting.fit(
        fitting.Sample.of(sample.inputs, sampled, share, sample.records, comparer, seed), network.shipped()
    )


def judge(plan: Plan, fit: Contested, compared: RDD) -> RDD:
    """Beside each pair, its `log_odds` and `lead`. Only the sweep of the B records needs pairs from other parts."""

    def distinct(table: pd.DataFrame) -> tuple[pd.DataFrame, Pairs, Mask]:
        table = table[table["distinct"]]
        copy = (plan.one_file & (table["a_hash"] == table["b_hash"])).to_numpy()
        return table, scorer.unrivalled(_distinct(table), copy), copy

    def offers(table: pd.DataFrame, odds: Floats) -> pd.DataFrame:
        (table, pairs, copy), live = distinct(table), is_live(odds)
        # As `unrivalled` does within a part, a hash of its own keeps a copy from the other claims on its record.
        ends = table[["a_hash"]].assign(b_hash=np.where(copy, ~table["b_hash"], table["b_hash"]))[live]
        heard = fit.sweep(0, pairs.a[live], odds[:, live]).message
        return _with_rows(ends.rename_axis("place").reset_index(), odds=odds[:, live], heard=heard)

    def swept(table: pd.DataFrame) -> pd.DataFrame:
        sweep = fit.sweep(1, numbered(table["b_hash"]), _rows(table, "odds"), _rows(table, "heard"))
        return _with_rows(table[["a_hash", "place"]], **asdict(sweep))

    def judged(table: pd.DataFrame, odds: Floats, heard: pd.DataFrame) -> pd.DataFrame:
        (own, pairs, copy), heard = distinct(table), heard.sort_values("place")
        by_b, outcomes = Sweep(**{name: _rows(heard, name) for name in Sweep.__dataclass_fields__}), outcomes_of(own)
        result = scorer.with_copies(fit, fit.judged(pairs, outcomes, odds, by_b), outcomes, copy)
        return pd.DataFrame(asdict(result)).take(table["back"]).reset_index(drop=True)

    odds = stored(each(lambda table: fit.odds(outcomes_of(table[table["distinct"]])), compared))
    by_b = dealt(each(offers, compared, odds), plan.parts, lambda table: part_of(table["b_hash"], plan.parts))
    heard = dealt(by_b.map(swept), plan.parts, lambda table: part_of(table["a_hash"], plan.parts))
    return stored(each(judged, compared, odds, heard))


def first_cases(sample: Sampled, compared: RDD, judged: RDD) -> pd.DataFrame:
    """The judged pairs of the sample of cases from which a run's notes and threshold come."""
    last = sample.hashes[0][:CHECKED_CASES][-1]
    parts = each(lambda table, beside: table[table["a_hash"] <= last].join(beside), compared, judged)
    return joined(*parts.collect()).sort_values("a", kind="stable")


def taught(plan: Plan, state: State, first: pd.DataFrame, compared: RDD, judged: RDD, labels: Labels) -> State:
    """Only the blocks that the labels speak of come to the driver."""

    def labelled(table: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
        target = scorer.teachable(judged_truth(table, labels, plan.one_file), table["namesakes"].to_numpy())
        return table.join(beside).assign(target=target)[table["a"].isin(table["a"][~np.isnan(target)])]

    table = gathered(each(labelled, compared, judged), lowest("a_hash", MOST_LABELLED)).sort_values("a", kind="stable")
    target = table["target"].to_numpy()
    return correction.taught(
        state, _blocks(state, table), target, _blocks(state, first), plan.one_file, plan.settings.seed
    )


def score(plan: Plan, state: State, cases: RDD, compared: RDD, judged: RDD) -> RDD:
    """The pairs, with `probability`, `order` and `any_partner`. Before them each case stands once with `b` -1."""

    def scored(records: pd.DataFrame, table: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
        case = np.searchsorted(records["row"], table["a"])
        pairs = Pairs(case, table["b"].to_numpy())
        blocks = Blocks(Compared(pairs, outcomes_of(table)), _judged(beside), scorer.fit_of(state).columns)
        scores = _scores(plan, state, blocks, table, len(records))
        any_partner = np.asarray(scores.any_partner)
        heads = pd.DataFrame({"a": records["row"].array, "a_id": records["id"].array, "any_partner": any_partner})
        heads = heads.assign(b=-1, b_id="", rule=np.int8(0), place=np.int32(-1), probability=0.0, order=0.0)
        heads = heads.assign(a_hash=records["hash"].array, b_hash=np.uint64(0), sampled=False)
        keys = [name for name in table if name.startswith((f"a_{KEY}", f"b_{KEY}")) and ": " not in name]
        heads = heads.assign(**dict.fromkeys(keys, 0))
        listed = table[["a", "a_id", "a_hash", "b", "b_id", "b_hash", "rule", "sampled", *keys]]
        listed = listed.assign(any_partner=any_partner[case])
        return joined(
            heads, listed.assign(place=place_in_group(case), probability=scores.probability, order=scores.order)
        )

    return stored(each(scored, cases, compared, judged))


def check(plan: Plan, state: State, first: pd.DataFrame) -> Scores:
    """The notes and figures of the run."""
    scores = _scores(plan, state, blocks := _blocks(state, first), first, first["a"].nunique())
    return scorer.checked(scorer.fit_of(state), replace(scores, figures={}), blocks.compared)


def _scores(plan: Plan, state: State, blocks: Blocks, table: pd.DataFrame, cases: int) -> Scores:
    copies = table["namesakes"].to_numpy(), table["alike"].to_numpy()
    return scorer.scores_of(state, blocks.case, correction.corrected(state, blocks), *copies, cases, plan.one_file)


def _distinct(table: pd.DataFrame) -> Pairs:
    return Pairs(numbered(table["a_hash"]), numbered(table["b_hash"]))


def _blocks(state: State, table: pd.DataFrame) -> Blocks:
    """Of a table in the order of A. Within one file, a record has the same number at either end."""
    ends = pd.factorize(np.append(table["a"], table["b"]))[0].astype(np.int32)
    compared = Compared(Pairs(*np.split(ends, 2)), outcomes_of(table))
    return Blocks(compared, _judged(table), scorer.fit_of(state).columns)


def _judged(table: pd.DataFrame) -> Judged:
    return Judged(**{name: table[name].to_numpy() for name in Judged.__dataclass_fields__})


def _with_rows(table: pd.DataFrame, **matrices: Floats) -> pd.DataFrame:
    """With a column for each row of each matrix."""
    return table.assign(**{f"{name} {n}": row for name, matrix in matrices.items() for n, row in enumerate(matrix)})


def _rows(table: pd.DataFrame, name: str) -> Floats:
    return np.ascontiguousarray(table.filter(regex=rf"^{name} \d+$").to_numpy().T)
