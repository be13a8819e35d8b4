import numpy as np
import pytest
from scipy import sparse

from erl_core.domain.products import Holders


@pytest.mark.parametrize("seed", range(32))
def test_the_top_products_are_those_of_the_whole_matrix(seed):
    rng = np.random.default_rng(seed)
    rows, columns, most = rng.choice([0, 1, 30]), rng.choice([3, 400, 40_000, 150_000]), rng.choice([0, 1, 5])
    query = sparse.random_array((rows, 20), density=0.2, rng=rng, format="csr")
    index = sparse.random_array((20, columns), density=min(0.3, rng.choice([4, 400]) / columns), rng=rng, format="csr")
    query.data, index.data = np.ceil(4 * query.data), np.ceil(4 * index.data)  # So that many products are equal.
    pairs, products = Holders.of(index.T.tocsr()).top_products(query, most)
    whole = (query @ index).toarray()
    best = np.argsort(whole, axis=1, kind="stable")[:, ::-1][:, :most]
    expected = [(a, b, whole[a, b]) for a in range(rows) for b in best[a] if whole[a, b]]
    assert list(zip(pairs.a, pairs.b, products, strict=True)) == expected
