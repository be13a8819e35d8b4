"""What a column's name says, and the message for a name that is not there."""

import difflib
import re
from collections.abc import Iterable

from erl_core.domain.errors import InputError


def words(header: str) -> list[str]:
    """The words of a name, so that idAbt, rec_id and "Customer ID" all hold "id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", header)
    return re.findall(r"[^\W_\d]+|\d+", spaced.casefold())


def require_columns(file: str, present: Iterable[str], wanted: Iterable[str], purpose: str) -> None:
    columns = list(present)
    for column in wanted:
        if column not in columns:
            lowered = {name.casefold(): name for name in columns}
            close = difflib.get_close_matches(column.casefold(), lowered, n=1)
            listed = ", ".join(columns[:20]) + ", …" * (len(columns) > 20)
            cure = f"Did you mean “{lowered[close[0]]}”?" if close else f"Choose one of: {listed}."
            raise InputError(f"{file} has no column “{column}” {purpose}. {cure}")
