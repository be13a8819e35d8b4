import io
import json
import socket
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.site import SITE
from erl_core.server import running, serving
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.backups import restore_backup
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import list_projects
from tests.harness.projects import make_project
from tests.harness.server import ERLINK, SERVE, Server, until


@pytest.fixture(scope="module")
def site(tmp_path_factory, example):
    with Workspace(tmp_path_factory.mktemp("served") / "workspace") as ws:
        project = make_project(local_actor(ws), example.a, example.b, name='Zoë\'s "list"', k=7)
    with Server(ws.path) as server:
        yield SimpleNamespace(
            server=server, project=project, get=lambda name: server.request(f"/download/{project.id}/{name}")
        )


def erlink(*arguments):
    return subprocess.run([*ERLINK, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def test_the_downloaded_settings_are_those_of_the_project(site):
    status, headers, body = site.get("settings")
    assert (status, headers["Cache-Control"]) == (200, "no-store")
    assert Settings.from_toml(body.decode()) == site.project.settings
    assert Settings.from_toml(site.get(f"settings?run={site.project.run_id}")[2].decode()).fields


@pytest.mark.parametrize(
    ("extension", "read"),
    [("csv", pd.read_csv), ("parquet", pd.read_parquet), ("xlsx", lambda file: pd.read_excel(file, engine="calamine"))],
)
def test_a_table_downloads_in_each_format(site, example, extension, read):
    _, headers, body = site.get(f"links?fmt={extension}")
    assert headers["Content-Disposition"].startswith("attachment")
    assert headers["Content-Disposition"].endswith(f".{extension}")
    assert read(io.BytesIO(body))["a_id"].tolist() == example.a["id"].tolist()
    until(lambda: not list((site.server.workspace / "tmp").iterdir()), "the temporary file to go")


def test_a_wrong_download_address_gets_a_message(site):
    assert site.get("nothing")[::2] == (404, b"There is no such download.")
    assert site.get("links?fmt=exe")[0] == site.get("settings?run=none")[0] == 400
    assert b"no longer exists" in site.server.request("/download/gone/settings")[2]


def test_only_pages_of_the_app_itself_may_call_the_server(site):
    server, address = site.server, f"/download/{site.project.id}/settings"
    assert server.request(address, headers={"Origin": server.url})[0] == 200
    assert server.request(address, headers={"Host": f"localhost:{server.port}"})[0] == 200
    assert server.request(address, headers={"Host": "elsewhere.invalid"})[0] == 403
    assert server.request(address, headers={"Origin": "http://localhost:1"})[0] == 403
    stream = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    with connect(stream, origin=server.url, proxy=None) as own:
        assert own.response.status_code == 101
    with pytest.raises(InvalidStatus, match="403"), connect(stream, origin="http://localhost:1", proxy=None):
        pass


def test_commands_need_the_token_that_only_the_owner_can_read(site, tmp_path):
    file, body = site.server.workspace / "server.json", json.dumps({"target": str(tmp_path / "backup.zip")})
    assert file.stat().st_mode & 0o77 == 0
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer wrong"}):
        assert site.server.request("/control/backup", "POST", body, headers)[0] == 403
    assert not list(tmp_path.iterdir())


def test_backup_works_while_the_server_runs(site, command, tmp_path):
    status, _, err = command("backup backup.zip --workspace", site.server.workspace)
    assert status == 0, err
    restore_backup(tmp_path / "backup.zip", tmp_path / "restored")
    with Workspace(tmp_path / "restored") as ws:
        assert list_projects(local_actor(ws)) == [site.project]


def test_a_second_server_gets_one_message_and_disturbs_nothing(site):
    before = (site.server.workspace / "server.json").read_bytes()
    done = erlink("serve", "--workspace", site.server.workspace, "--port", site.server.port)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "in use by another erlink" in done.stderr
    assert (site.server.workspace / "server.json").read_bytes() == before
    assert site.get("links")[0] == 200


def test_a_port_in_use_gets_a_message_and_frees_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_keep_values_out_of_logs", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Choose another with --port"):
        serving.serve(tmp_path, "127.0.0.1", taken.getsockname()[1], print)
    Workspace(tmp_path).close()


def test_serving_beyond_loopback_without_accounts_is_refused(tmp_path):
    with pytest.raises(InputError, match="Make an account first"):
        running.start(tmp_path, "0.0.0.0", 8501)
    assert not running.is_started()


def test_the_log_has_the_place_of_an_error_but_not_its_text(tmp_path):
    script = """if True:
        import logging, pathlib, sys
        from erl_core.server import running
        running.start(pathlib.Path(sys.argv[1]), "127.0.0.1", 8501)
        try:
            int(sys.argv[2])
        except ValueError:
            logging.getLogger("any.library").exception("It failed")
    """
    log = subprocess.run([sys.executable, "-c", script, tmp_path, "Quixote"], capture_output=True, text=True).stderr
    assert "ValueError at" in log and "line 6" in log
    assert "Quixote" not in log


def test_streamlit_run_serves_the_checkout(tmp_path):
    server = Server(tmp_path / "workspace", SERVE, {"ERLINK_WORKSPACE": str(tmp_path / "workspace")}, tmp_path)
    server.command = [sys.executable, "-m", "streamlit", "run", str(SITE / "app.py"), f"--server.port={server.port}"]
    with server:
        announced = json.loads((server.workspace / "server.json").read_bytes())
        assert (announced["host"], announced["port"]) == ("127.0.0.1", server.port)
        assert b"no longer exists" in server.request("/download/gone/settings")[2]
    assert not (server.workspace / "server.json").exists()
