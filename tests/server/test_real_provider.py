"""Signing in through Debian's Glewlwyd, and through nginx as the manual sets it up. Both speak TLS, on loopback."""

import gzip
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from erl_core.domain.site import SITE
from erl_core.intake.example import people
from erl_core.workspace.accounts.services.accounts import add_account
from erl_core.workspace.core.services.access import COOKIE, local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import create_project
from tests.harness.browser import settle, upload
from tests.harness.programs import installed, listening
from tests.harness.server import Server, free_port

pytestmark = pytest.mark.slow

SCHEMA = Path("/usr/share/doc/glewlwyd/database/init.sqlite3.sql.gz")
MODULES = "/usr/lib/glewlwyd"
PASSWORD = "only-for-this-test"
KEY, CERTIFICATE = "link.example.org.key", "link.example.org.pem"
"""As the manual names them."""


@pytest.fixture(scope="module")
def site(tmp_path_factory, browser):
    """`start()` serves erlink behind nginx, trusting the provider's certificate unless told not to."""
    installed("glewlwyd")
    home, provider_port, tls_port, port = tmp_path_factory.mktemp("provider"), free_port(), free_port(), free_port()
    provider, url = f"https://127.0.0.1:{provider_port}", f"https://127.0.0.1:{tls_port}"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    openssl(home, "req", "-x509", "-nodes", *names, "-keyout", KEY, "-out", CERTIFICATE)
    with Workspace(home / "workspace") as ws:
        project = create_project(local_actor(ws), "People").id
        add_account(local_actor(ws), "kim@example.org", "manager", None)
    settings = {"ISSUER": f"{provider}/api/oidc", "CLIENT_ID": "erlink", "CLIENT_SECRET": PASSWORD, "CLAIM": "work"}
    env = {f"ERLINK_OIDC_{key}": value for key, value in settings.items()} | {"no_proxy": "127.0.0.1"}

    def start(trusting=True):
        trust = {"SSL_CERT_FILE": str(home / CERTIFICATE)} if trusting else {}
        return Server(home / "workspace", env=env | trust, port=port)

    with glewlwyd(home, provider_port), nginx(home, tls_port, port):
        set_up(browser.new_context(base_url=provider, ignore_https_errors=True).request, home, provider, url)
        yield SimpleNamespace(home=home, provider=provider, url=url, project=project, start=start)


@pytest.fixture
def page(browser):
    with closing(browser.new_context(ignore_https_errors=True)) as context:
        yield context.new_page()


def test_an_account_signs_in_and_nginx_neither_spools_its_upload_nor_logs_an_address(site, page):
    people(3000).a.to_csv(site.home / "a.csv", index=False)
    with site.start():
        sign_in(page, site, "kim")
        settle(page)
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in session_cookies(page)] == [(True, True)]
        upload(page, "File A", site.home / "a.csv")
        expect(page.get_by_text("3,000 records")).to_be_visible()
    assert page.request.get(f"{site.url}/download/{site.project}/links?a=private").status == 502
    assert "private" not in (site.home / "nginx.log").read_text(encoding="utf-8")
    assert not list(site.home.glob("spool-*/*"))


# The second message comes only after UserInfo has answered. Had that call failed, another would.
@pytest.mark.parametrize(
    ("user", "message"), [("stranger", "no enabled account named stranger@"), ("nameless", "sent no “work”")]
)
def test_someone_without_an_account_or_without_the_claim_is_refused(site, page, user, message):
    with site.start():
        sign_in(page, site, user)
        expect(page.get_by_text(message)).to_be_visible()
    assert not session_cookies(page)


def test_a_provider_whose_certificate_is_not_trusted_is_not_used(site, page):
    with site.start(trusting=False) as server:
        page.goto(site.url)
        page.get_by_role("link", name="Sign in with your organisation").click()
        expect(page.get_by_text("Sign-in through your organisation failed")).to_be_visible()
    assert page.url.startswith(site.url) and "ConnectError" in server.log


def session_cookies(page):
    return [cookie for cookie in page.context.cookies() if cookie["name"] == COOKIE]


