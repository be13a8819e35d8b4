"""The agreement vector of the classical methods: each field agrees, is close, differs or is blank."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA, JaroWinkler
from rapidfuzz.fuzz import token_set_ratio
from rapidfuzz.process import cpdist

from erl_core.domain.records import Field, Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask, Pairs, Progress, Rows, silent

BLANK, DIFFERS, CLOSE, AGREES = -1, 0, 1, 2
LEVELS = ("differs", "close", "agrees")


@dataclass(frozen=True)
class AgreementComparer:
    close: bool
    """Whether near agreement is a level of its own. If not, it differs."""

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        levels = np.full((len(pairs), len(inputs.fields)), BLANK, dtype=np.int8)
        for number, field in enumerate(inputs.fields):
            progress("Comparing", number / len(inputs.fields))
            for a, b in product(field.a, field.b):
                levels[:, number] = np.maximum(levels[:, number], self._level(field, a, b, pairs))
        return pd.DataFrame(levels, columns=[field.name for field in inputs.fields])

    def _level(self, field: Field, a: pd.Categorical, b: pd.Categorical, pairs: Pairs) -> Rows:
        which, keys = pd.factorize(Pairs(a.codes[pairs.a], b.codes[pairs.b].astype(np.int32)).keys)
        distinct = Pairs.from_keys(keys)
        left, right = a.categories.to_numpy(object)[distinct.a], b.categories.to_numpy(object)[distinct.b]
        close = _close(field.kind, left, right) if self.close and len(left) else False
        return np.select([(left == "") | (right == ""), left == right, close], [BLANK, AGREES, CLOSE], DIFFERS)[which]


def _close(kind: Kind, left: np.ndarray, right: np.ndarray) -> Mask:
    match kind:
        case Kind.NAME | Kind.CATEGORY:
            return cpdist(left, right, scorer=JaroWinkler.similarity, workers=-1) >= 0.9
        case Kind.TEXT | Kind.ADDRESS | Kind.ORGANISATION:
            return cpdist(left, right, scorer=token_set_ratio, score_cutoff=85, workers=-1) > 0
        case _:
            return cpdist(left, right, scorer=OSA.distance, score_cutoff=1, workers=-1) <= 1
