"""A workspace with a team, made once and copied for each test."""

import io
import json
import shutil

import pandas as pd
import pytest

from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.accounts.services.accounts import add_account, set_membership
from erl_core.workspace.core.services.access import COOKIE, local_actor
from erl_core.workspace.core.services.jobs import stop_jobs
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import create_project, list_projects, open_project
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.projects import make_project
from tests.harness.review import PASSWORD, signed_in
from tests.harness.server import Server

CASES = 60
PRIVATE = "hypertension"
"""In a column of B that is not compared."""
TEAM = {"maria": "manager", "ana": "analyst", "carl": "clerk", "cleo": "clerk"}
OUTSIDERS = {"olga": "analyst", "otto": "clerk"}


def furnish(path, example, one_file_example):
    """The team works on People and Duplicates, with no checks on its clerks. The outsiders work on Elsewhere."""
    routing = Routing(clerks=Route(by="budget", value=CASES))
    with Workspace(path) as ws:
        owner = local_actor(ws)
        for name, role in (TEAM | OUTSIDERS).items():
            add_account(owner, name, role, PASSWORD)
        set_membership(owner, create_project(owner, "Elsewhere").id, OUTSIDERS)
        files = {"Duplicates": [one_file_example.a], "People": [example.a, example.b.assign(diagnosis=PRIVATE)]}
        for name, tables in files.items():
            project = make_project(owner, *tables, name=name, routing=routing)
            set_membership(owner, project.id, TEAM)
            change_policy(owner, project.id, second_share=0, known_share=0)
    return path


class Office:
    """Each user is an attribute, and signed in. `id` is the project People."""

    def __init__(self, furnished, folder):
        self.ws = Workspace(shutil.copytree(furnished, folder / "workspace"))
        for name in TEAM | OUTSIDERS:
            setattr(self, name, signed_in(self.ws, name))
        ids = {project.name: project.id for project in list_projects(self.maria)}
        self.id, self.duplicates, self.elsewhere = ids["People"], ids["Duplicates"], ids["Elsewhere"]
        self.run_id = open_project(self.maria, self.id).run_id

    def card(self, actor, desk="review"):
        return review.next_card(actor, self.id, desk)

    def answer(self, actor, *places, desk="review", **options):
        """Choose the candidates at these places of the user's next card, and return the card."""
        card = self.card(actor, desk)
        review.answer(actor, self.id, card.lease.id, [card.shown[place] for place in places], desk=desk, **options)
        return card

    def labels(self, project_id=None):
        pairs = labels_of(self.maria, project_id or self.id).pairs
        return {(a_id, b_id): match for a_id, b_id, match in pairs[["a_id", "b_id", "match"]].to_numpy()}

    def partners(self):
        return {pair for pair, match in self.labels().items() if match}

    def serve(self, **options):
        self.ws.close()
        self.server = Server(self.ws.path, **options)
        return self.server

    def request(self, actor, path, method="GET", body=None, **headers):
        cookie = {"Cookie": f"{COOKIE}={actor.session}"} if actor else {}
        return self.server.request(path, method, body, cookie | headers)

    def send(self, actor, desk="review", project_id=None, **message):
        """The status and the reply, as the card would get them."""
        status, _, body = self.request(actor, f"/desk/{project_id or self.id}/{desk}", "POST", json.dumps(message))
        return status, json.loads(body)

    def download(self, name, project_id=None):
        status, _, body = self.request(self.maria, f"/download/{project_id or self.id}/{name}")
        assert status == 200, body
        return pd.read_csv(io.BytesIO(body), dtype=str, keep_default_na=False)


@pytest.fixture(scope="session")
def furnished(tmp_path_factory, example, one_file_example):
    return furnish(tmp_path_factory.mktemp("furnished") / "workspace", example, one_file_example)


@pytest.fixture
def office(furnished, tmp_path):
    """A copy of the team's workspace, open in this process."""
    office = Office(furnished, tmp_path)
    with office.ws:
        yield office
        stop_jobs(office.ws)


@pytest.fixture(scope="module")
def served(furnished, tmp_path_factory):
    """A copy that a server has open, for all the tests of a file."""
    office = Office(furnished, tmp_path_factory.mktemp("served"))
    with office.serve():
        yield office
