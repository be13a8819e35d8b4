"""An erased record leaves no byte in the workspace, and all else stays as it was."""

import hashlib
import io
import shutil
import sys
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from typer.testing import CliRunner

from erl_core.cli.main import app
from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Filter, Source
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.additions import Addition, add_addition
from erl_core.workspace.core.store.versions import all_versions
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, try_lookup
from erl_core.workspace.privacy.services.access_log import recent_accesses
from erl_core.workspace.privacy.services.erasing import erase_records, plan_erasure
from erl_core.workspace.privacy.store import redaction
from erl_core.workspace.projects.services.files import Upload, keep_upload, use_upload
from erl_core.workspace.projects.services.projects import create_project, list_projects
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.quality.services.reports import build_report
from erl_core.workspace.quality.services.signoffs import list_signoffs, sign_off
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.merging import export_merged
from erl_core.workspace.results.services.results import find_records
from erl_core.workspace.review.services import review
from erl_core.workspace.review.store.labels import add_import, project_labels
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.forks import popen
from tests.harness.lookups import index_here
from tests.harness.projects import add_file, link_here, make_project, refresh_here, result_of
from tests.harness.sources import add_table, registry
from tests.harness.traces import room_for_old_rows, traces

FIXTURES = Path(__file__).parents[2] / "fixtures"
PLANTED = ID, NAME, STREET, NOTE = "aa0zyxid", "Wurzelbrumft", "7 Quaxolotl Way", "phoned Xanthippe"
KILLED = """
import os, pathlib, pkgutil, sys
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.control import open_workspace
from erl_core.workspace.privacy.services.erasing import erase_records

with open_workspace(pathlib.Path(sys.argv[1])) as ws:
    owner, _, name = sys.argv[4].rpartition(".")
    owner, calls = pkgutil.resolve_name(owner), iter(range(int(sys.argv[5])))
    real = getattr(owner, name)
    setattr(owner, name, lambda *given: os._exit(9) if next(calls, None) is None else real(*given))
    erase_records(local_actor(ws), sys.argv[2], [("a", sys.argv[3])])
"""
HARMLESS = """
    id project_id a_version b_version version_id stack_id run_id previous_run_id base_id audit_id import_id token_id
    replaces clerk created_by released_by restored_by revoked_by withdrawn_by who action what name title kind state
    error origin purpose verdict desk side source_name column_name columns also_matches address fields covers place
    numbering upload_name sha256 result stamp made_from token_hash hash_key id_hash key seen
"""
"""erlink's own ids and words, hashes, and the names of users, columns, files and projects."""
DOCUMENTS = "lease candidates further policy source plan change cells"
"""Walked by their keys. An addition's cells go with its row."""


def planted(table, row=0):
    table = table.copy()
    table.loc[row, ["id", "surname", "street"]] = ID, NAME, STREET
    return table


def partners(example):
    """Sixty records of each file, each in the row of its partner. The first of A is planted."""
    ids = example.truth[:60].to_numpy()
    a, b = (
        table.set_index("id").loc[own].reset_index() for table, own in zip((example.a, example.b), ids.T, strict=True)
    )
    return planted(a), b


def unnamed(table):
    """With the erased record under the id that it had."""
    return table.replace(r"erased-[0-9a-f]{10}", ID, regex=True)


