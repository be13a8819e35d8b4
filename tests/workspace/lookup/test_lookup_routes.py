"""The routes for other programs, and the Look up tab, on a real server."""

import json
import re
from urllib.parse import urlencode

import jsonschema
import pytest
from playwright.sync_api import expect

from erl_core.domain.site import SITE
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.lookup.screens.routes import ROUTES
from erl_core.workspace.lookup.services.tokens import list_tokens, make_token, revoke_token
from tests.harness import lookups as specified
from tests.harness.browser import choose, click, settle, unfold
from tests.harness.office import PRIVATE, Office
from tests.harness.review import sign_in


@pytest.fixture(scope="module")
def desk(furnished, tmp_path_factory, example):
    """A server with tokens, which has to build its index. `record` is an A record, and `partner` its B record."""
    office = Office(furnished, tmp_path_factory.mktemp("lookups"))
    columns = ["first_name", "surname", "town"]
    also = ["date_of_birth", "street", "postcode"]
    office.tokens = {
        name: make_token(office.maria, office.id, name, columns, also_matches=also) for name in ("good", "revoked")
    }
    office.tokens["slow"] = make_token(office.maria, office.id, "slow", columns, also_matches=also, per_minute=200)
    office.tokens["narrow"] = make_token(office.maria, office.id, "narrow", ["surname"])
    office.tokens["other"] = make_token(office.maria, office.duplicates, "other", columns)
    specified.index_here(office.ws, office.duplicates)
    revoke_token(office.maria, office.id, list_tokens(office.maria, office.id)[1].id)
    cases = run_in_force(office.ws, office.id).load().cases
    whole = cases["b_id"].isin(example.b["id"][(example.b != "").all(axis=1)])
    link = cases[whole].sort_values("probability").iloc[-1]
    office.record = example.a.set_index("id").loc[link["a_id"]].to_dict()
    office.partner = example.b.set_index("id", drop=False).loc[link["b_id"]].to_dict()
    office.service = f"/api/v1/projects/{office.id}/reconcile/{office.tokens['good']}"
    with office.serve():
        yield office


def post(desk, body, token="good"):
    headers = {"Authorization": f"Bearer {desk.tokens[token]}"}
    body = body if isinstance(body, str) else json.dumps(body)
    status, headers, reply = desk.server.request(f"/api/v1/projects/{desk.id}/lookup", "POST", body, headers)
    return status, headers, json.loads(reply)


def fetch(desk, path, **form):
    form = urlencode({name: json.dumps(value) for name, value in form.items()})
    status, headers, body = desk.server.request(path, "POST" if form else "GET", form, {"Origin": "http://localhost:3"})
    assert (status, headers["Access-Control-Allow-Origin"]) == (200, "*"), body
    assert PRIVATE.encode() not in body
    return body


def test_every_route_refuses_no_token_a_revoked_one_another_projects_and_a_session(desk):
    parts = ["preview", "properties", "suggest-entity", "suggest-property", "suggest-type"]
    given = urlencode({"id": desk.partner["id"], "prefix": "a"})
    tried = [route for route in ROUTES if not route.path.endswith("openapi.json")]
    assert len(tried) == 3
    for route, part in [(one, part) for one in tried for part in (parts if "{part}" in one.path else [""])]:
        for method in route.methods - {"OPTIONS", "HEAD"}:
            for name, expected in {"none": 401, "revoked": 401, "other": 403, "good": 200}.items():
                token = desk.tokens.get(name, "none")
                path = route.path.format(project_id=desk.id, token=token, part=part)
                headers = {"Authorization": f"Bearer {token}"} if name != "none" and "{token}" not in route.path else {}
                body = json.dumps({"record": desk.record}) if method == "POST" else None
                status = desk.request(desk.maria, f"{path}?{given}", method, body, **headers)[0]
                assert status == expected, (path, method, name)
    as_token = {"Authorization": f"Bearer {desk.tokens['good']}"}
    assert desk.request(None, f"/download/{desk.id}/links", **as_token)[0] in (401, 403)


def test_the_manuals_request_gets_a_reply_that_fits_the_openapi_description(desk):
    page = (SITE / "docs" / "systems.md").read_text(encoding="utf-8")
    asked = json.loads(re.search(r"--json '(.*?)'", page, re.DOTALL)[1])
    description = json.loads(fetch(desk, "/api/v1/openapi.json"))
    operation = description["paths"]["/api/v1/projects/{project_id}/lookup"]["post"]

    def check(value, part):
        jsonschema.validate(value, part["content"]["application/json"]["schema"] | description)

    for body, expected in ((asked, 200), ({"records": [{"town": 3}, desk.record], "n": 1}, 200), ({}, 400)):
        check(body, operation["requestBody"])
        status, _, reply = post(desk, body)
        assert status == expected
        check(reply, operation["responses"][str(status)])
    (result,) = post(desk, {"record": desk.record})[2]["results"]
    assert (result["verdict"], result["candidates"][0]["b_id"]) == ("match", desk.partner["id"])


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "cannot be read"),
        ({"record": {"surnme": "Lee"}}, 400, "no column “surnme”"),
        ({"record": {"surname": ["Lee"]}}, 400, "record.surname"),
        ({"record": {"surname": "e" * 10_001}}, 400, "10,000 characters"),
        ({"record": {"surname": "Lee"}, "n": 51}, 400, "at n"),
        ({"records": [{"surname": "Lee"}] * 201}, 400, "200 items"),
        ({"record": {"surname": "e" * 1_000_000}}, 413, "1,000,000 bytes"),
        ({"record": {"surname": "Lee"}, "add": True}, 403, "may not add"),
    ],
    ids=range(8),
)
def test_a_bad_request_is_told_why(desk, body, status, message):
    found, _, reply = post(desk, body)
    assert found == status and message in reply["error"]


