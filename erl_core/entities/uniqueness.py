"""Which sources have no duplicates of their own, going by what the other sources say of their records."""

import numpy as np
from scipy.sparse import csr_array

from erl_core.domain.stages import Mask
from erl_core.entities.agglomeration import Evidence

MOST_DOUBLED = 0.02
"""Twins and namesakes give up to this share of partners a second one, even in a source without duplicates."""
MOST_COPIED = 0.01
"""A source in which a greater share of the rows have a linked copy holds duplicates, partners or not."""
LIKELY, PLAUSIBLE = 0.5, 0.05
"""Duplicates compete for a partner, so a plausible claim on it is enough to confirm them."""
UNSEEN = 3
"""After n cases without one, a rate may still be 3 / n: the rule of three."""


def lacks_duplicates(own: Mask, edges: Evidence, fingerprint: np.ndarray) -> bool:
    """Whether the `own` records have next to no duplicates, by the edges among the records of all sources.

    Duplicates share their partners elsewhere. So they are rare if few partners are shared, and the source's own links
    are then believed only if the other sources confirm more of them than they refute.
    """
    pairs = edges.pairs
    inner = pairs[own[pairs.a] & own[pairs.b] & (edges.probability >= LIKELY)]
    copies = inner[fingerprint[inner.a] == fingerprint[inner.b]]
    if len(np.union1d(copies.a, copies.b)) > MOST_COPIED * own.sum():
        return False
    outer = edges[(own[pairs.a] != own[pairs.b]) & (edges.probability >= PLAUSIBLE)]
    ends, is_link = np.array([outer.pairs.a, outer.pairs.b]), outer.probability >= LIKELY
    record, partner = np.where(own[ends[0]], ends, ends[::-1])
    met = len(np.unique(partner[is_link]))
    if is_link.sum() - met + UNSEEN > MOST_DOUBLED * met:
        return False
    claims = csr_array((np.ones(len(record)), (record, partner)), (len(own), len(own)))
    confirmed = claims[inner.a].multiply(claims[inner.b]).sum(axis=1) > 0
    refuted = (np.isin(inner.a, record[is_link]) | np.isin(inner.b, record[is_link])) & ~confirmed
    return bool(confirmed.sum() <= refuted.sum())
