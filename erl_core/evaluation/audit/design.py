"""Strata, and the random order in which their records are audited.

One order is drawn for the whole file, and an audit of n cases is its first n. Every such beginning is a stratified
random sample with the best allocation for its size, and no answer has a say in it. So an audit can be enlarged,
or read before it is finished, without bias. To enlarge it for one group, each stratum is split into the group's records
and the others, and the next of the group's are taken.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Mask, Rows

CARD = 9
"""The records shown for one case, each with a number key."""
BANDS = 10
"""The most strata that the linked records are cut into, and likewise the unlinked."""
FLOOR = 0.02
"""The chance of an error that the allocation allows for where the model sees none."""
TEMPER = 0.85
"""The factor on the model's log odds of an error."""
UNLINKED = 0.55
"""The weight of an unlinked record, which bears on MMR alone, against a link, which bears on both rates."""


def link_counts(cases: pd.DataFrame) -> Rows:
    """Each case's number of links: 0 or 1, or with one file the others in its cluster."""
    if "cluster_id" not in cases:
        return (cases["b_id"] != "").to_numpy(np.int32)
    cluster = pd.factorize(cases["cluster_id"])[0]
    return (np.bincount(cluster)[cluster] - 1).astype(np.int32)


def population(cases: pd.DataFrame) -> pd.DataFrame:
    """What the design needs of each case: a_id, row, risk and links."""
    records = cases[["a_id", "risk"]].assign(row=np.arange(len(cases), dtype=np.int32), links=link_counts(cases))
    return records[representative(cases)]


def representative(cases: pd.DataFrame) -> Mask:
    """All cases; but of an extract from a larger result, which also holds its hard cases, only the random sample."""
    return cases["sampled"].to_numpy(bool) if "sampled" in cases else np.ones(len(cases), dtype=bool)


def doubt(risk: pd.Series) -> Floats:
    """The chance of an error that the design allows for. Models are too sure, so it exceeds the risk."""
    sure = np.clip(risk.to_numpy(float), 0, 1)
    return sure**TEMPER / (sure**TEMPER + (1 - sure) ** TEMPER)


def stratify(records: pd.DataFrame) -> pd.DataFrame:
    """Add stratum, doubt and need to a population. A stratum's share of the sample is its share of the need."""
    links, chance = records["links"].to_numpy(), doubt(records["risk"])
    hedged = FLOOR + (1 - 2 * FLOOR) * chance
    # With one file, a record that is wrongly left alone loses about as many partners as a typical linked one has.
    partners = max(1, (links.astype(float) ** 2).sum() / max(1, links.sum()))
    need = np.sqrt(hedged * (1 - hedged)) * np.where(links > 0, links, UNLINKED * partners)
    stratum = np.zeros(len(records), dtype=np.int8)
    for side, rows in enumerate((np.flatnonzero(links > 0), np.flatnonzero(links == 0))):
        rows = rows[np.lexsort((links[rows], chance[rows]))]
        if len(rows):
            bands = int(np.clip(np.ceil(2 * BANDS * need[rows].sum() / need.sum()), 1, BANDS))
            before = need[rows].cumsum() - need[rows]
            stratum[rows] = side * BANDS + (bands * before / need[rows].sum()).astype(int)
    return records.assign(stratum=np.unique(stratum, return_inverse=True)[1], doubt=chance, need=need)


def turns(sizes: Rows, needs: Floats, most: int | None = None) -> Rows:
    """The stratum of the first, second, ... case. Each gets one; then the next goes where it removes most variance."""
    sizes = sizes.clip(max=most or sizes.max())
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    taken = np.arange(len(stratum)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return stratum[np.argsort(np.sqrt(taken * (taken + 1.0)) / needs[stratum], kind="stable")][:most]


def draw(stratified: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Add each record's position in the audit's order, from 0."""
    stratum = stratified["stratum"].to_numpy()
    order = turns(np.bincount(stratum), stratified.groupby("stratum")["need"].sum().to_numpy())
    position = np.empty(len(stratum), dtype=np.int64)
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    position[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.argsort(order, kind="stable")
    return stratified.assign(position=position)


def split(drawn: pd.DataFrame, inside: Mask) -> pd.DataFrame:
    """Make two strata of each that lies partly inside a group. They stay neighbours."""
    return drawn.assign(stratum=np.unique(2 * drawn["stratum"].to_numpy(int) + inside, return_inverse=True)[1])


def sample(drawn: pd.DataFrame, size: int, taken: Sequence[int] = (), inside: Mask | None = None) -> pd.DataFrame:
    """The rows already taken and then the next of the order, or of a group, each with its inclusion probability."""
    before = drawn["row"].isin(taken).to_numpy()
    following = drawn[~before if inside is None else ~before & inside].nsmallest(size - len(taken), "position")
    chosen = pd.concat([drawn[before], following])
    inclusion = chosen["stratum"].value_counts() / drawn["stratum"].value_counts()
    return chosen.assign(inclusion=chosen["stratum"].map(inclusion))
