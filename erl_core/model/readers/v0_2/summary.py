"""A pair's outcomes as the features that the networks of 0.2.0 read."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats
from erl_core.linkage.comparison.default import CLASH, DISTANCE, LEVEL, SWAPPED, column, field_and_measure
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.comparison.texts import WHICH_WORD, WHOLE
from erl_core.linkage.scoring.auto.agreement import Patterns
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.rivals import Signs

_GROUP = {kind: kind.value for kind in Kind} | {Kind.EMAIL: "contact", Kind.PHONE: "contact"}
_BANDS = {
    "the same": (Level.EXACT, Level.EXACT),
    "nearly the same": (Level.VARIANT, Level.ONE_EDIT),
    "close": (Level.CLOSE, Level.CLOSE),
    "partial": (Level.PARTIAL, Level.PARTIAL),
    "similar": (Level.SIMILAR, Level.SIMILAR),
    "different": (Level.DIFFERENT, Level.DIFFERENT),
}
_IN_BAND = np.array([[low <= level <= high for level in Level] for low, high in _BANDS.values()], np.float32)
_SHARES = {"agreeing": (Level.CLOSE, Level.EXACT), "differing": (Level.DIFFERENT, Level.SIMILAR), "blank": (0, 0)}
_EITHER_WAY = {"of A": "of B", "A in B": "B in A", "A not in B": "B not in A"}


class Summarising(Columns):
    def outline(self, outcomes: Table, found: Patterns) -> Signs:
        """How much of the pair agrees. The judge sees no more, or it would come to rely on the generators' habits."""
        size, shares = float(np.log(self.records + 1)), (self.information + 0.1) / (self.information + 0.1).sum()
        levels, clashes = found.levels[:, :-1], defaultdict[str, Floats | float](float)
        for name, kind in zip(self.names, self.kinds, strict=True):
            if column(name, CLASH) in outcomes:
                clashes[f"{_GROUP[kind]} clash"] += np.asarray(outcomes[column(name, CLASH)], np.float32)
        return {
            "records": size / 5,
            "information": float(np.arcsinh((self.information.sum() - size) / 5)),
            "fields": float(np.log(len(self.names))),
            "surprise": np.arcsinh((found.surprise.sum(axis=1) - size) / 5),
            **{f"share {band}": ((levels >= low) & (levels <= high)) @ shares for band, (low, high) in _SHARES.items()},
            **{name: np.sqrt(count) for name, count in clashes.items()},
        }

    def summary(self, outcomes: Table, found: Patterns) -> Signs:
        words = self._words(outcomes) if self.wording else {}
        swapped = {"names swapped": np.asarray(outcomes[SWAPPED])}
        return {**self.outline(outcomes, found), **self._levels(outcomes, found), **swapped, **words}

    def _levels(self, outcomes: Table, found: Patterns) -> Signs:
        counts: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(outcomes), np.float32))
        bands: dict[str, Floats] = {}
        nearness: Signs = {}
        for place, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True)):
            group = _GROUP[kind]
            counts[f"{group} surprise"] += found.surprise[:, place] / 3
            bands[group] = bands.get(group, 0) + _IN_BAND.take(found.levels[:, place], axis=1)
            if column(name, DISTANCE) in outcomes:
                near = np.nan_to_num(1 - np.asarray(outcomes[column(name, DISTANCE)]) / 8).clip(0, 1)
                nearness[f"{group} nearness"] = np.maximum(nearness.get(f"{group} nearness", 0), near)
        roots = {
            f"{group} {band}": row for group in bands for band, row in zip(_BANDS, np.sqrt(bands[group]), strict=True)
        }
        return {**{name: np.sqrt(count) for name, count in counts.items()}, **roots, **nearness}

    def _words(self, outcomes: Table) -> Signs:
        """The whole record's measures, and the mean of the fields' measures by their weight."""
        measures: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in outcomes:
            field, measure = field_and_measure(name)
            amount = measure not in (LEVEL, CLASH, "log frequency") and not measure.startswith(WHICH_WORD)
            if field == WHOLE or (field in self.wording and amount):
                measures["record" if field == WHOLE else "wording"][measure].append(field)
        result: Signs = {}
        for part, fields in measures.items():
            pooled = {measure: self._mean(outcomes, measure, names) for measure, names in fields.items()}
            for measure, (values, known) in pooled.items():
                if "cosine" in measure or "code" in measure:
                    result[f"{part} {measure} known"] = known
                if turned := next((measure.replace(a, b) for a, b in _EITHER_WAY.items() if measure.endswith(a)), ""):
                    # The two files could as well be given the other way round.
                    turned = turned.replace("of A ", "of B ")
                    result[f"{part} least {measure}"] = np.minimum(values, pooled[turned][0])
                    result[f"{part} most {measure}"] = np.maximum(values, pooled[turned][0])
                elif " B" not in measure:
                    result[f"{part} {measure}"] = values
        result["wording code known"] = result.pop("wording code of A in B known") + result.pop(
            "wording code of B in A known"
        )
        cosines = [np.asarray(outcomes[column(name, "trigrams cosine")]) for name in self.wording]
        result["worst wording"] = np.nan_to_num(
            np.fmax.reduce([(1 - c) * w ** (1 / 3) for c, w in zip(cosines, self.wording.values(), strict=True)])
        )
        return result

    def _mean(self, outcomes: Table, measure: str, fields: Sequence[str]) -> tuple[Floats, Floats]:
        """The mean of a measure, and the weight of the fields that have it."""
        total, known = np.zeros((2, len(outcomes)), np.float32)
        for field in fields:
            values, weight = np.asarray(outcomes[column(field, measure)]), np.float32(self.wording.get(field, 1))
            filled = values == values
            total += np.where(filled, values, 0) * weight
            known += filled * weight
        return total / np.maximum(known, 1e-6), known
