"""Review cases by keyboard in Firefox. It needs `firefox` and `geckodriver` on PATH. All is on loopback."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.cards import HIDDEN, wide_files
from tests.harness.projects import make_project
from tests.harness.server import Server, free_port, until

ENTER, ESCAPE, DOWN = "\ue006", "\ue00c", "\ue015"
_DESK = """const desk = [...document.querySelectorAll("*")]
    .map((node) => node.shadowRoot?.getElementById("desk")).find(Boolean);"""


class Firefox:
    """The few commands of WebDriver that are needed here."""

    def __init__(self, port: int) -> None:
        self.port, self.path = port, "/session"

    def send(self, command: str, method: str = "POST", **body: object) -> Any:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, self.path + command, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def ask(self, expression: str) -> Any:
        return self.send("/execute/sync", script=f"{_DESK} return {expression}", args=[])

    def press(self, *keys: str) -> None:
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def ready(self, after: str = "") -> str:
        """The id of the case that takes keys next."""
        case = f"desk && 'ready' in desk.dataset && desk.dataset.case !== '{after}' && desk.dataset.case"
        return until(lambda: self.ask(case), "the next case")

    def said(self) -> str:
        return self.ask("desk.querySelector('#status').textContent")


@contextmanager
def firefox() -> Iterator[Firefox]:
    window = Firefox(port := free_port())

    def listening() -> bool:
        with suppress(OSError):
            HTTPConnection("127.0.0.1", port).connect()
            return True
        return False

    with subprocess.Popen(["geckodriver", "--port", str(port)], stdout=subprocess.DEVNULL) as driver:
        try:
            until(listening, "geckodriver")
            session = window.send("", capabilities={"alwaysMatch": {"moz:firefoxOptions": {"args": ["-headless"]}}})
            window.path += f"/{session['sessionId']}"
            try:
                print("Firefox", session["capabilities"]["browserVersion"])
                frame = window.ask("outerHeight - innerHeight")
                window.send("/window/rect", width=1280, height=650 + frame)
                yield window
            finally:
                window.send("", "DELETE")
        finally:
            driver.terminate()


def review(window: Firefox) -> None:
    case = window.ready()
    assert window.ask("desk.querySelector('#instructions').open")
    window.press(ESCAPE)
    steps = [
        (["1"], "Saved: match with 1."),
        (["z"], "Undone. Answer this case again."),
        (["+", "1", "2", ENTER], "Saved: match with 1, 2."),
        ([DOWN, DOWN, ENTER], "Saved: match with 2."),
        (["/", "a", ESCAPE, "f", "u"], "Saved: unsure."),
        ({"key": "'", "code": "Digit4"}, "Saved: match with 4."),  # As a French number row sends them.
        ({"key": "à", "code": "Digit0"}, "Saved: no match."),
    ]
    for keys, outcome in steps:
        assert window.ask(f"({HIDDEN})(desk)") == []
        if isinstance(keys, dict):
            window.ask(f"desk.dispatchEvent(new KeyboardEvent('keydown', {{ ...{json.dumps(keys)}, composed: true }}))")
        else:
            window.press(*keys)
        case = window.ready(case)
        assert window.said() == outcome, window.said()
        print(outcome)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(Path(folder, "workspace")) as ws:
            (a, b, _), actor = wide_files(80), local_actor(ws)
            project = make_project(actor, a, b, routing=Routing(clerks=Route(by="budget", value=20)))
            columns = {"a_columns": tuple(a.columns[1:]), "b_columns": tuple(b.columns[1:])}
            change_policy(actor, project.id, instructions="Twins are different people.", **columns)
        with Server(ws.path) as server, firefox() as window:
            window.send("/url", url=f"{server.url}/review?project={project.id}")
            review(window)


if __name__ == "__main__":
    main()
