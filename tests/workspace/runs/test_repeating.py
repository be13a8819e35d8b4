"""New versions of a project's files, through real workers."""

import io
import json
import zipfile

import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Source
from erl_core.intake.formats.writing import write_table
from erl_core.model.saving import load_model
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.carrying_over import AnswersCannotFollow
from erl_core.workspace.projects.services.files import keep_upload, use_upload
from erl_core.workspace.projects.services.projects import open_project
from erl_core.workspace.results.services.changes import latest_changes, waiting_run
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.exports import export_model, result_tables
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.review.services.queueing import awaiting_review
from erl_core.workspace.runs.services.drafts import commit_draft
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from erl_core.workspace.runs.services.runs import use_run
from tests.harness.projects import add_file, link_here, make_project


def file(table, append=False):
    return NewFile("next.csv", table.to_csv(index=False).encode(), append)


def refresh(actor, project, drop_answers=False, **files):
    start_refresh(actor, project.id, files, drop_answers=drop_answers, preview=True)
    wait_for_job(actor, project.id)
    commit_draft(actor, project.id, waiting_run(actor, project.id).id)
    return latest_changes(actor, project.id)


def result(actor, project):
    return pd.concat(result_tables(actor, project.id), ignore_index=True)


def edited(table, record_id, column):
    return table.assign(**{column: table[column].mask(table["id"] == record_id, "Quite Another")})


def test_a_refresh_keeps_the_model_and_the_answers_and_reopens_those_in_doubt(actor, linked, example, tmp_path):
    (renamed, _), (_, dropped), (noted, _) = answers = list(example.truth.head(3).itertuples(index=False))
    accept_links(actor, linked.id, answers)
    link_here(actor, linked.id, labels_of(actor, linked.id))
    before, links = run_in_force(actor.ws, linked.id), result(actor, linked)
    files = {path: path.read_bytes() for path in before.folder.rglob("*.*")}

    a = edited(edited(example.a.assign(note=""), renamed, "surname"), noted, "note").sample(frac=1, random_state=1)
    b = example.b[example.b["id"] != dropped].head(220)
    b = pd.concat([b, example.b[example.b["id"].isin([answers[0][1], answers[2][1]])]]).drop_duplicates()
    changes = refresh(actor, linked, a=file(a), b=file(b))

    assert len(labels_of(actor, linked.id)) == 3
    now = result(actor, linked).set_index("a_id")
    assert set(now["status"][[renamed, answers[1][0]]]) == {"awaiting review"} != {now["status"][noted]}
    old = links.set_index("a_id")["b_id"]
    assert set(changes.links["a_id"]) == set(old.index[old != now["b_id"][old.index]])
    assert changes.counts["withdrawn"] > 40
    assert ["new columns" in changes.warnings[0], "link rate fell" in changes.warnings[1]] == [True, True]
    assert "Answers kept: 3 of 3." in " ".join(changes.notes)

    after = run_in_force(actor.ws, linked.id)
    zipfile.ZipFile(io.BytesIO(export_model(actor, linked.id).content)).extractall(tmp_path)
    assert repr(load_model(tmp_path / "model").state) == repr(before.load().model.state)
    assert after.labels == before.labels == 3
    assert files == {path: path.read_bytes() for path in files}

    accept_links(actor, linked.id, answers[:1])
    use_run(actor, linked.id, before.id)
    use_run(actor, linked.id, after.id)
    assert set(awaiting_review(actor, linked.id)) & set(dict(answers)) == {answers[1][0]}


def test_answers_are_checked_when_a_new_file_comes_in_by_the_data_screen(actor, linked, example):
    (renamed, _), (kept, _) = answers = list(example.truth.head(2).itertuples(index=False))
    accept_links(actor, linked.id, answers)
    add_file(actor, linked.id, "a", edited(example.a, renamed, "surname"))
    link_here(actor, linked.id)
    assert set(awaiting_review(actor, linked.id)) & {renamed, kept} == {renamed}


