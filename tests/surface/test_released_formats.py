"""What each released version wrote still opens. `python -m scripts.keep_formats` adds a version."""

import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import erl_core
from erl_core.workspace.accounts.services import accounts
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.backups import restore_backup
from erl_core.workspace.lookup.services.tokens import list_tokens
from erl_core.workspace.privacy.services.erasing import plan_erasure
from erl_core.workspace.projects.services.projects import list_projects, open_project
from erl_core.workspace.quality.services import quality, signoffs
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services import review
from erl_core.workspace.runs.services.drafts import commit_draft
from erl_core.workspace.runs.services.questions import next_question
from tests.harness.projects import link_here
from tests.harness.upkeep import ERASED, NAME, kept_state

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROJECTS = ("people", "products", "duplicates")


def folders_with(pattern):
    return sorted(path.parent.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob(pattern))


@pytest.fixture(params=folders_with("*/workspace.zip"))
def kept(request):
    return FIXTURES / request.param


@pytest.fixture(params=folders_with("*/registry"))
def kept_with_entities(request):
    return FIXTURES / request.param


@pytest.fixture(params=["workspace", "backup"])
def unpack(request, tmp_path):
    """Gives a version's workspace, from the copy of its folder or from its backup."""

    def unpacked(kept):
        opening = shutil.unpack_archive if request.param == "workspace" else restore_backup
        opening(kept / f"{request.param}.zip", tmp_path / "opened")
        return tmp_path / "opened"

    return unpacked


def decisions(table):
    names = ("a_id", "b_id", "decided_by", "source", "id", "cluster_id", "entity_id")
    return table[[name for name in names if name in table]].to_numpy().tolist()


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", folders_with("*/*/a.csv"))
def test_a_saved_model_decides_as_it_did(name):
    files = sorted((FIXTURES / name).glob("[ab].csv"))
    result = (erl_core.link if files[1:] else erl_core.dedupe)(*files, model=FIXTURES / name / "model")
    assert decisions(result.table) == decisions(read(FIXTURES / name / "applied.csv"))


def test_a_saved_index_finds_what_it_did(kept_with_entities):
    people = kept_with_entities / "people"
    found = erl_core.Index.load(people / "index").lookup(read(people / "a.csv"), n=1)
    pd.testing.assert_frame_equal(found[["query", "b_id", "verdict"]].astype(str), read(people / "found.csv"))


def test_many_sources_keep_their_entities_and_tokens(kept_with_entities, tmp_path):
    kept = kept_with_entities / "registry"
    result = erl_core.unify(sorted((kept / "sources").iterdir()), model=kept / "model")
    assert decisions(result.table) == decisions(read(kept / "applied.csv"))
    shutil.unpack_archive(kept_with_entities / "workspace.zip", tmp_path)
    with open_workspace(tmp_path) as ws:
        [project] = [one for one in list_projects(local_actor(ws)) if one.name == "Registry"]
        assert decisions(pd.concat(result_tables(local_actor(ws), project.id))) == decisions(
            read(kept / "exported.csv")
        )
        assert [token.name for token in list_tokens(local_actor(ws), project.id)] == ["Front desk"]


def test_a_settings_file_is_obeyed(kept):
    result = erl_core.link(kept / "people" / "a.csv", kept / "people" / "b.csv", config=kept / "settings.toml")
    linked = result.table["b_id"][result.table["b_id"] != ""]
    assert linked.is_unique and len(linked) > 40
    assert "k = 8\n" in result.settings


def test_a_workspace_gives_the_same_results_and_work_goes_on_in_it(kept, unpack):
    with open_workspace(unpack(kept)) as ws:
        actor = local_actor(ws)
        projects = {project.name: project.id for project in list_projects(actor)}
        assert [account.name for account in accounts.list_accounts(actor)] == ["ada"]
        for name in PROJECTS:
            exported = pd.concat(result_tables(actor, projects[name]))
            assert decisions(exported) == decisions(read(kept / name / "exported.csv"))
            assert len(quality.trend(actor, projects[name])) == 1
        (signed,) = signoffs.list_signoffs(actor, projects["people"])
        assert signoffs.export_signoff(actor, projects["people"], signed.id).content
        card = review.next_card(actor, projects["products"])
        review.answer(actor, projects["products"], card.lease.id, [])
        link_here(actor, projects["products"])
        assert (pd.concat(result_tables(actor, projects["products"]))["decided_by"] == "clerk").sum() == 4


@pytest.mark.parametrize("release", folders_with(f"*/{NAME}.json"))
def test_a_project_in_long_use_keeps_its_draft_questions_standards_erasure_and_log(release, unpack):
    expected = json.loads((FIXTURES / release / f"{NAME}.json").read_bytes())
    with open_workspace(unpack(FIXTURES / release)) as ws:
        actor = local_actor(ws)
        [project_id] = [one.id for one in list_projects(actor) if one.name == NAME]
        assert kept_state(actor, project_id) == expected and all(expected.values())
        assert next_question(actor, project_id)
        assert plan_erasure(actor, project_id, ERASED) is None
        commit_draft(actor, project_id, expected["draft"])
        assert open_project(actor, project_id).run_id == expected["draft"]


def test_answers_that_a_refresh_of_the_first_release_cancelled_are_back(tmp_path):
    shutil.unpack_archive(FIXTURES / "0.1.0" / "workspace.zip", tmp_path)
    with duckdb.connect(tmp_path / "erlink.duckdb") as database:
        # These are the rows with which that release reopened a case.
        [(reopened,)] = database.execute("""
            INSERT INTO judgements (id, seq, project_id, a_id, clerk, purpose, verdict, a_version, b_version)
            SELECT DISTINCT
                'refresh', (FROM next_seq), project_id, a_id, 'ada', 'reopening', 'reopened', a_version, b_version
            FROM live_judgements
        """).fetchall()
        assert reopened and not database.execute("FROM live_judgements").fetchall()
    with open_workspace(tmp_path) as ws:
        for project in list_projects(actor := local_actor(ws)):
            exported = pd.concat(result_tables(actor, project.id))
            assert decisions(exported) == decisions(read(FIXTURES / "0.1.0" / project.name / "exported.csv"))
