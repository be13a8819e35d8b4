"""Which answers hold. Each is a set of claims on pairs, and every claim ends in force, overruled or in dispute.

A ruling (a settlement, a correction or an import) overrules what was said of the same pair before it. Claims that still
cannot all hold are a conflict. Its clerks' claims give no label until a person settles it, nor do rulings that clash.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.entities.components import components
from erl_core.linkage.known import known_truth

LABEL = ["a_id", "b_id", "match", "origin"]


class ClaimStatus(StrEnum):
    """From the best to the worst. An answer stands as the worst of its claims does."""

    IN_FORCE = "in force"
    OVERRULED = "overruled"
    DISPUTED = "in dispute"


@dataclass(frozen=True, eq=False)
class Weighed:
    claims: pd.DataFrame
    """Those on pairs, with their standing, and the number of the conflict that they are part of, or -1."""
    labels: Labels
    """What is in force. It never contradicts itself."""

    @cached_property
    def contested(self) -> pd.DataFrame:
        """The claims of all conflicts. `dispute` is the record on whose card each conflict is put to a person."""
        claims = self.claims[self.claims["conflict"] >= 0].sort_values("seq", kind="stable")
        disputed = claims[claims["standing"] == ClaimStatus.DISPUTED]
        return claims.assign(dispute=claims["conflict"].map(disputed.groupby("conflict")["a_id"].last())).dropna(
            subset="dispute"
        )

    @cached_property
    def displaced(self) -> pd.Index:
        """The A records of which the last word is that another gets their partner. Nobody said that they have none."""
        claims = self.claims[self.claims["standing"] == ClaimStatus.IN_FORCE]
        last = claims[claims["seq"] == claims.groupby("a_id")["seq"].transform("max")]
        taken = last[~last["match"]].merge(claims.loc[claims["match"], ["answer", "b_id"]])
        lost = self.claims.loc[
            self.claims["match"] & (self.claims["standing"] == ClaimStatus.OVERRULED), ["a_id", "b_id"]
        ]
        return pd.Index(taken.merge(lost)["a_id"].unique())


def weigh(claims: pd.DataFrame, *, one_file: bool, one_to_one: bool, dormant: Mask | None = None) -> Weighed:
    """`claims` has the columns of a label, and answer, seq and overrules. Other columns are carried along.

    A claim beats those on its pair whose seq is below its `overrules`, which is 0 for a clerk's. One with a blank b_id
    says that its answer lists all partners of the record. `dormant` claims name an absent record, and clash with none.
    """
    claims = claims.assign(dormant=False if dormant is None else dormant)
    listing = (claims["b_id"] == "").to_numpy()
    complete, claims = claims[listing], claims[~listing]
    claims = pd.concat([claims, *_unlisted(complete, claims, one_file)], ignore_index=True)
    pairs, match = _numbered(claims, one_file), claims["match"].to_numpy()
    said = 2 * pd.factorize(pairs.keys)[0] + match
    stands = (claims["seq"] >= claims["overrules"].groupby(said // 2).transform("max")).to_numpy()

    held, involved = stands.copy(), np.zeros(len(claims), dtype=bool)
    ruling, awake = (claims["overrules"] > 0).to_numpy(), ~claims["dormant"].to_numpy()
    for among, giving_way in ((ruling, ruling), (awake, ~ruling)):
        rows = np.flatnonzero(held & awake & among)
        rows = rows[_clashing(pairs[rows], match[rows], one_file, one_to_one)]
        involved[rows], held[rows[giving_way[rows]]] = True, False
    in_force = np.isin(said, said[held])
    disputed = ~in_force & np.isin(said, said[stands])
    conflict = components(2 * len(claims), pairs[involved])[pairs.a] if one_file or one_to_one else pairs.a
    standing = np.select(
        [in_force, disputed], [ClaimStatus.IN_FORCE.value, ClaimStatus.DISPUTED.value], ClaimStatus.OVERRULED.value
    )
    claims = claims.assign(standing=standing, conflict=np.where(involved, conflict, -1))

    strongest = np.lexsort((-claims["seq"].to_numpy(), -claims["overrules"].to_numpy()))
    strongest = strongest[held[strongest]]
    kept = np.sort(strongest[np.unique(said[strongest] // 2, return_index=True)[1]])
    for end in ("a_id", "b_id")[: 1 + one_file] if disputed.any() else ():
        open_ends = pd.MultiIndex.from_frame(claims.loc[disputed, ["answer", end]])
        complete = complete[~pd.MultiIndex.from_frame(complete[["answer", "a_id"]]).isin(open_ends)]
    labels = Labels(claims[LABEL].iloc[kept].reset_index(drop=True), pd.Index(complete["a_id"].array).unique())
    return Weighed(claims, labels)


def _unlisted(complete: pd.DataFrame, claims: pd.DataFrame, one_file: bool) -> list[pd.DataFrame]:
    """An answer that lists all partners of a record denies each further partner that another answer gives it."""
    denials = []
    for answer, listed in complete.groupby("answer"):
        own = claims["answer"] == answer
        others = claims.loc[claims["match"] & ~own, ["a_id", "b_id", "dormant"]]
        if one_file:
            others = pd.concat([others, others.rename(columns={"a_id": "b_id", "b_id": "a_id"})])
        denied = listed.drop(columns=["b_id", "dormant"]).merge(others.drop_duplicates(), on="a_id")
        if len(denied):
            truth = known_truth(denied, Labels(claims.loc[own, LABEL], pd.Index([], dtype="str")), one_file)
            denials.append(denied[truth != 1])
    return denials


def _numbered(claims: pd.DataFrame, one_file: bool) -> Pairs:
    """Each record gets a number of its own, below twice the number of claims. In one file the lower comes first."""
    if one_file:
        return Pairs(*np.sort(pd.factorize(pd.concat([claims["a_id"], claims["b_id"]]))[0].reshape(2, -1), axis=0))
    return Pairs(pd.factorize(claims["a_id"])[0], pd.factorize(claims["b_id"])[0] + len(claims))


def _clashing(pairs: Pairs, match: Mask, one_file: bool, one_to_one: bool) -> Mask:
    _, first, copies = np.unique(2 * pd.factorize(pairs.keys)[0] + match, return_index=True, return_inverse=True)
    pairs, match = pairs[first], match[first]
    size = int(pairs.b.max(initial=0)) + 1
    if one_file:
        group = components(size, pairs[match])
        inside = group[pairs.a] == group[pairs.b]
        return _without_tails(pairs, inside & np.isin(group[pairs.a], group[pairs.a[inside & ~match]]), size)[copies]
    shared = one_to_one & match & (np.bincount(pairs.b[match], minlength=size)[pairs.b] > 1)
    return (shared | (np.isin(pairs.keys, pairs.keys[match]) & np.isin(pairs.keys, pairs.keys[~match])))[copies]


def _without_tails(pairs: Pairs, among: Mask, size: int) -> Mask:
    """The 2-core of these edges. A contradiction is a cycle, so a claim that only hangs on to one is not in doubt."""
    rows: Rows = np.flatnonzero(among)
    while True:
        a, b = pairs.a[rows], pairs.b[rows]
        degree = np.bincount(np.concatenate([a, b]), minlength=size)
        if (inner := (degree[a] > 1) & (degree[b] > 1)).all():
            return np.isin(np.arange(len(among)), rows)
        rows = rows[inner]
