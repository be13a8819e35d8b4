"""Columns of bytes as text."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.formats.typed import TEXT


def binary_text(column: pa.Array) -> pa.Array:
    """The text that it holds, if every value is text. Otherwise what SQL's HEX gives, by which a key can be joined."""
    with suppress(pa.ArrowInvalid):
        text = column.cast(TEXT).fill_null("")
        if not pc.match_substring_regex(text, r"[^\P{Cc}\t\n\r]").true_count:
            return text
    return pa.array([(value or b"").hex().upper() for value in column.to_pylist()], TEXT)