def sign_in(page, site, user):
    """Glewlwyd's own pages make these two calls, and then go on to the address that they were given."""
    page.goto(f"{site.url}/data?project={site.project}")
    with page.expect_request(f"{site.provider}/api/oidc/auth?*") as asked:
        page.get_by_role("link", name="Sign in with your organisation").click()
    page.wait_for_load_state()
    assert page.request.post(f"{site.provider}/api/auth/", data={"username": user, "password": PASSWORD}).ok
    assert page.request.put(f"{site.provider}/api/auth/grant/erlink", data={"scope": "openid email profile"}).ok
    page.goto(f"{asked.value.url}&g_continue")


def openssl(home, *arguments):
    command = [installed("openssl"), *arguments]
    return subprocess.run(command, cwd=home, check=True, capture_output=True, text=True).stdout


def set_up(admin, home, provider, url):
    """The provider demands PKCE, and sends a person's address as the claim `work`."""
    scopes = ["openid", "email", "profile"]
    work = {"name": "work", "user-property": "email", "type": "string", "mandatory": False, "on-demand": False}
    oidc = {"iss": f"{provider}/api/oidc", "jwt-type": "rsa", "jwt-key-size": "256"}
    oidc |= {"key": (home / KEY).read_text(encoding="utf-8"), "cert": openssl(home, "pkey", "-pubout", "-in", KEY)}
    oidc |= {"claims": [work | {"scope": ["profile"]}]}
    oidc |= {"access-token-duration": 600, "refresh-token-duration": 600, "code-duration": 600}
    oidc |= dict.fromkeys(("auth-type-code-enabled", "pkce-allowed", "pkce-required"), True)
    client = {"client_id": "erlink", "confidential": True, "password": PASSWORD, "authorization_type": ["code"]}
    client |= {"redirect_uri": [f"{url}/sign-in/oidc/callback"], "token_endpoint_auth_method": ["client_secret_basic"]}
    calls = [
        ("auth", {"username": "admin", "password": "password"}),  # What Glewlwyd's schema starts with.
        *(("scope", {"name": scope, "password_required": True, "scheme": {}}) for scope in scopes[1:]),
        ("mod/plugin", {"module": "oidc", "name": "oidc", "parameters": oidc}),
        ("client", client),
        *(
            ("user", {"username": user, "email": f"{user}@example.org", "password": PASSWORD, "scope": scopes})
            for user in ("kim", "stranger")
        ),
        ("user", {"username": "nameless", "password": PASSWORD, "scope": scopes}),
    ]
    for path, content in calls:
        reply = admin.post(f"/api/{path}/", data=content)
        assert reply.ok, f"{path}: {reply.status} {reply.text()}"


def glewlwyd(home, port):
    with closing(sqlite3.connect(home / "glewlwyd.db")) as database:
        database.executescript(gzip.decompress(SCHEMA.read_bytes()).decode())
    settings = {"port": port, "bind_address": "127.0.0.1", "external_url": f"https://127.0.0.1:{port}"}
    settings |= {"use_secure_connection": True, "secure_connection_key_file": str(home / KEY)}
    settings |= {"secure_connection_pem_file": str(home / CERTIFICATE)}
    settings |= {"api_prefix": "api", "login_url": "login.html", "cookie_secure": 1, "hash_algorithm": "SHA512"}
    settings |= {"log_mode": "console", "log_level": "ERROR", "user_auth_scheme_module_path": f"{MODULES}/scheme"}
    settings |= {f"{kind}_module_path": f"{MODULES}/{kind}" for kind in ("user", "client", "plugin")}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    lines.append(f'database = {{ type = "sqlite3"; path = "{home}/glewlwyd.db" }}')
    (home / "glewlwyd.conf").write_text("\n".join(lines), encoding="utf-8")
    return listening(port, "glewlwyd", "--config-file", home / "glewlwyd.conf")


def nginx(home, port, erlink_port):
    """nginx unlinks a spooled file at once, but with a level of subfolders it leaves one of those behind."""
    manual = "".join(page.read_text(encoding="utf-8") for page in (SITE / "docs").glob("*.md"))
    [block] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{erlink_port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = " ".join(f"{kind}_temp_path spool-{kind} 1;" for kind in kinds)
    process = "daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}"
    (home / "nginx.conf").write_text(f"{process} http {{{spools} {block}}}", encoding="utf-8")
    return listening(port, "nginx", "-p", home, "-c", "nginx.conf", "-e", "nginx.log")
