"""How two versions of a project's files differ. Working it out reads both, so it is kept in the project's cache."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.entities.reopening import Delta, compared_columns, delta
from erl_core.intake.formats.record_files import read_records


def deltas(
    project_folder: Path, before: Sequence[str], after: Sequence[str], settings: Settings
) -> tuple[Delta, Delta]:
    """Those of A and of B, between versions given by their ids. With one file, each pair holds the same id twice."""
    if after[0] == after[1]:
        return (both := _kept(project_folder, before[0], after[0], compared_columns(settings, "a", "b"))), both
    return (
        _kept(project_folder, before[0], after[0], compared_columns(settings, "a")),
        _kept(project_folder, before[1], after[1], compared_columns(settings, "b")),
    )


def _kept(project_folder: Path, old: str, new: str, columns: dict[str, Kind | None]) -> Delta:
    if old == new:
        return Delta.none()
    key = hashlib.sha256(repr(columns).encode()).hexdigest()[:12]
    kept, versions = project_folder / "cache" / "deltas" / f"{old}-{new}-{key}.parquet", project_folder / "versions"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            written = Path(scratch) / kept.name
            delta(read_records(versions / old), read_records(versions / new), columns).write(written)
            written.replace(kept)
    return Delta.read(kept)
