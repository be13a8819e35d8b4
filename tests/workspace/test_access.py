"""Every service, route and page, tried by each role, by members of another project, and signed out."""

import importlib
import inspect
import json
import pkgutil
import re
from dataclasses import fields

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from erl_core import workspace
from erl_core.domain.errors import Forbidden
from erl_core.server.downloads import DOWNLOADS
from erl_core.server.routes import ROUTES
from erl_core.server.screens import SCREENS
from erl_core.workspace.core.services.access import COOKIE, SERVICES, Actor, actor_for, local_actor
from erl_core.workspace.lookup.screens.routes import ROUTES as BY_TOKEN
from erl_core.workspace.review.screens.routes import Message
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.office import PRIVATE
from tests.harness.review import PASSWORD, sign_in

CLERKS, ANALYSTS, MANAGERS = {"carl", "ana", "maria"}, {"ana", "maria"}, {"maria"}
"""Who may do what is open to a role, in the project People."""
USERS = ["carl", "ana", "maria", "otto", "olga", None]

FOR_CLERKS = """
    accounts.change_own_password accounts.sign_out overview.overview projects.list_projects projects.open_project
    queueing.queue_progress review.answer review.check_seat review.last_answer review.my_answers review.next_card
    overview.project_status review.add_group review.keep_note review.revisit review.search review.skip review.undo
"""
FOR_MANAGERS = """
    accounts.add_account accounts.change_account accounts.list_accounts accounts.project_members accounts.set_membership
    audits.ask_second_answers audits.cancel_audit audits.enlarge_for_group audits.left_in_groups
    audits.ask_missing_looks audits.plan_audit audits.release_audit audits.start_audit backups.back_up
    extracts.open_extract deleting.delete_project quality.set_targets scheduled.refresh_project signoffs.sign_off
    extracts.open_handover scheduled.labels_by_name
    signoffs.withdraw_signoff team.export_judgements team.recent_cases team.set_aside team.team_report
    team.describe_records tokens.allow_matching tokens.list_tokens tokens.make_token tokens.revoke_token
    access_log.export_accesses access_log.recent_accesses erasing.erasable_sources erasing.erase_records
    erasing.plan_erasure keeping.remove_items keeping.set_retention keeping.space_used scheduled.find_project
"""
"""All other services are for analysts."""
OF_NO_PROJECT = """
    accounts.add_account accounts.change_account accounts.change_own_password accounts.list_accounts accounts.sign_out
    backups.back_up example.create_example example.ensure_example extracts.open_extract files.folder_files
    databases.connection_names databases.database_tables databases.table_address
    extracts.open_handover scheduled.labels_by_name
    files.folder_path projects.create_project projects.list_projects scheduled.refresh_project
    erasing.plan_erasure scheduled.find_project
"""
NOT_SERVICES = {"review_queues.seated"}
PAGES = dict.fromkeys(SCREENS, ANALYSTS) | {"projects": CLERKS, "review": CLERKS}
PAGES |= {"team": MANAGERS, "privacy": MANAGERS}


def functions_with_an_actor():
    for found in pkgutil.walk_packages(workspace.__path__, f"{workspace.__name__}."):
        if "screens" in found.name.split("."):
            continue
        module = importlib.import_module(found.name)
        for name, function in inspect.getmembers(module, inspect.isfunction):
            own = not name.startswith("_") and re.search(rf"^(def {name}\(|{name} = )", inspect.getsource(module), re.M)
            if own and "actor" in inspect.signature(function).parameters:
                yield f"{found.name.rpartition('.')[2]}.{name}", function


class Admitted(Exception):
    pass


class Knocking(Actor):
    """Stops a service just after its real check, so that the table deletes no project and starts no job."""

    def require(self, role, project_id=None):
        super().require(role, project_id)
        raise Admitted


def test_every_service_admits_just_its_roles_and_members(office):
    found = {name: function for name, function in functions_with_an_actor() if name not in NOT_SERVICES}
    assert [name for name, function in found.items() if function not in SERVICES] == []
    assert {*FOR_CLERKS.split(), *FOR_MANAGERS.split(), *OF_NO_PROJECT.split()} <= found.keys()
    assert actor_for(office.ws, {}) is None
    signed_out = Actor(office.ws, "maria", office.maria.role, "a token that has ended")
    for name, service in found.items():
        expected = CLERKS if name in FOR_CLERKS.split() else MANAGERS if name in FOR_MANAGERS.split() else ANALYSTS
        arguments, admitted = {"project_id": office.id}, set()
        if name in OF_NO_PROJECT.split():
            arguments = {}
            expected = expected | {other for own, other in [("carl", "otto"), ("ana", "olga")] if own in expected}
        for user in USERS:
            actor = getattr(office, user) if user else signed_out
            with pytest.raises((Admitted, Forbidden)) as outcome:
                service(Knocking(*(getattr(actor, field.name) for field in fields(Actor))), **arguments)
            admitted |= {user} if outcome.type is Admitted else set()
        assert admitted == expected, name


def test_disputes_scores_and_checks_are_the_managers(office):
    for actor in (office.carl, office.ana):
        for service in (review.next_card, review.my_answers, review.last_answer):
            with pytest.raises(Forbidden, match="manager role"):
                service(actor, office.id, desk="disputes")
    for change in ({"show_scores": True}, {"second_share": 0}, {"known_share": 0}, {"lease_minutes": 1}):
        with pytest.raises(Forbidden, match="manager role"):
            change_policy(office.ana, office.id, **change)
        change_policy(local_actor(office.ws), office.id, **change)


