"""The pairs that labels teach on and are applied to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from erl_core.domain.stages import Compared, Floats, Mask, Rows
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.default import COPIES
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.model import COPY, Judged

HOPELESS = -12.0
"""Labels leave a pair with lower log odds as it is, unless it is the best that its record has."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """Whole blocks of pairs, as they were judged without labels."""

    compared: Compared
    judged: Judged
    columns: Columns

    def __getitem__(self, rows: Rows) -> "Blocks":
        judged = Judged(self.judged.log_odds[rows], self.judged.lead[rows])
        return Blocks(Compared(self.compared.pairs[rows], self.compared.outcomes.iloc[rows]), judged, self.columns)

    @property
    def case(self) -> Rows:
        return self.compared.pairs.a

    @cached_property
    def margin(self) -> Floats:
        """By how much each pair's log odds are above those of its record's best other candidate."""
        return self.judged.log_odds - best_rival(self.case, self.judged.log_odds, -np.inf)

    @cached_property
    def is_open(self) -> Mask:
        """Identical rows stay copies whatever the labels say of other pairs.

        Among the texts of one file no pair is hopeless, since the far ends of a large cluster may share little.
        """
        log_odds, one_file = self.judged.log_odds, COPIES[0] in self.compared.outcomes
        if one_file and self.columns.wording:
            return log_odds != COPY
        return (log_odds != COPY) & ((log_odds > HOPELESS) | (self.margin >= 0))
