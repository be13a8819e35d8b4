"""A check of every run: what each field counted for, and a note for each sign that the result is wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Mask, Rows, State
from erl_core.domain.wording import listed
from erl_core.linkage.blocks import best_rival, ranks
from erl_core.linkage.comparison.default import column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.scoring.auto.model import Contested

CHECKED_CASES = 3_000
FEWEST = 5
"""A sign counts from so many cases."""


@dataclass(frozen=True, eq=False)
class Check:
    """Of the pairs of a sample of the cases."""

    fit: Contested
    case: Rows
    outcomes: pd.DataFrame
    probability: Floats
    any_partner: Floats
    """For each pair, the chance that its case has a partner."""

    @cached_property
    def columns(self) -> list[State]:
        """For each field, its share of what sets links apart from other pairs, and how often it agrees in links."""
        names, linked = self.fit.columns.names, self._best & (self.probability >= 0.5)
        apart = np.maximum(self._weights(linked) - self._weights(self.probability < 0.5), 0) * linked.any()
        agrees = self._agrees[linked].sum(axis=0) / np.maximum(self._filled[linked].sum(axis=0), 1)
        found = zip(names, (apart / max(apart.sum(), 1e-9)).tolist(), agrees.tolist(), strict=True)
        return [{"field": name, "share": share, "agrees": agreement} for name, share, agreement in found]

    @property
    def notes(self) -> tuple[str, ...]:
        signs = (self._ties, self._alike_but_unlinked, self._one_column, self._series)
        return tuple(note for sign in signs for note in sign()) or tuple(self._doubt())

    def _weights(self, among: Mask) -> Floats:
        """Each field's mean weight, in evenly spaced pairs of these."""
        rows = np.flatnonzero(among)[:: 1 + among.sum() // CHECKED_CASES]
        weights = self.fit.by_field(self.outcomes.iloc[rows]) if len(rows) else {}
        return np.array([weights[name].mean() if name in weights else 0.0 for name in self.fit.columns.names])

    def _ties(self) -> Iterator[str]:
        probability, rival = self.probability, best_rival(self.case, self.probability, 0.0)
        shared = (rival > 0.7 * probability) | (self.any_partner > 1.9 * probability)
        expected = self._best & (self.any_partner >= 0.5)
        tied = expected & shared & (probability < 0.6)
        if not self.fit.one_file and tied.sum() >= max(FEWEST, 0.15 * expected.sum()):
            yield (
                f"{self._all} cannot single out a record: {self._share(tied)} of the records fit several others about "
                "equally well. Compare a column that tells them apart, or settle them in review."
            )
        elif self._too_few_values:
            yield (
                f"{self._all} cannot single out a record: they have so few values that different records agree on "
                "all of them by chance. Compare a column that identifies, such as a name."
            )

    @property
    def _too_few_values(self) -> bool:
        information, needed = self.fit.columns.information, np.log(self.fit.columns.records + 1)
        return not self.fit.columns.wording and information.max() < needed - 1 and information.sum() < needed + 3

    def _alike_but_unlinked(self) -> Iterator[str]:
        information = self.fit.columns.information
        alike = self._best & (self._same @ information > 0.8 * information.sum())
        left = alike & (self.any_partner < 0.5)
        if left.sum() >= max(FEWEST, 0.3 * alike.sum(), 0.02 * self._best.sum()):
            differs = (self._filled & ~self._same)[left].mean(axis=0)
            names = _listed(name for name, share in zip(self.fit.columns.names, differs, strict=True) if share > 0.3)
            yield f"{self._share(left)} of the records stay unlinked, though another is all but identical. " + (
                f"They differ in {names}. If that does not make them different records, stop comparing it."
                if names
                else f"So many records agree on {self._all} that it may be chance. Compare more columns."
            )

    def _one_column(self) -> Iterator[str]:
        first, *others = sorted(self.columns, key=lambda one: -one["share"])
        information = dict(zip(self.fit.columns.names, self.fit.columns.information, strict=True))
        others = [one for one in others if information[one["field"]] > 2]
        if first["share"] > 0.9 and len(others) > 1 and max(one["agrees"] for one in others) < 0.1:
            yield (
                f"“{first['field']}” alone decides the links: {_listed(one['field'] for one in others)} hardly ever "
                "agree in them. Check that it identifies a record, and that the other columns are paired rightly."
            )

    def _series(self) -> Iterator[str]:
        """A row for each invoice, or many rows for each vendor? The scorer takes the reading that merges less."""
        columns, apart = self.fit.columns, np.flatnonzero(self.probability < 0.5)
        naming = np.flatnonzero(np.array([kind.is_text for kind in columns.kinds]) & (columns.information > 2))
        if not self.fit.one_file or not len(naming):
            return
        members = apart[self._same[apart, naming[0]]]
        if len(np.unique(self.case[members])) >= max(10 * FEWEST, 0.5 * self._best.sum()):
            differs = (self._filled & ~self._same)[members].mean(axis=0) > 0.5
            shared, own = columns.names[naming[0]], _listed(compress(columns.names, differs))
            if own:
                yield (
                    f"Rows that share “{shared}” but differ in {own} were kept apart, as different things. If you want "
                    f"one cluster for each “{shared}”, stop comparing {own}."
                )

    def _doubt(self) -> Iterator[str]:
        if self.any_partner[self._best].sum() >= FEWEST and self._own_f1 < 0.8:
            yield (
                f"Going by {self._all}, many records are in doubt: expect one link in five, or more, to be wrong or "
                "missed. Compare more columns if there are any, and review some cases so that the model learns."
            )

    @cached_property
    def _own_f1(self) -> float:
        """What the model expects: by record for two files, and by pair for one."""
        made = self.probability if self.fit.one_file else self.probability[self._best]
        matches = made.sum() if self.fit.one_file else self.any_partner[self._best].sum()
        return float(2 * made[made >= 0.5].sum() / max((made >= 0.5).sum() + matches, 1e-9))

    @cached_property
    def _best(self) -> Mask:
        return ranks(self.case, self.probability) == 0

    @cached_property
    def _levels(self) -> Rows:
        return self.fit.columns.patterns(self.outcomes).levels[:, :-1]

    @cached_property
    def _filled(self) -> Mask:
        return self._levels != Level.BLANK

    @cached_property
    def _same(self) -> Mask:
        return self._levels == Level.EXACT

    @cached_property
    def _agrees(self) -> Mask:
        """Long texts agree if they share a fair part of their words."""
        cosines = self.outcomes.reindex(columns=[column(name, "trigrams cosine") for name in self.fit.columns.names])
        return (self._levels >= Level.PARTIAL) | (cosines.to_numpy(float) > 0.3)

    @property
    def _all(self) -> str:
        return _listed(self.fit.columns.names)

    def _share(self, cases: Mask) -> str:
        return f"{cases.sum() / self._best.sum():.0%}"


def _listed(names: Iterable[str], most: int = 5) -> str:
    quoted = [f"“{name}”" for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} more fields"]
    return listed(quoted)
