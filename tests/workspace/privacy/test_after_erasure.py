"""After an erasure every screen, download, lookup and refresh works, and other records are as they were."""

import io
import re
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from erl_core.domain.settings.neural import Route, Routing
from erl_core.domain.tasks import UNIFY
from erl_core.intake.example import people
from erl_core.server import downloads
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, try_lookup
from erl_core.workspace.privacy.services.erasing import erase_records
from erl_core.workspace.projects.services.projects import create_project, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.results import find_links
from erl_core.workspace.results.store.results import LinkFilter
from erl_core.workspace.review.services import review
from erl_core.workspace.runs.services.scheduled import refresh_project
from tests.harness.lookups import index_here
from tests.harness.projects import link_here, make_project
from tests.harness.sources import add_table
from tests.harness.traces import traces
from tests.harness.walking import Walker
from tests.harness.workers import jobs_here

PLANTED = ID, NAME = "aa0zyxid", "Wurzelbrumft"
TABLES = ("links", "unlinked", "labels", "judgements", "merged", "retired")


def begin(kind, actor):
    """A project in which the planted record has a partner, and the name and the table of its source."""
    a, routing = people(30).a, Routing(clerks=Route(by="budget", value=6))
    b = a[:20].assign(id=lambda table: "b" + table["id"])
    a.loc[0, ["id", "surname"]] = PLANTED
    if kind == "two files":
        return make_project(actor, a, b, routing=routing).id, "a", a
    if kind == "one file":
        return make_project(actor, both := pd.concat([a, b]), routing=routing).id, "a", both
    project_id = create_project(actor, "Test", UNIFY).id
    for name, table in (("clinic", a), ("visits", b)):
        add_table(actor, project_id, name, table)
    combine_sources(actor, project_id)
    update_settings(actor, project_id, routing=routing)
    return link_here(actor, project_id).id, "clinic", a


def downloaded(actor, project_id, name):
    return b"".join(downloads._chunks(actor.ws, downloads.DOWNLOADS[name](actor, project_id)))


def others_in(actor, project_id, names):
    """Each download's rows, without those that name the planted record or its partner."""
    tables = {
        name: pd.read_csv(io.BytesIO(downloaded(actor, project_id, name)), dtype="str", na_filter=False)
        for name in names
    }
    own = re.compile(rf"{ID}|erased-|\bb{people(30).a['id'][0]}\b")
    return {
        name: [row for row in table.to_dict("records") if not own.search(str(row))] for name, table in tables.items()
    }


@pytest.fixture(scope="module", params=["two files", "one file", "many sources"])
def erased(request, tmp_path_factory):
    with Workspace(path := tmp_path_factory.mktemp("erased") / "workspace") as ws:
        project_id, source, table = begin(request.param, actor := local_actor(ws))
        for _ in range(4):
            card = review.next_card(actor, project_id)
            review.answer(actor, project_id, card.lease.id, card.ticked or card.shown[:1], note="Looked twice")
        links = find_links(actor, project_id, LinkFilter()).table
        assert links["a_id"].str.endswith(ID).any()
        accept_links(actor, project_id, list(zip(links["a_id"], links["other_id"], strict=True))[:3])
        sign_off(actor, project_id, "March")
        before = others_in(actor, project_id, TABLES[:4] if request.param == "two files" else TABLES)
        assert erase_records(actor, project_id, [(source, ID)]) == 1
    return SimpleNamespace(path=path, id=project_id, source=source, table=table, before=before)


@pytest.fixture
def actor(erased, tmp_path):
    with Workspace(shutil.copytree(erased.path, tmp_path / "copy")) as ws:
        yield local_actor(ws)


def test_every_screen_and_tab_opens_and_its_downloads_work(erased, tmp_path):
    walker = Walker(erased.path, tmp_path / "copy", erased.id, "", lambda _: "", None, lambda *_: False)
    with jobs_here():
        walker.walk(lambda use: use.only_shows or use.address)
    assert not walker.faults, "\n".join(walker.faults)
    assert {"Download sign-off", "Download all judgements", "Download report"} <= {use.label for use in walker.used}
    assert traces(tmp_path / "copy", PLANTED) == {}


def test_the_other_records_have_the_same_links_and_answers_in_every_download(actor, erased):
    assert all(erased.before[name] for name in TABLES[:4])
    assert others_in(actor, erased.id, erased.before) == erased.before


def test_a_lookup_finds_the_others_and_never_the_erased(actor, erased):
    index_here(actor.ws, erased.id)
    records = erased.table.set_index("id")
    answered = {one.rpartition("|")[2] for row in erased.before["labels"] for one in row.values()}
    unanswered = next(one for one in records.index[1:] if one not in answered and f"b{one}" not in answered)
    gone, other = (try_lookup(actor, erased.id, records.loc[one].to_dict()) for one in (ID, unanswered))
    LOOKUP_SERVER.stop()
    assert other.verdict == "match" and other.candidates[0].b_id.endswith(unanswered)
    assert not re.search("|".join(PLANTED), str(gone.candidates))


def test_a_refresh_without_the_record_changes_no_other_link_or_answer(actor, erased, tmp_path):
    erased.table[1:].to_csv(tmp_path / "next.csv", index=False)
    with jobs_here():
        report = refresh_project(actor, erased.id, sources={erased.source: str(tmp_path / "next.csv")})
    assert report["new"] == report["changed"] == 0 and "erased" not in str(report)
    now = others_in(actor, erased.id, ["links", "labels"])
    assert now["labels"] == erased.before["labels"]
    ends = 3 if erased.source == "clinic" else 2
    assert [[*row.values()][:ends] for row in now["links"]] == [
        [*row.values()][:ends] for row in erased.before["links"]
    ]
    assert traces(actor.ws.path, PLANTED) == {}
