"""An erasure's walk through a project's folder.

The new files are written apart, and placed in erasing/ID with the transaction that changes the rows. Only then do
they replace the old ones, so a process that is killed has either changed nothing, or left all that is needed to finish.
"""

import hashlib
import json
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from erl_core.entities.clustering import KEY
from erl_core.model.run_files import write_run_table
from erl_core.workspace.core.store.backups import CACHE
from erl_core.workspace.core.store.erasures import erasure_ids
from erl_core.workspace.core.store.versions import all_versions
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.privacy.store.redaction import Ends, Redaction
from erl_core.workspace.privacy.store.signed import write_signoff

STAGED = "erasing"
DERIVED = (CACHE, "runs/*/compared.parquet", "runs/*/memo", "runs/*/survey-*")
"""Indexes, embeddings and comparisons. They are removed, and worked out again when they are needed."""


def write_files(home: Path, owners: Mapping[str, Ends], redaction: Redaction, staged: Path) -> None:
    """All that changes but for versions and uploads, under the paths that it has in the project's folder."""
    writers = {".parquet": _write_table, ".json": _write_json, ".toml": _write_settings, ".zip": write_signoff}
    for file in _files(home):
        kind, owner, *_ = (inside := file.relative_to(home)).with_suffix("").parts
        ends = owners.get(f"{kind}/{owner}") or owners.get(owner) or owners[""]
        if write := writers.get(file.suffix):
            (staged / inside).parent.mkdir(parents=True, exist_ok=True)
            write(file, staged / inside, redaction, ends)


def note_files(ws: Workspace, staged: Path, uploads: Mapping[str, str]) -> None:
    """Have the rows name the new files."""
    for version_id, name in uploads.items():
        ws.run("privacy.set_upload", id=version_id, name=name)
    for archive in staged.glob("signoffs/*.zip"):
        ws.run("privacy.redact_signoff", id=archive.stem, sha256=hashlib.sha256(archive.read_bytes()).hexdigest())


def unfinished_projects(ws: Workspace) -> list[str]:
    return [folder.parent.name for folder in ws.path.glob(f"projects/*/{STAGED}")]


def replace_files(ws: Workspace, project_id: str) -> None:
    """With those of each erasure that was committed."""
    home, committed = ws.folder(project_id), erasure_ids(ws, project_id)
    for staged in (home / STAGED).iterdir():
        for file in [file for file in staged.rglob("*") if file.is_file() and staged.name in committed]:
            file.replace(home / file.relative_to(staged))


def remove_leftovers(ws: Workspace, project_id: str) -> None:
    """The last step. Uploads that no version names include those that could not be read."""
    home, named = ws.folder(project_id), {version.upload for version in all_versions(ws, project_id)}
    for path in [*_derived(home), *set(home.glob("uploads/*")) - named, home / STAGED]:
        remove(path)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _derived(home: Path) -> list[Path]:
    return [path for pattern in DERIVED for path in home.glob(pattern)]


def _files(home: Path) -> Iterator[Path]:
    apart = {*_derived(home), home / "versions", home / "uploads", home / STAGED}
    return (file for file in home.glob("*/**/*") if file.is_file() and apart.isdisjoint([file, *file.parents]))


def _write_table(file: Path, target: Path, redaction: Redaction, ends: Ends) -> None:
    with pq.ParquetFile(file) as parquet:
        renames = {name: ids for name in parquet.schema_arrow.names if (ids := redaction.ids_of(name, ends))}
        table = parquet.read() if renames else pa.table({})
    hits = {
        name: np.asarray(pc.is_in(table[name], pa.array(list(ids), pa.large_string())))
        for name, ids in renames.items()
        if table[name].type in (pa.string(), pa.large_string())
    }
    if not any(rows.any() for rows in hits.values()):
        return
    frame = table.to_pandas()
    for name, rows in hits.items():
        frame.loc[rows, name] = frame.loc[rows, name].map(renames[name])
    if "review" in frame:  # A run's cases. Nobody can review a blank, and the hashes are of its values.
        own = hits["a_id"] if "a_id" in hits else np.zeros(len(frame), bool)
        frame.loc[own, "review"] = False
        frame.loc[own, frame.filter(like=KEY).columns] = 0
        if "fingerprint" in frame:
            frame.loc[own, "fingerprint"] = np.frombuffer(secrets.token_bytes(8 * own.sum()), np.uint64)
    write_run_table(frame, target)


def _write_json(file: Path, target: Path, redaction: Redaction, ends: Ends) -> None:
    before = json.loads(file.read_bytes())
    if json.dumps(after := redaction.apply(before, ends)) != json.dumps(before):
        target.write_text(json.dumps(after), encoding="utf-8")


def _write_settings(file: Path, target: Path, redaction: Redaction, _: Ends) -> None:
    before = file.read_text(encoding="utf-8")
    if (after := redaction.settings(before)) != before:
        target.write_text(after, encoding="utf-8")