def test_a_guess_at_a_hidden_column_is_refused_and_the_rest_is_answered(desk):
    status, _, reply = post(desk, {"record": desk.record}, "narrow")
    assert status == 400 and "may not match on “first_name”" in reply["error"]
    (result,) = post(desk, {"record": {"surname": desk.partner["surname"]}, "n": 50}, "narrow")[2]["results"]
    assert desk.partner["id"] in [one["b_id"] for one in result["candidates"]]


def test_a_token_that_goes_too_fast_is_told_how_long_to_wait(desk):
    batch = {"records": [{"surname": ""}] * 200}
    assert post(desk, batch, "slow")[0] == 200
    status, headers, _ = post(desk, batch, "slow")
    assert status == 429 and 0 < int(headers["Retry-After"]) <= 60


def test_the_reconciliation_service_keeps_to_its_specification(desk):
    manifest = specified.Manifest.model_validate_json(fetch(desk, desk.service))
    assert desk.tokens["good"] not in manifest.identifierSpace + manifest.schemaSpace

    def follow(address):
        return fetch(desk, address.removeprefix(desk.server.url))

    def suggested(kind, prefix):
        service = manifest.suggest[kind]
        body = follow(f"{service.service_url}{service.service_path}?{urlencode({'prefix': prefix})}")
        return [one.id for one in specified.Suggestions.model_validate_json(body).result]

    given, family, b_id = desk.partner["first_name"], desk.partner["surname"], desk.partner["id"]
    properties = [{"pid": name, "v": [desk.record[name]]} for name in ("date_of_birth", "street", "postcode")]
    queries = {
        "whole": {"query": f"{given} {family}", "type": manifest.defaultTypes[0].id, "properties": properties},
        "turned": {"query": f"{family}, {given}", "limit": 1},
        "by street": {"query": desk.partner["street"], "type": suggested("type", "street")[0]},
        "empty": {"query": ""},
    }
    results = specified.RESULTS.validate_json(fetch(desk, desk.service, queries=queries))
    best = results["whole"].result[0]
    assert (best.id, best.name, best.description, best.match) == (b_id, f"{given} {family}", desk.partner["town"], True)
    assert [one.name for one in results["turned"].result] == [best.name]
    assert b_id in [one.id for one in results["by street"].result] and not results["empty"].result
    assert b_id in suggested("entity", best.name) and suggested("property", "BIRTH") == ["date_of_birth"]

    proposing = manifest.extend.propose_properties
    proposal = specified.Proposal.model_validate_json(follow(proposing.service_url + proposing.service_path))
    assert [one.id for one in proposal.properties] == ["first_name", "surname", "town"]
    extension = {"ids": [b_id, "nobody"], "properties": [{"id": "town"}, {"id": "diagnosis"}]}
    rows = specified.Extension.model_validate_json(fetch(desk, desk.service, extend=extension)).rows
    assert rows[b_id] == {"town": [{"str": desk.partner["town"]}], "diagnosis": []} and not rows["nobody"]["town"]
    assert family in follow(manifest.preview.url.replace("{{id}}", b_id)).decode()
    assert fetch(desk, f"{desk.service}?callback=show").startswith(b'/**/show({"versions"')
    assert desk.server.request(f"{desk.service}?callback=alert(1)")[0] == 400


def test_a_manager_tries_a_lookup_and_makes_and_revokes_a_token(desk, page):
    page.goto(f"{desk.server.url}/results?project={desk.id}")
    sign_in(page, "maria")
    page.get_by_role("tab", name="Look up").click()
    for name in ("surname", "date_of_birth", "street", "first_name"):
        page.get_by_role("textbox", name=plain(name)).fill(desk.record[name])
    click(page, "Look up")
    expect(page.get_by_text(f"Match: {desk.partner['id']}")).to_be_visible()
    unfold(page, "Make a token")
    page.get_by_label("Who or what will use it").fill("Front desk")
    click(page, "Make the token")
    desk.tokens["new"] = page.get_by_text(re.compile(r"^erl_\S+$")).inner_text()
    assert post(desk, {"record": desk.record}, "new")[0] == 200
    page.get_by_role("button", name="Change").last.click()
    choose(page, "It may also match on", "diagnosis")
    page.keyboard.press("Tab")
    click(page, "Save")
    expect(page.get_by_text("Matches on those, and on diagnosis.")).to_be_visible()
    page.get_by_role("button", name="Revoke").last.click()
    click(page, "Revoke for good")
    settle(page)
    expect(page.get_by_text("Front desk, made by")).to_have_count(0)
    assert post(desk, {"record": desk.record}, "new")[0] == 401
