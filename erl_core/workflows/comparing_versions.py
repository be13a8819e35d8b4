"""How two versions of a project's files differ. Working it out reads both, so it is kept in the project's cache."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from erl_core.domain.settings import Settings
from erl_core.entities.reopening import Delta, compared_columns, delta
from erl_core.intake.formats.record_files import read_records


def deltas(
    project_folder: Path, before: Sequence[str], after: Sequence[str], settings: Settings
) -> tuple[Delta, Delta]:
    """Those of A and of B, between versions given by their ids. With one file, each pair holds the same id twice."""
    one_file = after[0] == after[1]
    found = []
    for side, old, new in zip(("a", "b"), before, after, strict=True):
        columns = compared_columns(settings, "a", "b") if one_file else compared_columns(settings, side)
        key = hashlib.sha256(repr(columns).encode()).hexdigest()[:12]
        kept = project_folder / "cache" / "deltas" / f"{old}-{new}-{key}.parquet"
        if old != new and not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
                files = (read_records(project_folder / "versions" / version) for version in (old, new))
                delta(*files, columns).write(written := Path(scratch) / kept.name)
                written.replace(kept)
        found.append(Delta.none() if old == new else Delta.read(kept))
    return found[0], found[1]
