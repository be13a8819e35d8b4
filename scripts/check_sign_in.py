"""Sign in with Chromium through Glewlwyd, and through nginx with TLS as the manual sets it up. All is on loopback."""

import gzip
import json
import re
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from playwright.sync_api import APIRequestContext, Page, expect

from erl_core.intake.example import people
from erl_core.workspace.accounts.services.accounts import add_account
from erl_core.workspace.core.services.access import COOKIE, local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import create_project
from tests.harness.browser import chromium, settle, upload
from tests.harness.server import Server, free_port, until

CHECKOUT = Path(__file__).resolve().parents[1]
SCHEMA = Path("/usr/share/doc/glewlwyd/database/init.sqlite3.sql.gz")
MODULES = "/usr/lib/glewlwyd"
PASSWORD = "only-for-this-check"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        home, provider_port, tls_port = Path(name), free_port(), free_port()
        provider, site = f"http://127.0.0.1:{provider_port}", f"https://127.0.0.1:{tls_port}"
        certificate = ["-subj", "/CN=127.0.0.1", "-keyout", "link.example.org.key", "-out", "link.example.org.pem"]
        subprocess.run(["openssl", "req", "-x509", "-nodes", *certificate], cwd=home, check=True, capture_output=True)
        with Workspace(home / "workspace") as ws:
            project = create_project(local_actor(ws), "People").id
            add_account(local_actor(ws), "kim@example.org", "manager", None)
        settings = {"ISSUER": f"{provider}/api/oidc", "CLIENT_ID": "erlink", "CLIENT_SECRET": PASSWORD, "CLAIM": "work"}
        server = Server(home / "workspace", env={f"ERLINK_OIDC_{key}": value for key, value in settings.items()})
        stack.enter_context(server)
        stack.enter_context(_running(_glewlwyd(home, provider_port), provider_port))
        stack.enter_context(_running(_nginx(home, tls_port, server.port), tls_port))
        browser = stack.enter_context(chromium())
        _set_up(browser.new_context(base_url=provider).request, home, provider, site)

        # The second message comes only after UserInfo has answered. Had that call failed, another would.
        for user, message in {"stranger": "no enabled account named stranger@", "nameless": "sent no “work”"}.items():
            page = browser.new_context(ignore_https_errors=True).new_page()
            _sign_in(page, provider, f"{site}/data?project={project}", user)
            expect(page.get_by_text(message)).to_be_visible(timeout=10_000)
            assert not _session_cookies(page)
        print("Someone without an account is refused, and so is someone whose claim UserInfo lacks too.")

        page = browser.new_context(ignore_https_errors=True).new_page()
        _sign_in(page, provider, f"{site}/data?project={project}", "kim")
        settle(page)
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in _session_cookies(page)] == [(True, True)]
        print("An account signs in, and gets a secure cookie.")

        people(3000).a.to_csv(home / "a.csv", index=False)
        upload(page, "File A", home / "a.csv")
        expect(page.get_by_text("3,000 records")).to_be_visible()
        server.stop()
        assert page.request.get(f"{site}/download/{project}/links?a=private").status == 502
        assert "private" not in (home / "nginx.log").read_text(encoding="utf-8")
        assert not any(home.glob("spool-*/*")), "nginx spooled to disk."
        print("An upload passes through, and nginx neither spools it nor logs an address.")


def _session_cookies(page: Page) -> list:
    return [cookie for cookie in page.context.cookies() if cookie["name"] == COOKIE]


def _sign_in(page: Page, provider: str, address: str, user: str) -> None:
    """Glewlwyd's own pages make these two calls, and then go on to the address that they were given."""
    page.goto(address)
    with page.expect_request(f"{provider}/api/oidc/auth?*") as asked:
        page.get_by_role("link", name="Sign in with your organisation").click()
    page.wait_for_load_state()
    assert page.request.post(f"{provider}/api/auth/", data={"username": user, "password": PASSWORD}).ok
    assert page.request.put(f"{provider}/api/auth/grant/erlink", data={"scope": "openid email profile"}).ok
    page.goto(f"{asked.value.url}&g_continue")


def _set_up(admin: APIRequestContext, home: Path, provider: str, site: str) -> None:
    """The provider demands PKCE, and sends a person's address as the claim `work`."""
    key = home / "link.example.org.key"
    public = subprocess.run(["openssl", "pkey", "-pubout", "-in", key], check=True, capture_output=True, text=True)
    scopes = ["openid", "email", "profile"]
    work = {"name": "work", "user-property": "email", "type": "string", "mandatory": False, "on-demand": False}
    oidc = {"iss": f"{provider}/api/oidc", "jwt-type": "rsa", "jwt-key-size": "256", "cert": public.stdout}
    oidc |= {"key": key.read_text(encoding="utf-8"), "claims": [work | {"scope": ["profile"]}]}
    oidc |= {"access-token-duration": 600, "refresh-token-duration": 600, "code-duration": 600}
    oidc |= dict.fromkeys(("auth-type-code-enabled", "pkce-allowed", "pkce-required"), True)
    client = {"client_id": "erlink", "confidential": True, "password": PASSWORD, "authorization_type": ["code"]}
    client |= {"redirect_uri": [f"{site}/sign-in/oidc/callback"], "token_endpoint_auth_method": ["client_secret_basic"]}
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


def _glewlwyd(home: Path, port: int) -> list[str]:
    with closing(sqlite3.connect(home / "glewlwyd.db")) as database:
        database.executescript(gzip.decompress(SCHEMA.read_bytes()).decode())
    settings = {"port": port, "bind_address": "127.0.0.1", "external_url": f"http://127.0.0.1:{port}"}
    settings |= {"api_prefix": "api", "login_url": "login.html", "cookie_secure": 0, "hash_algorithm": "SHA512"}
    settings |= {"log_mode": "console", "log_level": "ERROR", "user_auth_scheme_module_path": f"{MODULES}/scheme"}
    settings |= {f"{kind}_module_path": f"{MODULES}/{kind}" for kind in ("user", "client", "plugin")}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    lines.append(f'database = {{ type = "sqlite3"; path = "{home}/glewlwyd.db" }}')
    (home / "glewlwyd.conf").write_text("\n".join(lines), encoding="utf-8")
    return ["glewlwyd", "--config-file", f"{home}/glewlwyd.conf"]


def _nginx(home: Path, port: int, erlink_port: int) -> list[str]:
    """nginx unlinks a spooled file at once, but with a level of subfolders it leaves one of those behind."""
    [block] = re.findall(r"```nginx\n(.*?)```", (CHECKOUT / "docs/accounts.md").read_text(encoding="utf-8"), re.DOTALL)
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{erlink_port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = " ".join(f"{kind}_temp_path spool-{kind} 1;" for kind in kinds)
    process = "daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}"
    (home / "nginx.conf").write_text(f"{process} http {{{spools} {block}}}", encoding="utf-8")
    return ["nginx", "-p", str(home), "-c", "nginx.conf", "-e", "nginx.log"]


@contextmanager
def _running(command: list[str], port: int) -> Iterator[None]:
    def listens() -> bool:
        assert process.poll() is None, f"{command[0]} stopped."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            until(listens, command[0])
            yield
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
