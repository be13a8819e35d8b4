import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from erl_core.domain.errors import WorkspaceError
from erl_core.domain.site import SITE
from erl_core.domain.tasks import LINK
from erl_core.workspace.core.store import workspace
from erl_core.workspace.core.store.projects import StoredSource, add_project, all_projects, get_project
from erl_core.workspace.core.store.queries import FILES, statements
from erl_core.workspace.core.store.sources import parts_of
from erl_core.workspace.core.store.versions import save_upload
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from tests.harness.disk import no_room


def add(ws, name):
    return add_project(ws, name, "someone", LINK)


def names(ws):
    return sorted(project.name for project in all_projects(ws))


@pytest.fixture
def later_migration(tmp_path, monkeypatch):
    """Adds a migration, as a later version of erlink would."""
    shutil.copytree(SITE / "db", tmp_path / "site" / "db")
    monkeypatch.setattr(workspace, "SITE", tmp_path / "site")
    return tmp_path / "site" / "db" / "migrations" / "999_later.sql"


def test_every_named_query_parses():
    assert sorted(FILES.values()) == sorted((SITE / "erl_core").rglob("*.sql")), "each is in a store, with its own name"
    for file in FILES.values():
        text = file.read_text(encoding="utf-8")
        blocks = [line.split()[-1] for line in text.splitlines() if line.startswith("-- name:")]
        assert len(blocks) == len(set(blocks)), file.name
        assert all(statements(f"{file.stem}.{name}") for name in blocks if f"-- include: {name}\n" not in text)


def test_a_failed_transaction_leaves_neither_rows_nor_files(ws):
    kept = add(ws, "kept")
    earlier = save_upload(ws, kept.id, "a.csv", b"earlier")
    with pytest.raises(ZeroDivisionError), ws.transaction():
        add(ws, "lost")
        save_upload(ws, kept.id, "a.csv", b"earlier")
        save_upload(ws, kept.id, "b.csv", b"new")
        raise ZeroDivisionError
    assert names(ws) == ["kept"]
    assert list(earlier.parent.iterdir()) == [earlier]


def test_threads_get_their_own_rows_and_lose_no_write(ws):
    def work(number):
        return get_project(ws, add(ws, f"{number:02}").id).name

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == names(ws) == [f"{number:02}" for number in range(40)]


def test_a_workspace_can_be_opened_only_once_at_a_time(ws):
    with ws.scratch() as unfinished:
        with pytest.raises(WorkspaceError, match="in use by another erlink"):
            Workspace(ws.path)
        assert unfinished.is_dir()


def test_a_workspace_of_a_newer_version_is_refused_and_left_as_it_is(ws, later_migration):
    add(ws, "kept")
    ws.close()
    later_migration.write_text("ALTER TABLE projects ADD COLUMN colour TEXT;")
    Workspace(ws.path).close()
    later_migration.unlink()
    before = (ws.path / DATABASE).read_bytes()
    with pytest.raises(WorkspaceError, match=r"newer version of erlink\. Upgrade"):
        Workspace(ws.path)
    assert (ws.path / DATABASE).read_bytes() == before


def test_a_migration_that_fails_halfway_leaves_no_trace(ws, later_migration):
    add(ws, "kept")
    ws.close()
    later_migration.write_text("CREATE TABLE later (x INTEGER); DELETE FROM projects; SELECT error('halfway');")
    with pytest.raises(Exception, match="halfway"):
        Workspace(ws.path)
    later_migration.write_text("CREATE TABLE later (x INTEGER);")
    with Workspace(ws.path) as again:
        assert names(again) == ["kept"]


def test_a_damaged_database_gets_a_message_and_is_not_overwritten(tmp_path):
    (tmp_path / DATABASE).write_bytes(b"not a database" * 1000)
    with pytest.raises(WorkspaceError, match="restore a backup"):
        Workspace(tmp_path)
    assert (tmp_path / DATABASE).read_bytes() == b"not a database" * 1000


def test_an_empty_folder_that_becomes_a_workspace_is_closed_to_others(tmp_path):
    tmp_path.chmod(0o755)
    Workspace(tmp_path).close()
    assert tmp_path.stat().st_mode & 0o77 == 0


def test_a_file_is_not_a_workspace(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(WorkspaceError, match="Choose another folder"):
        Workspace(tmp_path / "a.csv")


@pytest.mark.parametrize("write", [lambda ws: add(ws, "lost"), Workspace.checkpoint], ids=["commit", "checkpoint"])
def test_a_full_disk_gets_a_message_and_work_goes_on_once_there_is_room(ws, write):
    add(ws, "before")
    with pytest.raises(WorkspaceError, match="disk is full"), no_room():
        write(ws)
    add(ws, "later")
    assert names(ws) == ["before", "later"]
    ws.close()
    with Workspace(ws.path) as again:
        assert names(again) == ["before", "later"]


def test_sources_that_were_stored_as_projects_become_their_projects_own(tmp_path, monkeypatch):
    shutil.copytree(SITE / "db", tmp_path / "db", ignore=lambda _, names: [n for n in names if "013" <= n < "999"])
    owner, source = "a" * 12, f"{'a' * 12}-{'b' * 12}"
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "SITE", tmp_path)
        Workspace(path := tmp_path / "workspace").close()
    with duckdb.connect(path / DATABASE) as database:
        database.execute(f"""
            INSERT INTO projects (id, name, one_file, many_files, settings, a_version, created_by) VALUES
                ('{owner}', 'Registry', true, true, '', 'all', 'ada'),
                ('{source}', 'deaths', true, false, '', 'v1', 'ada');
            INSERT INTO sources VALUES ('{source}', '{owner}', true, now());
            INSERT INTO stacks VALUES ('{owner}', '[["deaths", true, "v1"]]', 'all');
            INSERT INTO versions VALUES
                ('all', '{owner}', 'a', 1, 'All', 'x', '{{}}', 1, 'ada', now()),
                ('v1', '{source}', 'a', 1, 'deaths.csv', 'y.csv', '{{}}', 1, 'ada', now());
        """)
    for file in (path / "projects" / source / name for name in ("uploads/y.csv", "versions/v1/records.parquet")):
        file.parent.mkdir(parents=True)
        file.write_text("kept")
    with Workspace(path) as ws:
        (project,) = all_projects(ws)
        assert (project.sources, project.a_version) == ((StoredSource("deaths", True, "v1"),), "all")
        version = parts_of(ws, owner, "all")["deaths"]
        assert version.upload.read_text() == version.records.read_text() == "kept"
        assert list((path / "projects").iterdir()) == [ws.folder(owner)]
