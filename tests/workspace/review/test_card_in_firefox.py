"""The card in Firefox, by keyboard alone. conda-forge has `firefox` and `geckodriver`."""

import json
from http.client import HTTPConnection

import pytest

from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.cards import HIDDEN, wide_files
from tests.harness.programs import installed, listening
from tests.harness.projects import make_project
from tests.harness.server import free_port, until

pytestmark = pytest.mark.slow

ENTER, ESCAPE, DOWN = "\ue006", "\ue00c", "\ue015"
_DESK = """const desk = [...document.querySelectorAll("*")]
    .map((node) => node.shadowRoot?.getElementById("desk")).find(Boolean);"""


class Firefox:
    """The few commands of WebDriver that are needed here."""

    def __init__(self, port):
        self.port, self.path = port, "/session"

    def send(self, command, method="POST", **body):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, self.path + command, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def ask(self, expression):
        return self.send("/execute/sync", script=f"{_DESK} return {expression}", args=[])

    def press(self, *keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def ready(self, after=""):
        """The id of the case that takes keys next."""
        case = f"desk && 'ready' in desk.dataset && desk.dataset.case !== '{after}' && desk.dataset.case"
        return until(lambda: self.ask(case), "the next case")

    def said(self):
        return self.ask("desk.querySelector('#status').textContent")


@pytest.fixture
def window():
    installed("firefox")
    window = Firefox(port := free_port())
    with listening(port, "geckodriver", "--port", port):
        session = window.send("", capabilities={"alwaysMatch": {"moz:firefoxOptions": {"args": ["-headless"]}}})
        window.path += f"/{session['sessionId']}"
        window.send("/window/rect", width=1280, height=650 + window.ask("outerHeight - innerHeight"))
        yield window
        window.send("", "DELETE")


def test_answers_are_given_by_keyboard_and_no_word_is_hidden(window, actor, serve):
    a, b, _ = wide_files(80)
    project = make_project(actor, a, b, routing=Routing(clerks=Route(by="budget", value=20)))
    columns = {"a_columns": tuple(a.columns[1:]), "b_columns": tuple(b.columns[1:])}
    change_policy(actor, project.id, instructions="Twins are different people.", **columns)
    actor.ws.close()
    window.send("/url", url=f"{serve(actor.ws.path).url}/review?project={project.id}")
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
        assert window.said() == outcome