def drawn(office, user, screen):
    """All that the server sends for a screen's address, as text."""
    cookie = {"Cookie": f"{COOKIE}={getattr(office, user).session}"} if user else {}
    ask, sent = BackMsg(), []
    ask.rerun_script.page_name = "" if screen == "projects" else screen
    ask.rerun_script.query_string = f"project={office.id}"
    address = f"ws://127.0.0.1:{office.server.port}/_stcore/stream"
    with connect(address, origin=office.server.url, additional_headers=cookie, proxy=None, max_size=None) as stream:
        stream.send(ask.SerializeToString())
        while not (sent and sent[-1].HasField("script_finished")):
            sent.append(ForwardMsg.FromString(stream.recv(120)))
    return "".join(str(message) for message in sent if message.HasField("delta"))


def test_a_deep_link_on_a_cold_server_leads_to_the_sign_in_page(served, page):
    """It is the first test here to use the server, so no script has run yet."""
    address = f"{served.server.url}/results?project={served.id}"
    page.goto(address)
    sign_in(page, "carl")
    assert page.url == address
    expect(page.get_by_text("This needs the analyst role")).to_be_visible()
    assert page.get_by_test_id("stSidebar").get_by_role("link").count() == 2
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to erlink")).to_be_visible()
    assert page.request.post(f"{served.server.url}/desk/{served.id}/review", data={"do": "show"}).status == 401


@pytest.mark.parametrize("screen", PAGES)
def test_every_page_admits_just_its_roles_and_members(served, screen):
    for user in reversed(USERS):
        text = drawn(served, user, screen)
        refused = any(words in text for words in ("Sign in first", "This needs the"))
        if user in ("otto", "olga"):
            assert not any(secret in text for secret in (served.id, "People", PRIVATE)), user
            assert refused or "No project is open" in text or screen == "projects"
        else:
            assert refused != (user in PAGES[screen]), user
            assert "Something went wrong" not in text
        if refused:
            assert not any(kind in text for kind in ("dataframe", "plotly", "metric", "bidi_component", "/download/"))
        assert user or "People" not in text


def test_every_route_admits_just_its_roles_and_members(served):
    assert {route.path for route in ROUTES} == {
        "/download/{project_id}/{name}",
        "/desk/{project_id}/{desk}",
        "/control/{command}",
        "/sign-in",
        "/sign-in/oidc",
        "/sign-in/oidc/callback",
        *(route.path for route in BY_TOKEN),  # test_lookup_routes.py tries these.
    }
    asked = "experiment=x&table=x&id=x&version=x&column=x"
    table = [(f"/download/{served.id}/{name}?{asked}", None, ANALYSTS) for name in DOWNLOADS]
    table = [
        (path, body, MANAGERS if "judgements" in path or "access-log" in path else who) for path, body, who in table
    ]
    for action in Message.model_fields["do"].annotation.__args__:
        table.append((f"/desk/{served.id}/review", {"do": action}, ANALYSTS if action == "more" else CLERKS))
        table.append((f"/desk/{served.id}/disputes", {"do": action}, MANAGERS))
    table += [("/control/user-list", {}, set()), ("/media/anything.csv", None, ANALYSTS | {"olga"})]
    for path, body, expected in table:
        request = ("GET", None) if body is None else ("POST", json.dumps(body))
        statuses = {user: served.request(user and getattr(served, user), path, *request)[0] for user in USERS}
        assert {user for user, status in statuses.items() if status not in (401, 403)} == expected, (path, body)
        assert max(statuses.values()) < 500, (path, body)
    for actor in (None, served.carl):
        assert served.request(actor, "/_stcore/upload_file/a/b", "PUT", b"x")[0] == 403


def test_one_project_gives_no_way_into_another(served):
    card = served.send(served.carl, do="show")[1]["card"]
    assert served.send(served.otto, project_id=served.elsewhere, do="search", id=card["id"], text="a")[0] == 400
    assert served.request(served.olga, f"/download/{served.elsewhere}/settings?run={served.run_id}")[0] == 400


def test_a_card_holds_no_id_score_or_hidden_column(served, example):
    sent = json.dumps(served.send(served.carl, do="show")[1])
    assert not any(f'"{record_id}"' in sent for record_id in [*example.a["id"], *example.b["id"]])
    assert PRIVATE not in sent and '"probability": 0' not in sent and "purpose" not in sent


@pytest.mark.parametrize("body", ["", "[]", "{", '{"do": "drop"}', '{"do": "answer", "chosen": ["b1"]}'])
def test_a_malformed_message_gets_an_error(served, body):
    assert served.request(served.carl, f"/desk/{served.id}/review", "POST", body)[0] == 400


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_a_tls_proxy(served):
    def post(address, **headers):
        return served.request(None, address, "POST", f"name=cleo&password={PASSWORD}", **headers)

    proxy = {"Host": "links.example.org", "Origin": "https://links.example.org", "X-Forwarded-Proto": "https"}
    status, headers, _ = post("/sign-in?next=/review", **proxy)
    assert (status, headers["Location"]) == (303, "/review")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(headers["Set-Cookie"].split("; "))
    assert post("/sign-in?next=//elsewhere.invalid")[1]["Location"] == "/"
    assert post("/sign-in", Origin="https://elsewhere.invalid")[0] == 403
    assert b"<b>" not in served.request(None, "/sign-in", "POST", "name=<b>&password=x")[2]