def test_cluster_ids_survive_another_order_and_new_rows(actor, one_file_example):
    table = one_file_example.a.assign(branch="north")
    project = make_project(actor, table.head(270), a=Source(id=("branch", "id")))
    first = result(actor, project)
    accept_links(actor, project.id, [tuple(first.drop_duplicates("cluster_id", keep=False)["id"].tail(2))])
    before = result(actor, project).set_index("id")["cluster_id"]

    def ids_kept_since(before):
        after = result(actor, project).set_index("id")["cluster_id"]
        now = after[before.index]
        ids = before.index.to_series()
        same_members = ids.groupby(before).transform(" ".join) == ids.groupby(now).transform(" ".join)
        assert same_members.mean() > 0.9
        assert list(now[same_members]) == list(before[same_members])
        return after

    refresh(actor, project, a=file(table.iloc[::-1]))
    refreshed = ids_kept_since(before)
    link_here(actor, project.id)
    ids_kept_since(refreshed)  # The new records have clusters by now, whose ids may survive a join.


def test_answers_do_not_follow_row_numbers(actor, example):
    project = make_project(actor, example.a.drop(columns="id"), example.b)
    accept_links(actor, project.id, [("1", "b1")])
    shuffled = file(example.a.drop(columns="id").iloc[::-1])
    with pytest.raises(AnswersCannotFollow, match=r"a\.csv are known only by their row numbers"):
        start_refresh(actor, project.id, {"a": shuffled})
    with pytest.raises(AnswersCannotFollow):
        use_upload(actor, project.id, "a", keep_upload(actor, project.id, shuffled.name, shuffled.data))
    assert open_project(actor, project.id).a_version == project.a_version

    changes = refresh(actor, project, a=shuffled, drop_answers=True)
    assert not len(labels_of(actor, project.id))
    assert "may mislead" in changes.warnings[-1]
    use_run(actor, project.id, project.run_id)
    assert len(labels_of(actor, project.id)) == 1


def test_a_refused_file_changes_nothing(actor, linked, example):
    stored = set(actor.ws.folder(linked.id).rglob("*"))
    refusals = {
        "no column “surname” to compare": {"a": file(example.a), "b": file(example.b.drop(columns="surname"))},
        "no column “id”": {"a": file(example.a.drop(columns="id"))},
        "2 of its ids, such as “b1”, are in b.csv already": {"b": file(example.b.head(2), append=True)},
        "is empty": {"a": NewFile("next.csv", b"")},
        "nothing new": {},
    }
    for words, files in refusals.items():
        with pytest.raises(InputError, match=words):
            start_refresh(actor, linked.id, files)
    assert (open_project(actor, linked.id), set(actor.ws.folder(linked.id).rglob("*"))) == (linked, stored)


def test_the_command_appends_rows_and_writes_the_changes(command, actor, example, tmp_path):
    make_project(actor, example.a.head(280), example.b, name="Monthly")
    actor.ws.close()
    write_table(example.a.tail(20).iloc[:, ::-1], tmp_path / "more.xlsx")

    def run(line):
        options = "--changes changes.csv --out links.csv --json --carry --max-drop 0.1"
        return command(f"refresh {line} {options} --workspace", actor.ws.path)

    status, _, err = run("Monthly --a more.xlsx")
    assert (status, "Rows of A would fall from 280 to 20" in err) == (2, True), err
    assert not (tmp_path / "links.csv").exists()
    status, out, err = run("Monthly --a more.xlsx --append")
    assert status == 0, err
    changes = pd.read_csv(tmp_path / "changes.csv").query("change == 'new'")
    assert len(changes.merge(example.truth.tail(20))) >= 18
    assert (json.loads(out)["new"], len(pd.read_csv(tmp_path / "links.csv"))) == (len(changes), 300)
    assert {"status", "surname_a", "surname_b"} <= set(changes)
    status, _, err = run("Weekly")
    assert (status, "“Monthly”" in err) == (2, True)
