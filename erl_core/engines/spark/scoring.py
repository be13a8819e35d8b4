"""Fitting on the driver from a sample, and scoring in the tasks."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from pyspark import RDD

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Floats, Pairs, Scores, State
from erl_core.engines.spark.candidates import outcomes_of
from erl_core.engines.spark.parts import dealt, each, gathered, joined, lowest, numbered, part_of, stored
from erl_core.engines.spark.plan import Plan
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.known import judged_truth
from erl_core.linkage.scoring.auto import fitting, prior, scorer
from erl_core.linkage.scoring.auto.checks import CHECKED_CASES
from erl_core.linkage.scoring.auto.lessons import Blocks
from erl_core.linkage.scoring.auto.method import field_comparer
from erl_core.linkage.scoring.auto.model import Fit, Judged, is_live
from erl_core.linkage.scoring.auto.rivals import Sweep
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

    @property
    def last_checked(self) -> np.integer:
        """The hash that ends the sample of cases from which a run's notes and threshold come."""
        return self.hashes[0][:CHECKED_CASES][-1]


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
        fitting.Sample.of(sample.inputs, sampled, share, sample.records, comparer, seed), prior.shipped()
    )


def judge(plan: Plan, fit: Fit, compared: RDD) -> RDD:
    """Beside each pair, its `log_odds` and `lead`. Only the sweep of the B records needs pairs from other parts."""

    def offers(table: pd.DataFrame, odds: Floats) -> pd.DataFrame:
        live = table.loc[_compete(plan, table), ["a_hash", "b_hash"]][is_live(odds)]
        odds = odds[:, is_live(odds)]
        heard = fit.sweep(0, numbered(live["a_hash"]), odds).message
        return _with_rows(live.rename_axis("place").reset_index(), odds=odds, heard=heard)

    def swept(table: pd.DataFrame) -> pd.DataFrame:
        sweep = fit.sweep(1, numbered(table["b_hash"]), _rows(table, "odds"), _rows(table, "heard"))
        return _with_rows(table[["a_hash", "place"]], **asdict(sweep))

    def judged(table: pd.DataFrame, odds: Floats, heard: pd.DataFrame) -> pd.DataFrame:
        heard, table, back = heard.sort_values("place"), table[table["distinct"]], table["back"].to_numpy()
        by_b = Sweep(**{name: _rows(heard, name) for name in Sweep.__dataclass_fields__})
        pairs, outcomes, rival = _distinct(table), outcomes_of(table), _compete(plan, table)
        result = pd.DataFrame(0, range(len(table)), list(Judged.__dataclass_fields__), np.float32)
        result[rival] = pd.DataFrame(asdict(fit.judged(pairs[rival], outcomes[rival], odds, by_b))).to_numpy()
        if plan.one_file:
            copies = scorer.judge(fit, pairs[~rival], outcomes[~rival], ~rival[~rival])
            result[~rival] = pd.DataFrame(asdict(copies)).to_numpy()
        return result.take(back).reset_index(drop=True)

    odds = stored(each(lambda table: fit.odds(outcomes_of(table[_compete(plan, table)])), compared))
    by_b = dealt(each(offers, compared, odds), plan.parts, lambda table: part_of(table["b_hash"], plan.parts))
    heard = dealt(by_b.map(swept), plan.parts, lambda table: part_of(table["a_hash"], plan.parts))
    return stored(each(judged, compared, odds, heard))


def corrected(plan: Plan, state: State, sample: Sampled, compared: RDD, judged: RDD, labels: Labels) -> State:
    """The state with what the labels add. Only the blocks that they speak of, and a sample, come to the driver."""

    def labelled(table: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
        table = table.join(beside).assign(target=judged_truth(table, labels, plan.one_file))
        table.loc[table["namesakes"] > 1, "target"] = np.nan
        return table[table["a"].isin(table.loc[table["target"].notna(), "a"])]

    table = gathered(each(labelled, compared, judged), lowest("a_hash", MOST_LABELLED)).sort_values("a", kind="stable")
    if table.empty:
        return state
    state = state | _blocks(table).taught(table["target"].to_numpy(), plan.one_file, plan.settings.seed)
    last = sample.last_checked
    first = each(lambda table, beside: table[table["a_hash"] <= last].join(beside), compared, judged).collect()
    return _blocks(joined(*first).sort_values("a", kind="stable")).with_threshold(state, plan.one_file)


def score(plan: Plan, state: State, cases: RDD, compared: RDD, judged: RDD) -> RDD:
    """The pairs, with `probability`, `order` and `any_partner`. Before them each case stands once with `b` -1."""

    def scored(records: pd.DataFrame, table: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
        case = np.searchsorted(records["row"], table["a"])
        blocks = Compared(Pairs(case, table["b"].to_numpy()), outcomes_of(table))
        copies = table["namesakes"].to_numpy(), table["alike"].to_numpy()
        scores = scorer.scores_of(state, blocks, _judged(beside), *copies, len(records), plan.one_file)
        any_partner = np.asarray(scores.any_partner)
        heads = pd.DataFrame({"a": records["row"].array, "a_id": records["id"].array, "any_partner": any_partner})
        heads = heads.assign(b=-1, b_id="", rule=np.int8(0), place=np.int32(-1), probability=0.0, order=0.0)
        pairs = table[["a", "a_id", "b", "b_id", "rule"]].assign(any_partner=any_partner[case])
        return joined(
            heads, pairs.assign(place=place_in_group(case), probability=scores.probability, order=scores.order)
        )

    return stored(each(scored, cases, compared, judged))


def check(fit: Fit, sample: Sampled, compared: RDD, scored: RDD) -> Scores:
    """The notes and figures of the run."""
    last = sample.last_checked

    def first(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
        beside = scores.loc[scores["b"] >= 0, ["probability", "any_partner"]].reset_index(drop=True)
        return table[table["a_hash"] <= last].join(beside)

    table = joined(*each(first, compared, scored).collect())
    case, any_partner = numbered(table["a"]), table.groupby("a")["any_partner"].first().to_numpy()
    scores = Scores(table["probability"].to_numpy(), any_partner=any_partner)
    return scorer.checked(fit, scores, np.arange(len(table)), case, outcomes_of(table))


def _compete(plan: Plan, table: pd.DataFrame) -> np.ndarray:
    """The pairs of distinct records, without those of a record and its own copies."""
    return (table["distinct"] & ~(plan.one_file & (table["a_hash"] == table["b_hash"]))).to_numpy()


def _distinct(table: pd.DataFrame) -> Pairs:
    return Pairs(numbered(table["a_hash"]), numbered(table["b_hash"]))


def _blocks(table: pd.DataFrame) -> Blocks:
    return Blocks(Compared(Pairs(numbered(table["a"]), numbered(table["b"])), outcomes_of(table)), _judged(table))


def _judged(table: pd.DataFrame) -> Judged:
    return Judged(**{name: table[name].to_numpy() for name in Judged.__dataclass_fields__})


def _with_rows(table: pd.DataFrame, **matrices: Floats) -> pd.DataFrame:
    """With a column for each row of each matrix."""
    return table.assign(**{f"{name} {n}": row for name, matrix in matrices.items() for n, row in enumerate(matrix)})


def _rows(table: pd.DataFrame, name: str) -> Floats:
    return np.ascontiguousarray(table.filter(regex=rf"^{name} \d+$").to_numpy().T)
