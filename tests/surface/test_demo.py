"""The demo, as installed from a wheel and run outside the checkout.

To try another install instead, set ERLINK_COMMAND to its `erlink`.
"""

import os
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from erl_core.domain.site import SITE
from erl_core.server.screens import SCREENS
from tests.harness.browser import click, goto, visit
from tests.harness.results import tab
from tests.harness.server import ERLINK, Server

# Every Python process that the demo starts notes the addresses that it looks up or connects to.
WITNESS = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        with open(__file__ + ".log", "a") as log:
            print(event, arguments, file=log)

open(__file__ + ".log", "a").close()
sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    (packages := folder / "packages").mkdir()
    (packages / "sitecustomize.py").write_text(WITNESS)
    if not (command := os.environ.get("ERLINK_COMMAND")):
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
        subprocess.run(build, cwd=SITE, check=True, capture_output=True)
        zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(packages)
        assert (packages / "erl_core" / "py.typed").exists()
        assert {path.name.partition("-")[0] for path in packages.glob("*/")} == {"erl_core", "erlink"}
    return SimpleNamespace(
        folder=folder,
        erlink=(command,) if command else ERLINK,
        env={"PYTHONPATH": str(packages)},
        connections=packages / "sitecustomize.py.log",
    )


@pytest.fixture(scope="module")
def demo(install):
    with Server(install.folder / "workspace", (*install.erlink, "demo"), install.env, install.folder) as server:
        yield server


def test_one_click_and_one_key_lead_from_the_demo_to_a_reviewed_case(demo, page):
    visit(page, demo)
    click(page, "Review the hard cases")
    expect(page.locator("#desk[data-ready]")).to_be_visible()
    page.keyboard.press("1")
    expect(page.get_by_text("Saved: match with 1.")).to_be_visible()
    goto(page, "Projects")
    expect(page.get_by_text("1 reviewed")).to_be_visible()


def test_a_whole_visit_makes_no_request_to_any_other_host(demo, install, page):
    addresses, blocked = [], []
    page.context.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws:", "http:")))
    page.on("console", lambda message: "Content Security Policy" in message.text and blocked.append(message.text))
    visit(page, demo)
    for screen in SCREENS.values():
        if not screen.task:
            goto(page, screen.title)
    goto(page, "Results")
    tab(page, "How sure")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    assert any("PlotlyChart" in address for address in addresses)
    assert {address for address in addresses if not address.startswith((f"{demo.url}/", "data:", "blob:"))} == set()
    assert blocked == []
    assert [line for line in install.connections.read_text().splitlines() if "127.0.0.1" not in line] == []
    assert not [mapped for mapped in psutil.Process(demo.process.pid).memory_maps() if "libtorch" in mapped.path]


def test_the_install_links_two_files_from_any_folder(install, example):
    example.a.to_csv(install.folder / "a.csv", index=False)
    example.b.to_csv(install.folder / "b.csv", index=False)
    command = [*install.erlink, "link", "a.csv", "b.csv", "--out", "links.csv"]
    subprocess.run(command, cwd=install.folder, env=os.environ | install.env, check=True)
    assert len(pd.read_csv(install.folder / "links.csv").merge(example.truth)) > 0.9 * len(example.truth)