def signed(signoff):
    with zipfile.ZipFile(signoff.file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def full(tmp_path_factory, example):
    """A workspace whose project has the record in two versions, and in all else that can hold it."""
    folder, (a, b) = tmp_path_factory.mktemp("full"), partners(example)
    truth = pd.DataFrame({"a_id": a["id"], "b_id": b["id"]})
    with Workspace(folder / "workspace") as ws:
        project_id = make_project(actor := local_actor(ws), a, b).id
        add_import(ws, project_id, "labels.csv", Labels.of([(ID, b["id"][1], False)]), "ana")
        refresh_here(actor, project_id, folder, a=a[::-1])
        load_truth(actor, project_id, truth)
        draw_audit(actor, project_id, 60)
        answer_audit(actor, project_id, truth)
        accept_links(actor, project_id, [(ID, b["id"][0]), (a["id"][1], b["id"][1])])
        add_addition(ws, project_id, Addition("hash", ID, {"surname": NAME}, "refused"), "token")
        with ws.transaction():
            ws.generated("UPDATE judgements SET note = if(a_id = ?, ?, ?)", ID, NOTE, f"Not {NAME.upper()}, I think")
            ws.generated(
                "INSERT INTO standards VALUES (?, 'surname', ?, ?, 1, NULL, false, NULL)", project_id, NAME, NAME
            )
        keep_upload(actor, project_id, "refused.csv", STREET.encode())
        index_here(ws, project_id)
        sign_off(actor, project_id, "March")
        return ws.path, project_id, result_of(actor, project_id)


@pytest.fixture
def copy(full, tmp_path):
    return shutil.copytree(full[0], tmp_path / "copy"), *full[1:]


def test_no_column_of_text_is_overlooked(actor):
    known = {*HARMLESS.split(), *DOCUMENTS.split(), redaction.SETTINGS}
    known |= redaction.A_IDS | redaction.B_IDS | redaction.PROSE | redaction.QUOTING
    tables = actor.ws.rows("privacy.text_columns")
    assert len(tables) > 30
    assert [(row["table_name"], name) for row in tables for name in row["columns"] if name not in known] == []


def test_an_erased_record_leaves_no_byte_and_all_work_goes_on(copy, example, tmp_path):
    path, project_id, before = copy
    with open_workspace(path) as ws:
        actor = local_actor(ws)
        keep_upload(actor, project_id, "refused.csv", STREET.encode())
        kinds = {Path(name).parts[2] for name in traces(path, PLANTED) if name.startswith("projects")}
        assert kinds >= {"uploads", "versions", "runs", "truth", "signoffs"}
        rates, labels = build_report(actor, project_id)["rates"], project_labels(ws, project_id).pairs
        files, plan = signed(*list_signoffs(actor, project_id)), plan_erasure(actor, "Test", ID)
        assert len(find_records(actor, project_id, "a", NAME)) == 1
        assert plan.places[0].startswith("2 of 2 versions") and plan.record.cells["surname"] == NAME
        assert [(one.source, one.id) for one in plan.others] == [("b", partners(example)[1]["id"][0])]

        assert erase_records(actor, project_id, [("a", ID)]) == 1
        assert traces(path, [*PLANTED, "Quaxolotl"]) == room_for_old_rows(path) == {}
        assert unnamed(result_of(actor, project_id)).drop(columns="status").equals(before.drop(columns="status"))
        assert {*map(tuple, unnamed(project_labels(ws, project_id).pairs).to_numpy())} == {
            *map(tuple, labels.to_numpy())
        }
        assert build_report(actor, project_id)["rates"].equals(rates)
        assert traces(path, ["Not (erased), I think"]) and find_records(actor, project_id, "a", NAME).empty

        [signoff] = list_signoffs(actor, project_id)
        now = signed(signoff)
        assert signoff.redacted_at and signoff.sha256 == hashlib.sha256(signoff.file.read_bytes()).hexdigest()
        assert b"Redacted on" in now["REDACTED.txt"] and now["report.json"] == files["report.json"]
        assert unnamed(pd.read_csv(io.BytesIO(now["links.csv"]))).equals(pd.read_csv(io.BytesIO(files["links.csv"])))
        assert hashlib.sha256(now["links.csv"]).hexdigest().encode() in now["contents.sha256"]

        assert plan_erasure(actor, project_id, ID) is None and erase_records(actor, project_id, [("a", ID)]) == 0
        index_here(ws, project_id)
        assert try_lookup(actor, project_id, partners(example)[1].drop(columns="id").iloc[5].to_dict()).candidates
        LOOKUP_SERVER.stop()
        newest = all_versions(ws, project_id)[0]
        assert use_upload(actor, project_id, "a", Upload.of(newest)).id == newest.id
        assert not any(
            "erased" in text
            for text in refresh_here(actor, project_id, tmp_path, a=partners(example)[0][1:])["warnings"]
        )
        assert traces(path, PLANTED) == {}
        assert list(recent_accesses(actor, project_id)["action"]).count("erased") == 1

        warnings = refresh_here(actor, project_id, tmp_path, a=partners(example)[0])["warnings"]
        assert any(f"brings back the record “{ID}”" in text for text in warnings)
        erase_records(actor, project_id, [("a", ID)])
        assert traces(path, PLANTED) == {}


@pytest.mark.parametrize(
    ("killed_at", "call"),
    [("erl_core.workspace.core.store.workspace.Workspace.place", 0), ("pathlib.Path.replace", 4),
     ("erl_core.workspace.core.store.workspace.Workspace.copy_database", 0)],
    ids=["before the commit", "among the files", "before the scrub"],
)  # fmt: skip
def test_the_command_finishes_an_erasure_that_was_killed(copy, killed_at, call):
    path, project_id, before = copy
    assert popen([sys.executable, "-c", KILLED, path, project_id, ID, killed_at, str(call)]).wait() == 9
    assert traces(path, PLANTED)
    assert CliRunner().invoke(app, ["erase", "Test", ID, "--yes", "--workspace", str(path)]).exit_code == 0
    assert traces(path, PLANTED) == {}
    with open_workspace(path) as ws:
        assert unnamed(result_of(local_actor(ws), project_id))[["a_id", "b_id"]].equals(before[["a_id", "b_id"]])


def test_the_command_asks_first_and_offers_the_partner(copy, example):
    command, partner = ["erase", "Test", ID, "--workspace", str(copy[0])], partners(example)[1]["id"][0]
    refused = CliRunner().invoke(app, command, input="y\nn\n")
    assert refused.exit_code == 1 and NAME in refused.output and "backups, downloads" in refused.output
    assert traces(copy[0], [NAME])
    assert "Erased 2 records" in CliRunner().invoke(app, command, input="y\ny\n").output
    with open_workspace(copy[0]) as ws:
        assert plan_erasure(local_actor(ws), "Test", partner) is None
        with pytest.raises(InputError, match="No version holds"):
            plan_erasure(local_actor(ws), "Test", "nobody")


def test_a_cluster_that_was_named_after_it_stays_together(actor, example):
    table = planted(
        pd.concat([example.a[:50], example.a[:10].assign(id=lambda some: "z" + some["id"])], ignore_index=True)
    )
    project_id = make_project(actor, table).id
    accept_links(actor, project_id, [(ID, table["id"][50])])
    sign_off(actor, project_id, "March")
    before = result_of(actor, project_id)
    assert list(before["cluster_id"]).count(ID) == 2
    assert [one.id for one in plan_erasure(actor, project_id, ID).others] == [table["id"][50]]
    erase_records(actor, project_id, [("a", ID)])
    assert traces(actor.ws.path, PLANTED) == {}
    assert unnamed(result_of(actor, project_id))[["id", "cluster_id"]].equals(before[["id", "cluster_id"]])
    assert len(pd.concat([export_merged(actor, project_id).content])) == before["cluster_id"].nunique()
    link_here(actor, project_id)
    assert traces(actor.ws.path, PLANTED) == {}


def test_among_many_sources_the_same_id_in_another_source_stays(actor):
    tables, project_id = registry(40)[0], create_project(actor, "Registry", UNIFY).id
    add_table(actor, project_id, "patients", planted(tables["patients"]))
    add_table(actor, project_id, "visits", tables["visits"].replace("v3", ID))
    combine_sources(actor, project_id)
    link_here(actor, project_id)
    sign_off(actor, project_id, "March")
    before = result_of(actor, project_id)
    with pytest.raises(InputError, match="Several sources"):
        plan_erasure(actor, project_id, ID)
    assert ("patients", tables["patients"]["id"][3]) in [
        (one.source, one.id) for one in plan_erasure(actor, project_id, ID, "visits").others
    ]
    erase_records(actor, project_id, [("patients", ID)])
    after = result_of(actor, project_id)
    assert list(after.loc[after["id"] == ID, "source"]) == ["visits"] and traces(actor.ws.path, [NAME, STREET]) == {}
    erase_records(actor, project_id, [("visits", ID)])
    assert traces(actor.ws.path, PLANTED) == {}
    assert unnamed(result_of(actor, project_id)).drop(columns="status").equals(before.drop(columns="status"))
    combine_sources(actor, project_id, keep_fields=False)
    link_here(actor, project_id)
    assert len(result_of(actor, project_id)) == len(before) and traces(actor.ws.path, PLANTED) == {}


def test_with_row_numbers_it_is_found_by_its_values_and_no_row_moves(actor, example):
    a, b = planted(example.a[:40], 2).drop(columns="id"), example.b[:40].drop(columns="id")
    project_id = make_project(actor, a[::-1], b).id
    add_file(actor, project_id, "a", a)
    link_here(actor, project_id)
    before = result_of(actor, project_id)
    erase_records(actor, project_id, [("a", "3")])
    assert traces(actor.ws.path, PLANTED) == {}
    assert result_of(actor, project_id).drop(columns="status").equals(before.drop(columns="status"))
    new, old, other = all_versions(actor.ws, project_id)
    assert [list(one.ids()[one.column("surname") == ""]) for one in (new, old)] == [["3"], ["38"]]
    assert other.load().values.equals(b.reset_index(drop=True))
    assert list(use_upload(actor, project_id, "a", Upload.of(new)).column("surname")) == list(new.column("surname"))
    assert plan_erasure(actor, project_id, "3", "a") is None


def test_a_record_that_a_filter_left_out_goes_from_the_workbook_and_the_settings(actor, example):
    project_id, book = make_project(actor, None, link=False).id, io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        planted(example.a[:20]).to_excel(sheets, sheet_name="Now", index=False)
        planted(example.a[:5]).to_excel(sheets, sheet_name="Old", index=False)
    reading = Source(read={"sheet": "Now"}, prepare=[Filter(column="surname", test="is not", value=NAME)])
    use_upload(actor, project_id, "a", keep_upload(actor, project_id, "a.xlsx", book.getvalue()), reading)
    link_here(actor, project_id)
    erase_records(actor, project_id, [("a", ID)])
    assert traces(actor.ws.path, PLANTED) == {} and len(result_of(actor, project_id)) == 19


def test_settings_lose_the_words_that_only_it_had():
    field = {"a": ["name"], "b": ["name"], "synonyms": [["wurzelbrumft", "wb"], ["street", "st"]]}
    toml = redaction.Redaction({}, [], [NAME]).settings(Settings(fields=[field]).to_toml())
    assert Settings.from_toml(toml).fields[0].synonyms == (("street", "st"),)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_in_the_workspace_of_an_earlier_release(release, tmp_path):
    shutil.unpack_archive(FIXTURES / release / "workspace.zip", tmp_path)
    with open_workspace(tmp_path) as ws:
        actor, erased = local_actor(ws), []
        for project in list_projects(actor):
            before = result_of(actor, project.id)
            tables = {one: one.load().values for one in all_versions(ws, project.id) if one.source_name}
            text = "\n".join(pd.concat(table.stack() for table in tables.values())).lower()
            rows = ((version, record) for version, table in tables.items() for _, record in table[::-1].iterrows())
            version, record = next(row for row in rows if text.count(max(row[1], key=len).lower()) == 1)
            plan = plan_erasure(actor, project.id, record["id"], version.source_name)
            records = [(one.source, one.id) for one in (plan.record, *plan.others)]
            erase_records(actor, project.id, records)
            quoted = [form.format(one) for _, one in records for form in ("'{}'", "|{}'", "\n{},", ",{},")]
            erased.append(max(record, key=len))
            assert traces(ws.folder(project.id), [erased[-1], *quoted]) == {}
            assert DATABASE not in traces(tmp_path, erased) and room_for_old_rows(tmp_path) == {}
            kept = ~before.isin([one for _, one in records] + ["|".join(one) for one in records]).any(axis=1)
            assert result_of(actor, project.id)[kept].equals(before[kept])
            assert build_report(actor, project.id)["summary"]
            review.next_card(actor, project.id)
        assert len(erased) >= 3


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_database_of_an_earlier_release_keeps_no_byte_of_an_answered_record(release, tmp_path):
    """The ids of other projects are alike, so a record's own is looked for only in the rows of its project."""
    shutil.unpack_archive(FIXTURES / release / "workspace.zip", tmp_path)
    with duckdb.connect(tmp_path / DATABASE) as database:
        answered = database.sql("SELECT project_id, min(a_id) FROM judgements GROUP BY ALL").fetchall()
        for project_id, a_id in answered:
            noting = "UPDATE judgements SET note = $1 || $2 WHERE project_id = $2 AND a_id = $3"
            database.execute(noting, [NOTE, project_id, a_id])
    assert answered
    with open_workspace(tmp_path) as ws:
        tables = [row["table_name"] for row in ws.rows("privacy.text_columns") if "a_id" in row["columns"]]

        def naming(project_id, a_id):
            query = 'FROM "{}" WHERE project_id = ? AND a_id = ?'
            return {table for table in tables if ws.generated(query.format(table), project_id, a_id)}

        for project_id, a_id in answered:
            assert DATABASE in traces(tmp_path, [NOTE + project_id]) and "judgements" in naming(project_id, a_id)
            erase_records(local_actor(ws), project_id, [a_id.split("|") if "|" in a_id else ("a", a_id)])
            assert traces(tmp_path, [NOTE + project_id]) == room_for_old_rows(tmp_path) == {}
            assert naming(project_id, a_id) == set()
