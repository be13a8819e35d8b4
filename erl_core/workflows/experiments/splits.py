"""The labelled records as a training part and a test part."""

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Pairs
from erl_core.entities.components import components

FEWEST = 20


def labelled_sample(inputs: Inputs, labels: Labels) -> Labels:
    """The records of these files that have all their partners listed, in file order.

    With one file, a record's partners are the other members of its cluster.
    """
    ids = inputs.a.ids[inputs.a.ids.isin(labels.complete)]
    matches = labels.matches[labels.matches["a_id"].isin(inputs.a.ids) & labels.matches["b_id"].isin(inputs.b.ids)]
    if inputs.one_file:
        members = _clusters(inputs.a.ids, matches).rename_axis("id").reset_index()
        joined = members[members["id"].isin(ids)].merge(members, on="cluster")
        matches = pd.DataFrame({"a_id": joined["id_x"], "b_id": joined["id_y"]}).query("a_id != b_id")
    matches = matches[matches["a_id"].isin(ids)].drop_duplicates().sort_values(["a_id", "b_id"], ignore_index=True)
    if problem := too_few(matches["a_id"].nunique()):
        raise InputError(problem)
    return Labels(matches.assign(match=True, origin="import"), ids)


def too_few(matchable: int) -> str:
    """Why so many labelled records with a partner are not enough, or "" if they are."""
    return (
        f"Comparing methods needs at least {FEWEST} labelled records that have a partner and have all their "
        f"partners listed, and there are {matchable}. Give a truth file, or a larger random sample."
    ) * (matchable < FEWEST)


def split(inputs: Inputs, sample: Labels, fraction: float, seed: int) -> tuple[Labels, Labels]:
    """Split by A record. With one file, split by cluster, since a pair would otherwise be on both sides."""
    ids = sample.complete
    unit = pd.factorize(_clusters(inputs.a.ids, sample.matches)[ids])[0] if inputs.one_file else np.arange(len(ids))
    order = np.random.default_rng(seed).permutation(unit.max() + 1)
    training = np.isin(unit, order[: int(len(order) * fraction)])
    return sample.only(ids[training]), sample.only(ids[~training])


def _clusters(ids: pd.Index, matches: pd.DataFrame) -> pd.Series:
    joined = Pairs.of(matches, ids, ids)
    return pd.Series(components(len(ids), joined), ids, name="cluster")
