"""Where a project keeps its indexes for lookups. They are caches: runs on the same files and fields share one."""

import hashlib
import json
from pathlib import Path

from erl_core.domain.lookup import INDEX_FORMAT
from erl_core.domain.settings import Settings


def indexes_of(project_folder: Path) -> Path:
    return project_folder / "cache" / "lookup"


def index_folder(project_folder: Path, versions: tuple[str, str], settings: Settings) -> Path:
    used = settings.model_dump(mode="json", include={"a", "b", "sources", "fields", "ignore", "rules", "blocking"})
    return (
        indexes_of(project_folder)
        / hashlib.sha256(json.dumps([INDEX_FORMAT, versions, used]).encode()).hexdigest()[:16]
    )
