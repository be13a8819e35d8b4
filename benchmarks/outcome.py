"""What a benchmark hands back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

OUT = Path(__file__).parent / "out"
"""Generated files, caches and plots. Git ignores it."""


@dataclass(frozen=True)
class Outcome:
    tables: list[pd.DataFrame]
    figures: dict[str, Any]
