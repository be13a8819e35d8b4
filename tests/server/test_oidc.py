"""Signing in through a small OpenID Connect provider on this machine."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from erl_core.workspace.accounts.services.accounts import add_account, change_account
from erl_core.workspace.core.services.access import COOKIE
from tests.harness.office import Office

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "only"}) for _ in range(2))


class Provider(BaseHTTPRequestHandler):
    """The test plays the provider's sign-in page, and leaves the ID token in `server.token`."""

    def do_GET(self):
        issuer = self.server.issuer
        names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
        replies = {"/jwks_uri": {"keys": [KEY.as_dict(private=False)]}, "/userinfo_endpoint": self.server.userinfo}
        self.reply(replies.get(self.path, {name: f"{issuer}/{name}" for name in names} | {"issuer": issuer}))

    def do_POST(self):
        self.server.asked = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.reply({"access_token": "unused", "token_type": "Bearer", "id_token": self.server.token})

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture(scope="module")
def served(furnished, tmp_path_factory):
    office = Office(furnished, tmp_path_factory.mktemp("served"))
    for name in ("kim@example.org", "gone@example.org"):
        add_account(office.maria, name, "clerk", None)
    change_account(office.maria, "gone@example.org", enabled=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as office.provider:
        issuer = office.provider.issuer = f"http://127.0.0.1:{office.provider.server_port}"
        threading.Thread(target=office.provider.serve_forever, daemon=True).start()
        env = {"ERLINK_OIDC_ISSUER": issuer, "ERLINK_OIDC_CLIENT_ID": "erlink", "ERLINK_OIDC_CLIENT_SECRET": "secret"}
        with office.serve(env=env | {"no_proxy": "127.0.0.1"}):
            yield office
        office.provider.shutdown()


def come_back(office, key=KEY, state=None, userinfo=None, **changes):
    """What erlink asked of the provider, and the status and headers with which it took the user back."""
    office.provider.userinfo = {"sub": "1"} | (userinfo or {})
    _, headers, _ = office.request(None, "/sign-in/oidc?next=/review")
    asked, now = dict(parse_qsl(urlsplit(headers["Location"]).query)), int(time.time())
    claims = {"iss": office.provider.issuer, "aud": "erlink", "sub": "1", "iat": now, "exp": now + 600}
    claims |= {"nonce": asked["nonce"], "email": "Kim@example.org", "email_verified": True} | changes
    claims = {name: value for name, value in claims.items() if value is not None}
    office.provider.token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, key)
    address = f"/sign-in/oidc/callback?code=code&state={state or asked['state']}"
    return asked, *office.request(None, address, Cookie=headers["Set-Cookie"].partition(";")[0])[:2]


def session_cookies(headers):
    return [one.partition(";")[0] for one in headers.get_all("Set-Cookie", []) if one.startswith(f"{COOKIE}=")]


def test_a_person_whom_the_provider_confirms_gets_a_session(served):
    assert b"Sign in with your organisation" in served.request(None, "/sign-in")[2]
    asked, status, headers = come_back(served)
    assert (status, headers["Location"]) == (303, "/review")
    assert asked["redirect_uri"] == f"{served.server.url}/sign-in/oidc/callback"
    proof = hashlib.sha256(served.provider.asked["code_verifier"].encode()).digest()
    assert base64.urlsafe_b64encode(proof).decode().rstrip("=") == asked["code_challenge"]
    [cookie] = session_cookies(headers)
    assert (
        b"not a member" in served.request(None, f"/desk/{served.id}/review", "POST", '{"do": "show"}', Cookie=cookie)[2]
    )


@pytest.mark.parametrize(
    "reply",
    [
        {"email_verified": None, "xms_edov": True},
        {"email": None, "email_verified": None, "userinfo": {"email": "kim@example.org", "email_verified": True}},
    ],
    ids=["Entra", "UserInfo only"],
)
def test_providers_that_vouch_in_another_way_are_heard(served, reply):
    _, status, headers = come_back(served, **reply)
    assert (status, len(session_cookies(headers))) == (303, 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"email": "stranger@example.org"},
        {"email": "gone@example.org"},
        {"email": None},
        {"email_verified": False},
        {"email_verified": None},
        {"email_verified": None, "xms_edov": False},
        {"email_verified": None, "userinfo": {"email_verified": True}},
        {"email": None, "userinfo": {"sub": "2", "email": "kim@example.org", "email_verified": True}},
        {"key": OTHER_KEY},
        {"state": "another"},
        {"nonce": "another"},
        {"nonce": "another", "nonce_supported": False},
        {"aud": "another app"},
        {"aud": "another app", "azp": "erlink"},
        {"iss": "https://another.invalid"},
        {"exp": 1000},
    ],
    ids=" ".join,
)
def test_anything_less_is_refused(served, fault):
    _, status, headers = come_back(served, **fault)
    assert (status, session_cookies(headers)) == (401, [])
