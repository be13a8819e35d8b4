"""Nothing comes into force unseen that loses much, and what fails or waits leaves the project as it was."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.rules import Rule
from erl_core.domain.site import SITE
from erl_core.intake.example import people
from erl_core.workspace.core.services.jobs import cancel_job, wait_for_job
from erl_core.workspace.core.store.additions import Addition, add_addition, all_additions
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.lookup.services.additions import append_waiting
from erl_core.workspace.projects.services.carrying_over import AnswersCannotFollow
from erl_core.workspace.projects.services.files import Upload, current_files, keep_upload, use_upload
from erl_core.workspace.projects.services.outputs import choose_columns
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.results.services.changes import latest_changes
from erl_core.workspace.results.services.correcting import accept_links, reject_links
from erl_core.workspace.results.services.entities import entity_of
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services.labels import correct, labels_of
from erl_core.workspace.runs.services import scheduled
from erl_core.workspace.runs.services.drafts import commit_draft, discard_draft
from erl_core.workspace.runs.services.linking import start_link, start_with_rules
from erl_core.workspace.runs.services.previews import preview_draft
from erl_core.workspace.runs.services.repeating import NewFile, remake_draft, start_refresh
from erl_core.workspace.runs.services.runs import use_run
from erl_core.workspace.runs.services.scheduled import refresh_project
from erl_core.workspace.runs.services.thresholds import start_threshold
from erl_core.workspace.runs.services.training import start_refit
from tests.harness.projects import link_here, make_project
from tests.harness.scores import links_of, named, result_of, score
from tests.harness.sources import add_table, make_registry, registry
from tests.harness.workers import jobs_here

PEOPLE = people(80)
A, B = PEOPLE.a, PEOPLE.b
SHUFFLED = B.assign(id=B["id"].sample(frac=1, random_state=0).array)


def csv(table):
    return table.to_csv(index=False).encode()


def repeat(actor, project_id, **tables):
    start_refresh(
        actor, project_id, {name: NewFile("next.csv", csv(one)) for name, one in tables.items()}, preview=True
    )
    wait_for_job(actor, project_id)
    return preview_draft(actor, project_id)


def replace(actor, project_id, name, table):
    return use_upload(actor, project_id, name, keep_upload(actor, project_id, "next.csv", csv(table)))


def done(actor, job):
    return wait_for_job(actor, job.project_id)


@pytest.fixture(autouse=True)
def without_workers():
    with jobs_here():
        yield


@pytest.fixture
def project(actor):
    return make_project(actor, A, B)


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.to_csv(tmp_path / "next.csv", index=False)
        return str(tmp_path / "next.csv")

    return save


def test_rules_leave_a_waiting_file_out_and_the_draft_says_that_it_is_overtaken(actor, project):
    waiting = repeat(actor, project.id, b=B.head(5)).draft.run
    assert open_project(actor, project.id) == project
    rule = Rule.model_validate({"action": "review", "when": [{"a": "surname", "b": "surname", "op": "!="}]})
    update_settings(actor, project.id, rules=(rule,))
    done(actor, start_with_rules(actor, project.id))
    now = run_in_force(actor.ws, project.id)
    assert (now.versions, now.settings.rules) == ((project.a_version, project.b_version), (rule,))

    assert preview_draft(actor, project.id).changes is None
    with pytest.raises(InputError, match="project has changed"):
        commit_draft(actor, project.id, waiting.id)
    done(actor, remake_draft(actor, project.id))
    again = preview_draft(actor, project.id).draft.run
    for _ in range(2):
        commit_draft(actor, project.id, again.id)
    assert (again.settings.rules, current_files(actor, project.id)["b"].size) == ((rule,), 5)
    assert preview_draft(actor, project.id) is None


def test_a_cut_file_on_the_data_screen_comes_into_force_by_no_route_unseen(actor, project, saved):
    cut = replace(actor, project.id, "b", B.head(5))
    done(actor, start_refit(actor, project.id))
    done(actor, start_threshold(actor, project.id, 0.6))
    refresh_project(actor, project.id, a=saved(A.iloc[::-1]))
    run = run_in_force(actor.ws, project.id)
    assert (run.number, run.b_version, current_files(actor, project.id)["b"]) == (4, project.b_version, cut)

    assert "not in force yet" in done(actor, start_link(actor, project.id)).message
    preview = preview_draft(actor, project.id)
    assert preview.objections[0] == "Rows of B would fall from 80 to 5, by 93.8%."
    discard_draft(actor, project.id, preview.draft.run.id)
    now = open_project(actor, project.id)
    assert (now.run_id, now.b_version) == (run.id, project.b_version)


def test_an_interrupted_refresh_leaves_no_trace_in_the_next(actor, project, saved, monkeypatch):
    def interrupt(*_):
        cancel_job(actor, project.id)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scheduled, "wait_for_job", interrupt)
        refresh_project(actor, project.id, b=saved(B.head(40)), max_drop=0.1)
    assert open_project(actor, project.id) == project
    assert refresh_project(actor, project.id, a=saved(A.iloc[::-1]))["withdrawn"] == 0
    assert run_in_force(actor.ws, project.id).b_version == project.b_version


def test_the_command_refuses_a_cut_file_unless_any_fall_is_allowed(command, actor, project, saved):
    actor.ws.close()
    status, _, err = command("refresh Test --b", saved(B.head(5)), "--workspace", actor.ws.path)
    assert (status, "from 80 to 5" in err, "keeps its files and run 1" in err) == (2, True, True), err
    status, _, err = command("refresh Test --max-drop 1 --b", saved(B.head(5)), "--workspace", actor.ws.path)
    assert (status, "Run 3 links" in err) == (0, True), err


def test_a_refresh_that_cannot_write_can_be_run_again(actor, saved, tmp_path, monkeypatch):
    project = make_project(actor, A.head(60), B)
    given = {"a": saved(A.tail(20)), "append": True, "out": str(tmp_path / "links.csv")}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="cannot be written"):
        patch.setattr("erl_core.intake.formats.writing.write_csv", full_disk)
        refresh_project(actor, project.id, **given)
    assert (open_project(actor, project.id), preview_draft(actor, project.id)) == (project, None)
    report, now = refresh_project(actor, project.id, **given), result_of(actor, project.id)
    assert (report["records"], report["new"]) == (80, (now["b_id"].tail(20) != "").sum())
    assert report["new"] > 10
    written = pd.read_csv(tmp_path / "links.csv", keep_default_na=False, index_col=0)
    assert written[["b_id", "status"]].equals(now[["b_id", "status"]])


def test_a_lookups_record_is_added_only_when_its_run_is_committed(actor, project, monkeypatch):
    def fail(*_):
        raise InputError("Out of luck.")

    record = Addition("key", "new", {"id": "new", "surname": "Quist"})
    add_addition(actor.ws, project.id, record, "token")
    with monkeypatch.context() as patch, pytest.raises(ErlinkError, match="luck"):
        patch.setattr("erl_core.workspace.runs.jobs.refresh.work", fail)
        done(actor, append_waiting(actor.ws, project.id))
    assert (append_waiting(actor.ws, project.id), open_project(actor, project.id)) == (None, project)
    assert all_additions(actor.ws, project.id)[0].problem == "Out of luck."

    add_addition(actor.ws, project.id, record, "token")
    done(actor, append_waiting(actor.ws, project.id))
    assert (all_additions(actor.ws, project.id)[0].cells, result_of(actor, project.id).index[-1]) == (None, "new")


def test_a_refresh_that_waited_in_an_earlier_release_is_a_draft(actor, scored):
    scores = [("a", "x", 0.9)]
    waiting, other = (scored(named("ab"), named("xy"), scores) for _ in range(2))
    run = score(actor, waiting, scores, reason="refresh", use=False, b=named("y"))
    score(actor, other, scores, reason="refresh", b=named("xyz"))
    actor.ws.close()
    with duckdb.connect(actor.ws.path / DATABASE) as database:
        database.execute("DROP TABLE drafts")
        database.execute((SITE / "db/migrations/015_drafts.sql").read_text().partition("-- Versions")[0])
    with Workspace(actor.ws.path) as ws:
        assert (get_draft(ws, waiting).run, get_draft(ws, other)) == (run, None)


def test_answers_do_not_follow_shuffled_ids(actor, project, saved):
    accept_links(actor, project.id, [tuple(PEOPLE.truth.iloc[0])])
    with pytest.raises(AnswersCannotFollow, match="seem to mean other records"):
        replace(actor, project.id, "b", SHUFFLED)
    with pytest.raises(ErlinkError, match="--drop-answers"):
        refresh_project(actor, project.id, b=saved(SHUFFLED), max_drop=1)
    assert open_project(actor, project.id) == project

    refresh_project(actor, project.id, b=saved(SHUFFLED), drop_answers=True)
    a_id, b_id = PEOPLE.truth.iloc[0]
    assert result_of(actor, project.id)["b_id"][a_id] == SHUFFLED["id"][B["id"] == b_id].item()
    assert not len(labels_of(actor, project.id))
    use_run(actor, project.id, project.run_id)
    assert len(labels_of(actor, project.id)) == 1


def test_shuffled_ids_wait_though_nothing_was_answered_when_they_were_uploaded(actor, project):
    replace(actor, project.id, "b", SHUFFLED)
    accept_links(actor, project.id, [tuple(PEOPLE.truth.iloc[0])])
    done(actor, start_link(actor, project.id))
    first, second = preview_draft(actor, project.id).objections
    assert ("mean other records" in first, "answers (1) cannot follow" in second) == (True, True)

    # The right file, in capitals and with everybody moved, takes the place of the wrong one.
    right = B.assign(surname=B["surname"].str.upper(), **{B.columns[-1]: "Elsewhere"})
    replace(actor, project.id, "b", right)
    done(actor, start_link(actor, project.id))
    assert (preview_draft(actor, project.id), len(labels_of(actor, project.id))) == (None, 1)


def test_one_of_many_sources_under_shuffled_ids_needs_consent(actor, saved):
    project, deaths = make_registry(actor), registry()[0]["deaths"]
    with pytest.raises(InputError, match=r"mean other records.*--drop-answers"):
        refresh_project(actor, project.id, sources={"deaths": saved(deaths.assign(id=deaths["id"].array[::-1]))})
    assert open_project(actor, project.id) == project


@pytest.mark.parametrize("ids", ["shuffled", "row numbers"])
def test_among_many_sources_only_the_answers_on_the_renumbered_one_are_dropped(actor, saved, ids):
    visits = registry(40)[0]["visits"]
    visits = visits if ids == "shuffled" else visits.drop(columns="id")
    project = make_registry(actor, ("patients", "deaths"), link=False, size=40)
    add_table(actor, project.id, "visits", visits)
    combine_sources(actor, project.id)
    first = link_here(actor, project.id).run_id
    turned = visits[::-1].assign(id=visits["id"].array) if ids == "shuffled" else visits[::-1]
    visit = "visits|v1" if ids == "shuffled" else "visits|2"
    patient, death = registry(40)[1].query("source == 'deaths' and entity != id").iloc[0][["entity", "id"]]
    kept, dropped = [f"patients|{patient}", f"deaths|{death}", False], [visit, "deaths|b9", True]
    correct(actor, project.id, pd.DataFrame([kept, dropped], columns=["a_id", "b_id", "match"]))

    def answers():
        return sorted(labels_of(actor, project.id).pairs.iloc[:, :3].to_numpy().tolist())

    with pytest.raises(AnswersCannotFollow, match=r"answers on visits \(1\).*--drop-answers"):
        refresh_project(actor, project.id, sources={"visits": saved(turned)})
    refresh_project(actor, project.id, sources={"visits": saved(turned)}, drop_answers=True)
    assert answers() == [kept]
    assert entity_of(actor, project.id, kept[0]) != entity_of(actor, project.id, kept[1])
    assert entity_of(actor, project.id, visit) != entity_of(actor, project.id, "deaths|b9")

    refresh_project(actor, project.id, sources={"deaths": saved(registry(40)[0]["deaths"][::-1])})
    assert answers() == [kept]
    use_run(actor, project.id, first)
    assert answers() == [kept, dropped]


@pytest.mark.parametrize("side", ["b", "a"])
def test_a_column_that_was_taken_out_of_the_download_is_not_carried_by_a_refresh(actor, saved, tmp_path, side):
    project = make_project(actor, A, B) if side == "b" else make_project(actor, pd.concat([A, B]))
    table = B if side == "b" else pd.concat([A, B])
    choose_columns(actor, project.id, side, table.columns, table.columns.drop("surname"))
    outputs = {name: str(tmp_path / f"{name}.csv") for name in ("out", "changes")}
    refresh_project(actor, project.id, carry=True, **{side: saved(table[:-5])}, **outputs)
    for file in outputs.values():
        columns = pd.read_csv(file).columns
        assert columns.str.startswith("street").any()
        assert list(columns[columns.str.startswith("surname")]) == (["surname_a"] if side == "b" else [])


def test_numbers_in_the_first_column_are_the_ids(actor):
    project = make_project(actor, A.rename(columns={"id": "Member No"}), B.rename(columns={"id": "Ref"}), link=False)
    assert [one.layout.id_columns for one in current_files(actor, project.id).values()] == [("Member No",), ("Ref",)]
    for name in ("Phone No", "NHS number", "Part No"):
        project = make_project(actor, A.rename(columns={"id": name}), link=False)
        assert current_files(actor, project.id)["a"].layout.id_columns == ()


def test_answers_follow_a_file_to_another_id_and_into_its_next_version(actor):
    project = make_project(actor, A, B, a=Source(id=()))
    partner = result_of(actor, project.id)["b_id"]
    row = partner.index[partner != ""][0]
    reject_links(actor, project.id, [(row, partner[row])])
    use_upload(actor, project.id, "a", Upload.of(current_files(actor, project.id)["a"]), Source(id=("id",)))
    done(actor, start_link(actor, project.id))
    commit_draft(actor, project.id, repeat(actor, project.id, a=A.iloc[::-1]).draft.run.id)
    a_id = A["id"][int(row) - 1]
    assert labels_of(actor, project.id).pairs.iloc[:, :3].to_numpy().tolist() == [[a_id, partner[row], False]]
    assert result_of(actor, project.id)["b_id"][a_id] != partner[row]


@pytest.mark.parametrize(
    ("left", "withdrawn"), [("bcde", "a"), ("acde", "b"), ("abce", "e"), ("abcd", "e"), ("ce", "bce"), ("abcde", "")]
)
def test_links_of_records_that_leave_one_file_are_withdrawn(actor, scored, left, withdrawn):
    scores = [("a", "b", 0.9), ("a", "c", 0.9), ("b", "c", 0.9), ("d", "e", 0.9)]
    project = scored(named("abcde"), None, scores)
    score(actor, project, scores, a=named(left[::-1]))
    links = latest_changes(actor, project).links
    assert (set(links["change"]) <= {"withdrawn"}, "".join(sorted(links["a_id"]))) == (True, withdrawn)


def test_links_of_records_that_leave_one_of_many_sources_are_withdrawn(actor):
    project, before = make_registry(actor), registry()[0]["deaths"]
    entities = pd.concat(result_tables(actor, project.id))
    linked = entities[entities.duplicated("entity_id", keep=False) & (entities["source"] == "deaths")]["id"].head(10)
    changes = repeat(actor, project.id, deaths=before[~before["id"].isin(linked)]).changes
    gone = changes.links.query("change == 'withdrawn'")
    assert {f"deaths|{one}" for one in linked} <= {*gone["a_id"], *gone["previous_b_id"]}


def test_a_refresh_says_that_queued_cases_leave(actor, scored):
    scores = [("a", "x", 0.6), ("b", "y", 0.6)]
    project = scored(named("ab"), named("xy"), scores, review="ab")
    score(actor, project, scores, "a", "refresh", b=named("xyz"))
    assert latest_changes(actor, project).notes[-1].startswith("Unanswered cases that leave the queue")
    assert latest_changes(actor, project).notes[-1].endswith(": 1.")


def test_a_refit_in_the_background_waits_if_it_would_add_many_links(actor, scored):
    few, many = (
        [(a, b, p if a == "a" else q) for a, b in zip("abc", "xyz", strict=True)] for p, q in [(0.9, 0.1), (0.9, 0.9)]
    )
    project = scored(named("abc"), named("xyz"), few)
    score(actor, project, many, reason="learnt during review", waits="on a change")
    assert links_of(actor, project) == "ax"
    assert preview_draft(actor, project).objections == ["The links of 2 records would change, and 1 are linked now."]
    score(actor, project, many, waits="on a loss")
    assert (links_of(actor, project), preview_draft(actor, project)) == ("ax by cz", None)


def test_the_note_on_few_links_follows_the_threshold(actor):
    project = make_project(actor, A, B, threshold=1.0)
    assert "0 of 80 were linked" in " ".join(run_in_force(actor.ws, project.id).notes)
    for threshold, noted in ((0.5, False), (1.0, True)):
        done(actor, start_threshold(actor, project.id, threshold))
        assert ("of 80 were linked" in " ".join(run_in_force(actor.ws, project.id).notes)) == noted


def test_a_project_does_not_replace_the_table_of_another(actor, project, saved, tmp_path):
    other, file = make_project(actor, A.head(70), B, name="Other"), tmp_path / "out.sqlite"
    refresh_project(actor, project.id, b=saved(B.iloc[::-1]), out=f"sqlite:///{file}#links")
    with pytest.raises(InputError, match="result of another project"):
        refresh_project(actor, other.id, b=saved(B.iloc[::-1]), out=f"sqlite:///{file}#main.LINKS")
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT count(*) FROM links").fetchone() == (80,)
    refresh_project(actor, project.id, b=saved(B), out=f"sqlite:///{file}#links")
    refresh_project(actor, other.id, b=saved(B.iloc[::-1]), out=f"sqlite:///{file}#links", replace=True)
