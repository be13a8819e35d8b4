"""Many columns that are nearly always blank, as one text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.values.standard import Coded, surely_filled


def pooled(columns: Sequence[pd.Series | Sequence[str]]) -> pa.Array:
    """Each value follows the number of its column, as in "7:red 31:1984", so that a mere "yes" says something."""
    text = pa.large_string()
    arrays = [pa.chunked_array([pa.array(column, text)]).combine_chunks() for column in columns]
    filled = [np.flatnonzero(np.asarray(pc.not_equal(array, ""))) for array in arrays]
    cells = surely_filled(Coded.of_cells(pa.concat_arrays([x.take(n) for x, n in zip(arrays, filled, strict=True)])))
    rows, places = np.concatenate(filled), np.repeat(np.arange(len(arrays)), [*map(len, filled)])
    order = np.argsort(rows, kind="stable")
    order = order[cells.codes[order] > 0]
    words = pc.binary_join_element_wise(
        pa.array(places[order] + 1).cast(text), cells.values.take(cells.codes[order]), pa.scalar(":", text)
    )
    starts = np.searchsorted(rows[order], np.arange(len(arrays[0]) + 1))
    return pc.binary_join(pa.LargeListArray.from_arrays(starts, words), pa.scalar(" ", text))
