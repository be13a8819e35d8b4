"""How fast erlink embeds DBLP-Scholar's titles beside the library's defaults, and what the approximate index misses."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import sets
from benchmarks.outcome import Outcome
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Floats
from erl_core.linkage.blocking.embeddings import approximate_neighbours, exact_neighbours
from erl_core.neural import model_files
from erl_core.neural.encoders import load_encoders

K = 20


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks embedding", description=__doc__)
    parser.add_argument("--titles", type=int, help="time a random sample of so many titles, and skip the index")
    size = parser.parse_args(arguments).titles
    data = sets.load("dblp-scholar")
    assert data.b is not None
    titles = pd.concat([data.a["title"], data.b["title"]]).str.lower().str.strip()
    texts = (titles.sample(size, random_state=0) if size else titles).tolist()

    from sentence_transformers import SentenceTransformer

    library = SentenceTransformer(str(model_files.locate(Neural().bi_encoder)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        first, second = (load_encoders(Neural(), Path(folder)).bi for _ in range(2))
        library.encode(["Neither time includes loading the model."])
        first.embed(["Neither time includes loading the model."])
        expected, baseline = _timed(lambda: library.encode(texts))
        vectors, ours = _timed(lambda: first.embed(texts))
        stored = _stored(Path(folder))
        _, again = _timed(lambda: second.embed(texts))
        embedded_again = _stored(Path(folder)) - stored

    times = {"SentenceTransformer.encode": baseline, "erlink": ours, "erlink, second run": again}
    rows = [
        {"embedder": name, "seconds": took, "titles a second": round(len(texts) / took)} for name, took in times.items()
    ]
    figures = {
        "titles": len(texts),
        "speedup": baseline / ours,
        "embedded_in_second_run": embedded_again,
        "largest_difference": float(np.abs(vectors - expected).max()),
    }
    if size:
        return Outcome([pd.DataFrame(rows)], figures)
    searches = index_recall(data, vectors[: len(data.a)], vectors[len(data.a) :])
    return Outcome([pd.DataFrame(rows), searches], figures | {"index_recall": searches["recall"].iloc[-1]})


def index_recall(data: sets.BenchmarkSet, a: Floats, b: Floats) -> pd.DataFrame:
    """Recall is the share of the neighbours found that are as near as the k-th of exact search, since titles tie."""
    assert data.b is not None
    rows, limit = [], None
    for name, search in (("exact", exact_neighbours), ("FAISS", approximate_neighbours)):
        nearest, seconds = _timed(lambda search=search: search(a, b, K))
        cosines = np.einsum("ij,ikj->ik", a, b[nearest])
        limit = cosines[:, -1:] - 1e-6 if limit is None else limit
        blocks = pd.DataFrame({"a_id": data.a["id"].repeat(K).array, "b_id": data.b["id"].array[nearest.ravel()]})
        floor = 1 - blocks.merge(data.truth.matches)["a_id"].nunique() / data.truth.matches["a_id"].nunique()
        rows.append(
            {"search": name, "seconds": seconds, "recall": float((cosines >= limit).mean()), "floor MMR": floor}
        )
    return pd.DataFrame(rows)


def _timed(work: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _stored(cache: Path) -> int:
    return sum(len(np.load(path, mmap_mode="r")) for path in cache.rglob("*.npy"))
