"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file, and its removal on reading."""

from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

Cells = TypeVar("Cells", pa.Array, pa.ChunkedArray)

# A sign before nothing but letters, digits and hyphens can call nothing, so ids and amounts stay as they are.
_SUSPECT = r"\s*(?:[=@]|[-+](?s:.*)[^\pL\pN_ .,-])"
_GUARDED = rf"^'+{_SUSPECT}"
NEEDS_GUARD = rf"^\s*(?:[=@]|[-+](?s:.*)(?:[^\pL\pN_ .,()/-]|[\pL_](?s:.*)[()/]))|{_GUARDED}"
"""Nor can the brackets of a phone number call anything. Text that only looks guarded is guarded, to read back whole."""


def unguarded(cells: Cells) -> Cells:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.if_else(pc.match_substring_regex(cells, _GUARDED), pc.utf8_slice_codeunits(cells, 1), cells)
