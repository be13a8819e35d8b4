"""The steps of a clerk in a browser."""

from itertools import groupby

from playwright.sync_api import expect

from erl_core.workspace.accounts.services.sessions import sign_in_vouched_for
from erl_core.workspace.core.services.access import COOKIE, actor_for
from tests.harness.browser import new_page, settle

PASSWORD = "correct horse battery"


def case_on(page):
    """Wait until the card takes keys, and return its id, which is "" when no case is left."""
    return page.locator("#desk[data-ready]").get_attribute("data-case")


def press(page, *keys):
    """Press keys that end a case, such as "1", "0" or "u", and wait until the server has sent the next."""
    case = case_on(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#desk")).not_to_have_attribute("data-case", case)


def skip_at_once(page):
    """Skip as the key does, without the time that a clerk is given to look."""
    page.locator("#desk").evaluate("desk => desk.getRootNode().desk.exchange({ do: 'skip', id: desk.dataset.case })")


def card_text(page):
    """The record's values, and each candidate's. A blank reads "blank"."""
    case_on(page)
    cells = page.locator("#records [data-line]").evaluate_all(
        "cells => cells.map(cell => [Number(cell.dataset.line), Number(cell.dataset.field), cell.textContent])"
    )
    record, *candidates = ([text for *_, text in line] for _, line in groupby(sorted(cells), lambda cell: cell[0]))
    return record, candidates


def sign_in(page, name, password=PASSWORD):
    """Fill in the sign-in form, to which any address leads when signed out."""
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password", exact=True).fill(password)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "/sign-in" not in url)
    settle(page)


def signed_in(ws, name):
    """The actor of a new session, as a page would have it."""
    return actor_for(ws, {COOKIE: sign_in_vouched_for(ws, name)})


def page_of(browser, server, actor, theme="light"):
    """A window that carries this actor's session."""
    page = new_page(browser, theme)
    page.context.add_cookies([{"name": COOKIE, "value": actor.session, "url": server.url}])
    return page
