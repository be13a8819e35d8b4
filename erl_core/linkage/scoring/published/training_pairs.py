"""The labelled pairs that the reference methods learn from, and their split into fitting and validation parts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.linkage.blocks import concatenate, place_in_group
from erl_core.linkage.known import known_matches

FEWEST = 5
"""Of matches and of non-matches. With fewer, a fifth for validation would hold none."""


@dataclass(frozen=True, eq=False)
class TrainingPairs:
    pairs: Pairs
    match: Mask

    def __getitem__(self, which: Rows) -> Self:
        return type(self)(self.pairs[which], self.match[which])

    def split(self, seed: int) -> tuple[Self, Self]:
        """Four fifths of the matches and of the non-matches for fitting, and the rest for validation."""
        from sklearn.model_selection import train_test_split

        positions = np.arange(len(self.match))
        fitting, validation = train_test_split(positions, test_size=0.2, random_state=seed, stratify=self.match)
        return self[fitting], self[validation]


def require_labels(labels: Labels, method: str) -> None:
    if not len(labels):
        raise InputError(
            f"The method {method} learns from labels, and there are none. Give it some with --labels, or review or "
            "import them in the app. The methods auto, fellegi-sunter, exact and all-but-one need none."
        )


def training_pairs(inputs: Inputs, blocks: Pairs, labels: Labels, settings: Settings) -> TrainingPairs:
    """One retained partner for each matchable record, retrieved or not, and the candidates known to be no partner."""
    require_labels(labels, settings.method)
    matches = _matches(inputs, labels)
    drawn = matches[np.random.default_rng(settings.seed).permutation(len(matches))]
    retained = drawn[np.unique(drawn.a, return_index=True)[1]]

    blocks = blocks[inputs.a.ids.isin(labels.a_ids)[blocks.a]]
    if settings.blocking.scheme == "I":
        lost = retained.a[~np.isin(retained.keys, blocks.keys)]
        blocks = blocks[
            ~(np.isin(blocks.a, lost) & (place_in_group(blocks.a) == place_in_group(blocks.a).max(initial=0)))
        ]
    # A candidate that no clerk saw stays unknown, unless the record has all its partners listed.
    negatives = blocks[known_matches(inputs, blocks, labels) == 0]

    if min(len(retained), len(negatives)) < FEWEST:
        raise InputError(
            f"The method {settings.method} needs at least {FEWEST} records with a partner and {FEWEST} candidates "
            f"that are no partner. The labels give {len(retained):,} and {len(negatives):,}. "
            f"{'Label more records' if len(retained) < FEWEST else 'Raise k, or label more records'}."
        )
    pairs = concatenate([retained, negatives])
    return TrainingPairs(pairs, np.arange(len(pairs)) < len(retained))


def _matches(inputs: Inputs, labels: Labels) -> Pairs:
    """Those of the labelled records of these files, sorted so that the labels' order is of no account."""
    a, b = inputs.a.ids.get_indexer(labels.matches["a_id"]), inputs.b.ids.get_indexer(labels.matches["b_id"])
    if inputs.one_file:
        a, b = np.concatenate([a, b]), np.concatenate([b, a])
    present = (a >= 0) & (b >= 0)
    present[present] = inputs.a.ids.isin(labels.a_ids)[a[present]]
    return Pairs.from_keys(np.unique(Pairs(a, b)[present].keys))
