import zipfile

import duckdb
import pandas as pd
import pytest

from erl_core.domain.errors import InputError, WorkspaceError
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.backups import back_up
from erl_core.workspace.core.store.backups import restore_backup
from erl_core.workspace.core.store.workspace import DATABASE
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.projects.services.projects import create_project, list_projects
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services.review import answer, next_card
from tests.harness.disk import no_room


def answer_one(actor, project):
    card = next_card(actor, project.id)
    answer(actor, project.id, card.lease.id, card.shown[:1])


def contents(path):
    """The rows of every table, and the bytes of every file that is not a cache."""
    with duckdb.connect(path / DATABASE) as database:
        names = [name for (name,) in database.sql("SELECT table_name FROM duckdb_tables()").fetchall()]
        rows = {name: sorted(map(str, database.table(name).fetchall())) for name in names}
    files = (file for file in path.glob("projects/**/*") if file.is_file() and "cache" not in file.parts)
    return rows, {file.relative_to(path): file.read_bytes() for file in files}


def test_a_restored_workspace_is_equal_and_works_without_the_original(actor, linked, example, tmp_path):
    load_truth(actor, linked.id, example.truth)
    answer_one(actor, linked)
    links = pd.concat(result_tables(actor, linked.id))
    back_up(actor, tmp_path / "it's a backup.zip")
    actor.ws.close()
    original = actor.ws.path.rename(tmp_path / "moved away")

    restore_backup(tmp_path / "it's a backup.zip", restored := tmp_path / "it's restored")
    (rows, files), (kept_rows, kept_files) = contents(restored), contents(original)
    assert rows.pop("accesses") == [] and "'downloaded', 'a backup of the workspace'" in kept_rows.pop("accesses")[0]
    assert (rows, files) == (kept_rows, kept_files)
    with open_workspace(restored) as ws:
        again = local_actor(ws)
        pd.testing.assert_frame_equal(pd.concat(result_tables(again, linked.id)), links)
        answer_one(again, linked)
        assert (pd.concat(result_tables(again, linked.id))["decided_by"] == "clerk").sum() == 2
        assert back_up(again, tmp_path / "second.zip")


def test_only_its_owner_can_read_a_backup_or_what_is_restored(actor, tmp_path):
    back_up(actor, tmp_path / "backup.zip")
    restore_backup(tmp_path / "backup.zip", tmp_path / "restored")
    assert [(tmp_path / name).stat().st_mode & 0o77 for name in ("backup.zip", "restored", "workspace")] == [0, 0, 0]


def test_neither_command_overwrites_anything(actor, tmp_path):
    back_up(actor, tmp_path / "backup.zip")
    with pytest.raises(InputError, match="exists already"):
        back_up(actor, tmp_path / "backup.zip")
    with pytest.raises(InputError, match="inside the workspace"):
        back_up(actor, actor.ws.path / "backup.zip")
    with pytest.raises(InputError, match="is not empty"):
        restore_backup(tmp_path / "backup.zip", actor.ws.path)


def test_a_backup_on_a_full_disk_leaves_no_file_and_the_next_one_works(actor, tmp_path):
    create_project(actor, "Kept")
    with pytest.raises(WorkspaceError, match="disk is full"), no_room(beyond=20_000):
        back_up(actor, tmp_path / "backup.zip")
    assert list(tmp_path.iterdir()) == [actor.ws.path]
    assert back_up(actor, tmp_path / "backup.zip")
    assert [project.name for project in list_projects(actor)] == ["Kept"]


def test_a_damaged_backup_is_refused_and_makes_no_workspace(actor, tmp_path):
    back_up(actor, tmp_path / "backup.zip")
    whole = (tmp_path / "backup.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("notes.txt", "Not a backup.")
    flipped = whole[:500] + bytes([whole[500] ^ 255]) + whole[501:]
    for damaged in (whole[: len(whole) // 2], flipped, b"", (tmp_path / "other.zip").read_bytes()):
        (tmp_path / "backup.zip").write_bytes(damaged)
        with pytest.raises(InputError, match="not a whole backup"):
            restore_backup(tmp_path / "backup.zip", tmp_path / "restored")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "other.zip", "workspace"]


def test_deleting_a_project_removes_all_of_it_and_nothing_else(actor, linked, deduped, example):
    load_truth(actor, linked.id, example.truth)
    answer_one(actor, linked)
    answer_one(actor, deduped)
    actor.ws.close()
    rows, files = contents(actor.ws.path)
    with open_workspace(actor.ws.path) as ws:
        delete_project(local_actor(ws), linked.id)
    expected = {table: [row for row in found if linked.id not in row] for table, found in rows.items()}
    assert contents(ws.path) == (expected, {name: data for name, data in files.items() if linked.id not in name.parts})
    assert not ws.folder(linked.id).exists()


def test_only_the_tables_of_the_workspace_as_a_whole_escape_a_deletion(ws):
    ws.close()
    with duckdb.connect(ws.path / DATABASE) as database:
        tables = [name for (name,) in database.sql("SELECT table_name FROM duckdb_tables()").fetchall()]
        escaping = {name for name in tables if "project_id" not in database.table(name).columns}
    assert escaping == {"migrations", "projects", "deleted_projects", "accounts", "sessions", "sign_in_attempts"}
