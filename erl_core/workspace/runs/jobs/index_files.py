"""Where a project keeps its indexes for lookups. They are caches: runs on the same files and fields share one."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from erl_core.domain.lookup import INDEX_FORMAT
from erl_core.domain.settings import Settings


def indexes_of(project_folder: Path) -> Path:
    return project_folder / "cache" / "lookup"


def index_folder(
    project_folder: Path, versions: tuple[str, str], settings: Settings, withheld: Collection[str] = ()
) -> Path:
    """The indexes that differ only in the columns that they withhold have the same stem."""
    used = settings.model_dump(mode="json", include={"a", "b", "sources", "fields", "ignore", "rules", "blocking"})
    whole = indexes_of(project_folder) / _digest([INDEX_FORMAT, versions, used])
    return whole.with_suffix(f".{_digest(sorted(withheld))}") if withheld else whole


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
