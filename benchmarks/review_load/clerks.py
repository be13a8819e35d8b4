"""The simulated clerks. Each takes the candidate that agrees in most fields, if that is at least half of them."""

import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Page

from tests.harness.review import PASSWORD
from tests.harness.server import Server

RESENT = 0.05
"""The share of answers that are sent again, as after a lost reply."""

# From the key's own time stamp to the first task after the frame that paints the next case.
_STOPWATCH = """desk => {
    window.lap = new Promise((stop) => {
        let pressed;
        addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true, once: true });
        new MutationObserver((_, observer) => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => stop(performance.now() - pressed)));
        }).observe(desk, { attributeFilter: ["data-case"] });
        setTimeout(() => stop(null), 60000);
    });
    return desk.getRootNode().desk.card;
}"""


@dataclass(frozen=True)
class Shift:
    start: float
    seconds: float
    pace: float

    def turns(self, rng: random.Random) -> Iterator[None]:
        """One every `pace` seconds, a little uneven, so that clerks now and then answer together."""
        phase = rng.random()
        for turn in range(int(self.seconds / self.pace)):
            due = self.start + self.pace * (turn + phase + rng.uniform(0, 0.25))
            time.sleep(max(due - time.monotonic(), 0))
            yield


@dataclass(frozen=True)
class Answer:
    """One that the server confirmed. The clerk had the case from `shown` until `sent`."""

    client: str
    id: str
    row: int | None
    shown: float
    sent: float
    ms: float


def sign_in_over_http(server: Server, name: str) -> str:
    _, headers, _ = server.request("/sign-in", "POST", urlencode({"name": name, "password": PASSWORD}))
    return headers["Set-Cookie"].partition(";")[0]


def over_http(server: Server, project_id: str, cookie: str, shift: Shift, seed: int) -> list[Answer]:
    """Send what the card would, its periodic check included."""

    def send(**message: Any) -> dict[str, Any]:
        status, _, body = server.request(f"/desk/{project_id}/review", "POST", json.dumps(message), {"Cookie": cookie})
        reply = json.loads(body)
        if status != 200 or "notice" in reply:
            raise RuntimeError(f"The server refused a clerk: {reply.get('error') or reply['notice']}")
        return reply

    rng, answers = random.Random(seed), []
    card, shown = send(do="show")["card"], time.monotonic()
    for turn, _ in enumerate(shift.turns(rng)):
        row, sent = _choice(card)[1], time.monotonic()
        message = {"do": "answer", "id": card["id"], "chosen": [] if row is None else [row]}
        card = send(**message)["card"]
        answers.append(Answer("http", message["id"], row, shown, sent, 1000 * (time.monotonic() - sent)))
        shown = time.monotonic()
        if rng.random() < RESENT:
            card = send(**message)["card"]
        if turn % 2:
            send(do="check")
    return answers


def in_browser(page: Page, shift: Shift) -> list[Answer]:
    answers, shown = [], time.monotonic()
    for _ in shift.turns(random.Random("browser")):
        card = page.locator("#desk[data-ready]").evaluate(_STOPWATCH)
        (key, row), sent = _choice(card), time.monotonic()
        page.keyboard.press(str(key))
        ms = page.evaluate("window.lap")
        if ms is None or not page.locator("#status").inner_text().startswith("Saved"):
            raise RuntimeError(f"The browser's answer was not confirmed. {page.locator('#problem').inner_text()}")
        answers.append(Answer("browser", card["id"], row, shown, sent, ms))
        shown = time.monotonic()
    return answers


def _choice(card: dict[str, Any] | None) -> tuple[int, int | None]:
    """The key to press, and the row that it chooses."""
    if card is None:
        raise RuntimeError("The queue ran out. Choose a larger --size or fewer --seconds.")
    agreeing = [sum(cell["same"] for cell in line["cells"]) for line in card["lines"]]
    if 2 * max(agreeing, default=0) < len(card["fields"]):
        return 0, None
    best = agreeing.index(max(agreeing))
    return best + 1, card["lines"][best]["row"]
