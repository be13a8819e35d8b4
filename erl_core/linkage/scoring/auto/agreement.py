"""Latent classes of pairs, each with its own chance of every agreement level, measured against random pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from erl_core.domain.stages import Floats, Rows
from erl_core.linkage.comparison.default import FREQUENCY, LEVEL, SWAPPED, column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.outcomes import Table

LEVELS = len(Level)
RARITY = np.array([0, 0, 0.25, 0.25, 0.5, 0.5, 0.7, 1], np.float32)
"""By level, the power of a value's frequency in the chance that a random record agrees with it so well."""
AGREES = np.array([0, 0.01, 0.01, 0.01, 0.02, 0.01, 0.09, 0.85])
DIFFERS = np.array([0, 0.88, 0.03, 0.01, 0.02, 0.005, 0.02, 0.035])
"""Where a class starts on a field that it agrees on, and on one that it does not."""
LONE_FIELD = 4.0
"""One field cannot tell namesakes from copies. Whoever links on it alone means that rare, equal values match."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """The pairs as the mixture sees them. The last column of levels says whether the names were swapped."""

    levels: Rows
    surprise: Floats
    """For each pair and field, minus the log of the chance that a random pair does as well. 0 for a blank."""

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, which: np.ndarray | slice) -> "Patterns":
        return Patterns(self.levels[which], self.surprise[which])

    def indicators(self) -> csr_array:
        size, width = self.levels.shape
        columns = (self.levels + LEVELS * np.arange(width, dtype=np.int32)).ravel()
        starts = np.arange(0, size * width + 1, width, dtype=np.int32)
        return csr_array((np.ones(len(columns), np.float32), columns, starts), (size, width * LEVELS))


def chance(random_pairs: pd.DataFrame, fields: Sequence[str]) -> Floats:
    """For each field and level, the log of the factor that turns a frequency's power into a chance."""
    result = np.zeros((len(fields), LEVELS), np.float32)
    for row, field in zip(result, fields, strict=True):
        level, frequency = (random_pairs[column(field, measure)].to_numpy() for measure in (LEVEL, FREQUENCY))
        filled = level != Level.BLANK
        if filled.any():
            level, frequency = level[filled], frequency[filled]
            half_a_pair = 0.5 * np.exp(-RARITY * np.median(frequency))
            row[:] = np.log((np.bincount(level, np.exp(-RARITY[level] * frequency), LEVELS) + half_a_pair) / len(level))
    result[:, [Level.BLANK, Level.EXACT]] = 0
    return result


def patterns(outcomes: Table, fields: Sequence[str], log_chance: Floats) -> Patterns:
    levels = np.empty((len(outcomes), len(fields) + 1), np.int8)
    surprise = np.zeros(levels.shape, np.float32)
    level, frequency = (np.array([outcomes[column(f, measure)] for f in fields]) for measure in (LEVEL, FREQUENCY))
    levels[:, :-1] = level.T
    # Near agreement is never more surprising than exact agreement on the same value.
    log_level = log_chance.take(level + LEVELS * np.arange(len(fields))[:, None])
    surprise[:, :-1] = -(log_level + RARITY.take(level) * frequency).clip(frequency, 0).T
    if len(fields) == 1:
        surprise[:, 0] += LONE_FIELD * (levels[:, 0] == Level.EXACT)
    levels[:, -1] = np.where(outcomes[SWAPPED], Level.DIFFERENT, Level.EXACT)
    return Patterns(levels, surprise)


def log_shares(shares: Floats) -> Floats:
    """A blank is neither agreement nor disagreement, in any class."""
    result = np.log(np.maximum(shares, 1e-30)).astype(np.float32)
    result[..., Level.BLANK] = 0
    return result


def log_ratios(indicators: csr_array, surprise: Floats, shares: Floats) -> Floats:
    """For each pair and class, the log likelihood ratio against a random pair. `surprise` is summed over fields."""
    weights = log_shares(shares).reshape(len(shares), indicators.shape[1])
    return indicators @ np.ascontiguousarray(weights.T) + surprise[:, None]


def level_shares(indicators: csr_array, membership: Floats, pseudo_counts: Floats) -> Floats:
    """For each class and field, the share of each level among the filled pairs."""
    counts = (indicators.T @ membership.astype(np.float32)).T.reshape(pseudo_counts.shape) + pseudo_counts
    counts[..., Level.BLANK] = 0
    return counts / counts.sum(axis=-1, keepdims=True)


def starting_shares(agrees: np.ndarray) -> Floats:
    """From each class's chance of agreeing on each field. The column for swapped names is added."""
    agrees = np.column_stack([agrees, np.ones(len(agrees))])[..., None]
    return agrees * AGREES + (1 - agrees) * DIFFERS
