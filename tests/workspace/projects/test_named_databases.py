"""A project whose files are tables in a database that the operator has named."""

import pandas as pd
import pytest

from erl_core import InputError
from erl_core.domain.tasks import UNIFY
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.privacy.services.access_log import recent_accesses
from erl_core.workspace.projects.services import databases
from erl_core.workspace.projects.services.files import current_files, use_upload
from erl_core.workspace.projects.services.projects import create_project, open_project
from erl_core.workspace.projects.services.sources import name_source
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.runs.services.scheduled import refresh_project
from tests.harness.projects import link_here


@pytest.fixture
def url(tmp_path, monkeypatch, example):
    monkeypatch.setenv("ERLINK_DATABASE_CRM", url := f"sqlite:///{tmp_path}/hush.db")
    write_table(example.a[:280], f"{url}#members")
    write_table(example.b, f"{url}#register")
    return url


@pytest.fixture
def project(actor, url):
    made = create_project(actor, "People").id
    for side, table in zip("ab", databases.database_tables(actor, "crm"), strict=True):
        use_upload(actor, made, side, databases.keep_from_database(actor, made, "crm", table))
    return link_here(actor, made).id


def test_a_version_is_a_snapshot_that_refresh_takes_again_and_no_url_is_stored(actor, project, url, example):
    write_table(example.a, f"{url}#members")
    first = current_files(actor, project)["a"]
    assert (first.name, len(first.load())) == ("crm#members", 280)
    with pytest.raises(InputError, match="one of the input tables"):
        refresh_project(actor, "People", out=f"{url}#members", replace=True)

    report = refresh_project(actor, "People", out=f"{url}#links", changes=f"{url}#changes")

    assert report["records"] == len(read_table(f"{url}#links").cells) == 300
    assert report["new"] == list(read_table(f"{url}#changes").cells["change"]).count("new") > 0
    assert databases.origins(actor, project) == {"a": ("crm", "members"), "b": ("crm", "register")}
    actor.ws.close()
    assert not [path for path in actor.ws.path.rglob("*") if path.is_file() and b"hush" in path.read_bytes()]


def test_an_analyst_can_give_no_address_or_query_and_replace_no_input(actor, project, url):
    with pytest.raises(InputError, match="No database is called"):
        databases.database_tables(actor, url)
    with pytest.raises(InputError, match="no such table"):
        databases.keep_from_database(actor, project, "crm", "SELECT * FROM members")
    with pytest.raises(InputError, match="one of the input tables"):
        databases.write_to_database(actor, project, "crm", "members", result_tables(actor, project))
    databases.write_to_database(actor, project, "crm", "links", result_tables(actor, project, ("surname",)))
    assert list(read_table(f"{url}#links").cells["surname_a"]) == list(read_table(f"{url}#members").cells["surname"])
    assert list(recent_accesses(actor, project)["what"]) == ["a result, to a database"]


def test_a_source_from_a_database_is_checked_for_duplicates_as_an_upload_is(actor, url, example):
    strangers = example.a.drop_duplicates("surname").drop_duplicates("street")
    twice = pd.concat([strangers, strangers[:60]], ignore_index=True)
    write_table(strangers, f"{url}#members")
    write_table(twice.assign(id=twice.index), f"{url}#visits")
    made = create_project(actor, "Registry", UNIFY).id
    for table in ("members", "visits"):
        name_source(actor, made, table)
        use_upload(actor, made, table, databases.keep_from_database(actor, made, "crm", table))
    assert [source.unique for source in open_project(actor, made).sources] == [True, False]
