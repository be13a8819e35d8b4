"""What a service hands back when its result is a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

Format = Literal["csv", "xlsx", "parquet"]


@dataclass(frozen=True, eq=False)
class Download:
    name: str
    """The file's name. For tables, its extension chooses the format."""
    content: bytes | Path | pd.DataFrame | Iterable[pd.DataFrame]
