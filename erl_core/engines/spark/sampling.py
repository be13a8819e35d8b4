"""Drawing the further pairs that clustering needs, each in the part that holds its whole group."""

import numpy as np
import pandas as pd
from pyspark import RDD

from erl_core.domain.stages import Pairs
from erl_core.engines.spark.candidates import SAMPLED
from erl_core.engines.spark.deciding import by_group
from erl_core.engines.spark.parts import dealt, each, joined, part_of, stored
from erl_core.engines.spark.plan import Plan
from erl_core.linkage.deciding.sampling import pairs_to_sample


def drawn_with_rivals(plan: Plan, found: RDD, scored: RDD, threshold: float) -> RDD | None:
    """In the form of what was `found`: the drawn pairs, and the candidates of their records. None if there are none."""

    def drawn(table: pd.DataFrame) -> pd.DataFrame:
        table = table[table["b"] >= 0]
        rows, first, ends = np.unique(np.append(table["a"], table["b"]), return_index=True, return_inverse=True)
        hashes = np.append(table["a_hash"], table["b_hash"])[first]
        pairs = pairs_to_sample(hashes, Pairs(*ends.reshape(2, -1)), table["probability"].to_numpy(), threshold)
        wanted = pd.DataFrame({"a_hash": hashes[pairs.a], "b_hash": hashes[pairs.b], "a": rows[pairs.a]})
        wanted = wanted.assign(b=rows[pairs.b], search=SAMPLED)
        # The part of the other end only has to hear that its record is wanted.
        both = joined(wanted, wanted.drop_duplicates("b").assign(a_hash=lambda table: table["b_hash"], a=-1))
        return both.assign(part=part_of(both["a_hash"], plan.parts))

    def with_rivals(candidates: pd.DataFrame, wanted: pd.DataFrame) -> pd.DataFrame:
        return joined(candidates[candidates["a_hash"].isin(wanted["a_hash"])], wanted[wanted["a"] >= 0])

    nobody = pd.DataFrame({"a": [], "b": []}, dtype="int64")
    wanted = stored(dealt(by_group(plan, scored, nobody, threshold).map(drawn), plan.parts, lambda t: t["part"]))
    return stored(each(with_rivals, found, wanted)) if wanted.map(len).sum() else None


def with_sampled(scored: pd.DataFrame, again: pd.DataFrame) -> pd.DataFrame:
    """A part's scored pairs, and after each block those that were sampled."""
    any_partner = scored[scored["b"] < 0].set_index("a")["any_partner"]
    sampled = again[again["sampled"]]
    return joined(scored, sampled.assign(any_partner=any_partner[sampled["a"]].to_numpy()))
