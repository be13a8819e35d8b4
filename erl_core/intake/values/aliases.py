"""Cells that list several values, of which any may agree."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Rows
from erl_core.intake.values.standard import Coded
from erl_core.intake.values.words import where_found

MOST_ALIASES = 16
"""So many are read of a cell."""
SEPARATOR = r"""[;|؛]|["'], ?["']|^\[["']|["']\]$"""
"""Programs write their lists in brackets and quotes."""
ROUGH_YEAR = r"^\D+(1[5-9]\d\d|20\d\d)$"
"""As in "circa 1950", if it is no date."""
STANDARD_SEPARATOR = " ; "


def members(values: pa.Array) -> tuple[Coded, Rows]:
    """All that these folded cells list, and for each the place of its cell."""
    lists = pc.list_slice(pc.split_pattern_regex(values, SEPARATOR), 0, MOST_ALIASES)
    return Coded.of_cells(lists.flatten()), pc.list_parent_indices(lists).to_numpy()


def by_alias(column: Coded, kind: Kind, standardise: Callable[[Coded], Coded]) -> Coded:
    """The cells with each of their members in standard form."""
    listed, owners = members(column.values)
    listed = standardise(listed)
    if kind is Kind.DATE:
        listed = listed.mapped(where_found(listed.values, ROUGH_YEAR, _with_years_around))
    filled = listed.codes > 0
    ends = np.searchsorted(owners[filled], np.arange(len(column.values) + 1))
    lists = pa.LargeListArray.from_arrays(ends, listed.values.take(listed.codes[filled]))
    return column.mapped(pc.binary_join(lists, pa.scalar(STANDARD_SEPARATOR, listed.values.type)))


def _with_years_around(rough: pa.Array) -> pa.Array:
    years = (int(value[-4:]) for value in rough.to_pylist())
    return pa.array([STANDARD_SEPARATOR.join(map(str, (year, year - 1, year + 1))) for year in years], rough.type)


def apart(values: pa.Array, codes: Rows) -> list[Coded]:
    """A column for the first members of cells in standard form, one for the second, and so on."""
    lists = pc.split_pattern(values, STANDARD_SEPARATOR)
    width = min(pc.max(pc.list_value_length(lists)).as_py() or 1, MOST_ALIASES)
    flat = pc.list_slice(lists, 0, width, return_fixed_size_list=True).flatten().fill_null("")
    return [Coded(values, codes).mapped(flat[place::width]) for place in range(width)]
