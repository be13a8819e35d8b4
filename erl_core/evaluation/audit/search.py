"""The records to show an auditing clerk.

An audit that offered only the run's own candidates could never find a match that blocking lost. So each sampled record
is also compared with every record of B, by character trigrams, with none of the shortcuts that a whole linkage needs.
"""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from erl_core.domain.products import Holders
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Pairs, Progress, Rows, silent
from erl_core.evaluation.audit.design import CARD

FROM_THE_RUN = 4
CHUNK = 20_000
TERMS = 2**18


def cards(inputs: Inputs, rows: Rows, links: Pairs, candidates: Pairs, progress: Progress = silent) -> Pairs:
    """For each of these A rows in turn: all its links, its first candidates, and what the search adds to fill a card.

    The order within a card is by text alone, so it does not give the model's answer away.
    """
    vectors = _Vectors(inputs)
    wanted = vectors.of("a", rows)
    found = _nearest(wanted, vectors, len(inputs.b), progress)
    place = pd.Index(rows)
    proposed = pd.DataFrame({"case": place.get_indexer(candidates.a), "b": candidates.b})
    linked = pd.DataFrame({"case": place.get_indexer(links.a), "b": links.b})
    if inputs.one_file:  # The first candidates are mostly the cluster itself.
        proposed = proposed[~pd.MultiIndex.from_frame(proposed).isin(pd.MultiIndex.from_frame(linked))]
    shown = pd.concat([linked, proposed.groupby("case").head(FROM_THE_RUN), found]).drop_duplicates()
    if inputs.one_file:
        shown = shown[rows[shown["case"]] != shown["b"]]
    # A cluster that fills the card still needs room beside it for the members that were missed.
    room = np.maximum(CARD, np.bincount(linked["case"], minlength=len(rows)) + CARD - FROM_THE_RUN)
    shown = shown[shown.groupby("case").cumcount() < room[shown["case"]]]
    case, b = shown["case"].to_numpy(), shown["b"].to_numpy()
    likeness = np.concatenate(
        [np.zeros(0)]
        + [
            np.ravel(wanted[case[part]].multiply(vectors.of("b", b[part])).sum(axis=1))
            for part in (slice(start, start + CHUNK) for start in range(0, len(b), CHUNK))
        ]
    )
    return Pairs(rows[case], b)[np.lexsort((b, -likeness, case))]


def _nearest(wanted: sparse.csr_matrix, vectors: "_Vectors", size: int, progress: Progress) -> pd.DataFrame:
    best = pd.DataFrame({"case": np.zeros(0, int), "b": np.zeros(0, int), "likeness": np.zeros(0)})
    for start in range(0, size, CHUNK):
        progress("Searching the whole file for each sampled record", start / size)
        chunk = vectors.of("b", np.arange(start, min(start + CHUNK, size)))
        top, likeness = Holders.of(sparse.csr_array(chunk)).top_products(sparse.csr_array(wanted), 2 * CARD)
        found = pd.DataFrame({"case": top.a, "b": top.b + start, "likeness": likeness})
        best = pd.concat([best, found]).sort_values("likeness", ascending=False, kind="stable")
        best = best.groupby("case").head(2 * CARD)
    return best[["case", "b"]]


class _Vectors:
    """Trigram TF-IDF in two views that weigh the same.

    The whole record finds a value that strayed into another field. Field by field, a long address or description
    cannot drown a name.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.fields = inputs.fields
        self.hasher = HashingVectorizer(
            analyzer="char_wb", ngram_range=(3, 3), n_features=TERMS, binary=True, norm=None, alternate_sign=False
        )
        spread = np.unique(np.linspace(0, len(inputs.b) - 1, CHUNK).astype(int))
        holders = np.bincount(reduce(add, self._terms("b", spread)).indices, minlength=TERMS)
        self.rarity = sparse.diags(np.log((len(spread) + 2) / (holders + 1)))

    def of(self, side: str, rows: Rows) -> sparse.csr_matrix:
        fields = [terms @ self.rarity for terms in self._terms(side, rows)]
        apart = sparse.hstack([normalize(terms) for terms in fields], format="csr")
        return sparse.hstack([normalize(sum(fields)), normalize(apart)], format="csr", dtype=np.float32)

    def _terms(self, side: str, rows: Rows) -> list[sparse.csr_matrix]:
        return [sum(self._column(column, rows) for column in getattr(field, side)) for field in self.fields]

    def _column(self, column: pd.Categorical, rows: Rows) -> sparse.csr_matrix:
        codes, places = np.unique(column.codes[rows], return_inverse=True)
        return self.hasher.transform(column.categories[codes].astype(str))[places]
