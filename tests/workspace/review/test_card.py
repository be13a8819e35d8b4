"""The card in Chromium, by keyboard alone."""

import re

import pytest
from playwright.sync_api import expect

from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.control import run_command
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.browser import THEMES, link_to, settle, use_theme, visit
from tests.harness.cards import hidden_words, wide_files
from tests.harness.contrast import low_contrast
from tests.harness.office import Office
from tests.harness.projects import make_project
from tests.harness.review import card_text, case_on, page_of, press, sign_in, skip_at_once

INSTRUCTIONS = "Twins are **different** people."
MARKUP = "<img src=x onerror=alert(1)> "


@pytest.fixture(scope="module")
def served(furnished, tmp_path_factory, example):
    office = Office(furnished, tmp_path_factory.mktemp("served"))
    change_policy(office.ana, office.id, instructions=INSTRUCTIONS)
    a, b = (table.assign(remarks=MARKUP + (table["street"] + " ") * 40) for table in (example.a, example.b))
    office.wordy = make_project(office.maria, a.head(80), b.head(80), name="Wordy").id
    columns = {"a_columns": tuple(a.columns[1:]), "b_columns": tuple(b.columns[1:])}
    change_policy(office.maria, office.wordy, candidates=9, show_scores=True, **columns)
    a, b, _ = wide_files(60)
    office.wide = make_project(office.maria, a, b, name="Wide", routing=Routing(clerks=Route(by="budget", value=9))).id
    change_policy(office.maria, office.wide, a_columns=tuple(a.columns[1:]), b_columns=tuple(b.columns[1:]))
    with office.serve():
        yield office


@pytest.fixture(scope="module")
def window(served, browser):
    page = page_of(browser, served.server, served.carl)
    visit(page, served.server, "review", served.id)
    # The instructions show by themselves, and only this once: later tests load the page again.
    expect(page.get_by_role("dialog")).to_contain_text(INSTRUCTIONS)
    page.keyboard.press("Escape")
    yield page
    page.context.close()


@pytest.fixture
def desk(window, served):
    """The clerk's page, ready for a key. `new()` gives the judgements that were stored since."""
    case_on(window)

    def stored():
        return served.download("judgements").query("purpose != 'note'")

    before = len(stored())
    window.new = lambda: stored().iloc[before:]
    yield window
    window.unroute_all()
    window.context.set_offline(False)


def hold_back(page, action):
    """The list to which the card's messages of this kind go, instead of to the server."""
    held = []
    page.route("**/desk/**", lambda r: held.append(r) if r.request.post_data_json["do"] == action else r.fallback())
    return held


def test_a_double_press_answers_one_case_whether_the_server_is_slow_or_quick(desk):
    slow, held = case_on(desk), hold_back(desk, "answer")
    desk.keyboard.press("1")
    desk.keyboard.press("2")
    while not held:
        desk.wait_for_timeout(20)
    held.pop().continue_()
    expect(desk.locator("#desk")).not_to_have_attribute("data-case", slow)
    assert not held
    desk.unroute_all()

    # The second press lands 80 ms after the next case appears. Its time is fixed, so a busy machine cannot delay it.
    quick = case_on(desk)
    desk.locator("#desk").evaluate("""desk => new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => {
            const again = new KeyboardEvent("keydown", { key: "1", bubbles: true, composed: true });
            Object.defineProperty(again, "timeStamp", { value: performance.now() + 80 });
            desk.dispatchEvent(again);
        });
    }).observe(desk, { attributeFilter: ["data-case"] })""")
    desk.keyboard.press("1")
    expect(desk.get_by_text("came too soon")).to_be_visible()
    case_on(desk)
    assert desk.new()["id"].tolist() == [slow, quick]


def test_when_a_refit_adds_cases_the_count_says_why_it_rose(desk):
    def refitted(route):
        reply = route.fetch().json()
        if card := reply.get("card"):
            card.update(left=before + 7, run="another")
        route.fulfill(json=reply)

    before = int(desk.locator("#left").inner_text().split()[0])
    desk.route("**/desk/**", refitted)
    press(desk, "1")
    expect(desk.locator("#left")).to_have_text(f"{before + 7} cases left (7 were added when the model was refitted)")


def test_a_held_key_answers_one_case(desk):
    first = case_on(desk)
    desk.keyboard.down("0")
    expect(desk.locator("#desk")).not_to_have_attribute("data-case", first)
    second = case_on(desk)
    for _ in range(10):
        desk.keyboard.down("0")
    desk.keyboard.up("0")
    expect(desk.locator("#desk")).not_to_have_class("waiting")
    assert case_on(desk) == second and desk.new()["id"].tolist() == [first]


def test_a_refresh_keeps_the_clerk_signed_in_and_in_place(desk):
    answered = card_text(desk)
    press(desk, "1")
    case, shown = case_on(desk), card_text(desk)
    desk.keyboard.press("n")
    with desk.expect_response(lambda response: "a twin?" in (response.request.post_data or "")):
        desk.keyboard.insert_text("a twin?")
    desk.reload()
    assert (case_on(desk), card_text(desk), desk.locator("#note").input_value()) == (case, shown, "a twin?")
    press(desk, "z")
    assert card_text(desk) == answered


def test_a_dropped_connection_is_shown_and_the_answer_is_sent_when_it_is_back(desk):
    case, problem = case_on(desk), desk.locator("#problem")
    desk.context.set_offline(True)
    expect(problem).to_contain_text("The connection is lost. Earlier answers are saved.")
    desk.keyboard.press("1")
    expect(problem).to_contain_text("This answer is not saved yet")
    assert desk.new().empty and desk.locator("#desk").get_attribute("data-case") == case
    desk.context.set_offline(False)
    expect(desk.locator("#desk")).not_to_have_attribute("data-case", case)
    expect(problem).to_be_hidden()
    assert desk.new()["id"].tolist() == [case]


def test_an_answer_whose_reply_was_lost_is_stored_once(desk):
    case, held = case_on(desk), hold_back(desk, "answer")
    desk.keyboard.press("2")
    for finish in (lambda route: (route.fetch(), route.abort()), lambda route: route.continue_()):
        while not held:
            desk.wait_for_timeout(20)
        finish(held.pop())
    expect(desk.locator("#status")).to_have_text("Saved: match with 2.")
    assert desk.new()["id"].tolist() == [case]


def test_every_answer_can_be_given_by_keyboard(desk, example):
    press(desk, "+", "1", "2", "Enter")
    press(desk, "ArrowDown", "ArrowDown", "Enter")
    press(desk, "n", *"z 10?", "Enter", "u")
    press(desk, "s")
    shown = [line[3] for line in card_text(desk)[1]]
    wanted = example.b[~example.b["street"].isin([*shown, ""]) & (example.b["surname"] != "")].iloc[0]
    desk.keyboard.press("/")
    held = hold_back(desk, "search")
    desk.keyboard.insert_text(" ".join(wanted.iloc[1:]))
    desk.keyboard.press("Enter")  # Before the results are there.
    while not held:
        desk.wait_for_timeout(20)
    held.pop().continue_()
    expect(desk.locator("#searching")).to_be_hidden()
    press(desk, "Enter")
    several, second, unsure, searched = desk.new().to_dict("records")
    assert set(several["chosen"].split(" | ")) == set(several["shown"].split(" | ")[:2])
    assert second["chosen"] == second["shown"].split(" | ")[1]
    assert (unsure["answer"], unsure["note"], searched["chosen"]) == ("unsure", "z 10?", wanted["id"])

    case_on(desk)
    desk.keyboard.press("a")
    expect(desk.locator("#earlier button").first).to_be_focused()
    press(desk, "ArrowDown", "Enter")
    expect(desk.get_by_text("You are changing an earlier answer")).to_be_visible()
    press(desk, "0")
    assert desk.new().iloc[-1][["replaces", "answer"]].tolist() == [unsure["id"], "no match"]


def test_a_number_takes_the_place_of_an_earlier_partner(desk):
    press(desk, "1")
    case_on(desk)
    desk.keyboard.press("a")
    expect(desk.locator("#earlier button").first).to_be_focused()
    press(desk, "Enter")
    press(desk, "2")
    changed = desk.new().iloc[-1]
    assert changed["chosen"] == changed["shown"].split(" | ")[1]


def test_keys_go_on_working_after_a_click_and_on_a_french_keyboard(desk):
    link_to(desk, "Review").click()
    press(desk, "2")
    case_on(desk)
    desk.get_by_role("button", name="Several").click()
    desk.get_by_role("button", name="Choose candidate 1").click()
    press(desk, "Enter")
    for key, code in (("é", "Digit2"), ("à", "Digit0")):
        case = case_on(desk)
        desk.locator("#desk").dispatch_event("keydown", {"key": key, "code": code})
        expect(desk.locator("#desk")).not_to_have_attribute("data-case", case)
    places = [one.chosen and one.shown.split(" | ").index(one.chosen) + 1 for one in desk.new().itertuples()]
    assert places == [2, 1, 2, ""]


def test_help_and_instructions_are_one_key_away_and_take_no_answer(desk):
    case = case_on(desk)
    for key, text in (("i", INSTRUCTIONS), ("?", "Unsure: a manager decides.")):
        desk.keyboard.press(key)
        expect(desk.get_by_role("dialog").get_by_text(text)).to_be_visible()
        desk.keyboard.press("1")
        desk.keyboard.press("Escape")
    expect(desk.locator("#desk")).to_be_focused()
    assert case_on(desk) == case and desk.new().empty


def test_tab_reaches_every_control_and_each_has_a_name(desk):
    desk.keyboard.press("n")
    desk.keyboard.press("x")
    desk.keyboard.press("Enter")
    controls = desk.locator("#desk").locator("button:enabled, input").filter(visible=True).all()
    desk.keyboard.press("Tab")
    for control in controls:
        desk.keyboard.press("Tab")
        expect(control).to_be_focused()
    for role in ("button", "checkbox", "textbox"):
        found = desk.locator("#desk").get_by_role
        assert found(role).count() == found(role, name=re.compile(r"[a-z]{4}", re.IGNORECASE)).count() > 0
    desk.locator("#desk").focus()
    press(desk, "s")


def test_a_cluster_is_confirmed_or_split_by_keyboard(desk, served):
    visit(desk, served.server, "review", served.duplicates)
    for keys, label, kept in ((["Enter"], "Confirm cluster", True), (["1", "Enter"], "Split off 1", False)):
        case_on(desk)
        while not desk.get_by_text("in cluster").count():
            skip_at_once(desk)
        case_on(desk)
        for key in keys[:-1]:
            desk.keyboard.press(key)
        expect(desk.get_by_role("button", name=label)).to_be_visible()
        expect(desk.locator("#outcome")).to_contain_text("one cluster of" if kept else "1: alone")
        press(desk, "Enter")
        last = served.download("judgements", served.duplicates).iloc[-1]
        assert (last["shown"].split(" | ")[0] in last["chosen"].split(" | ")) == kept
    visit(desk, served.server, "review", served.id)


def test_a_cluster_card_fits_a_phone(served, browser):
    page = page_of(browser, served.server, served.maria)
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, served.server, "review", served.duplicates)
    case_on(page)
    for part in ("#desk", "#desk header", "#records"):
        assert page.locator(part).evaluate("one => one.scrollWidth <= one.clientWidth")
    assert hidden_words(page) == [] and page.locator("#question").bounding_box()["height"] < 80
    page.get_by_role("button", name="Choose group 1").click()
    expect(page.get_by_role("button", name=re.compile("Split off 1|Join 1"))).to_be_in_viewport()
    page.context.close()


def test_a_confirmed_answer_outlives_a_killed_server(desk, served):
    case = case_on(desk)
    press(desk, "1")
    following = case_on(desk)
    served.server.kill()
    desk.keyboard.press("0")
    expect(desk.locator("#problem")).to_contain_text("not saved yet")
    served.server.start()
    expect(desk.locator("#desk[data-ready]")).not_to_have_attribute("data-case", following)
    assert desk.new()["id"].tolist() == [case, following]
    settle(desk)


def test_the_records_leave_the_screen_when_the_session_ends(desk, served):
    case_on(desk)
    run_command(served.ws.path, "user-change", name="carl", password="a new password")
    expect(desk.locator("#records")).to_be_empty()
    desk.get_by_role("link", name="Sign in again").press("Enter")
    sign_in(desk, "carl", "a new password")
    assert case_on(desk)


def test_a_crowded_card_hides_no_word_that_tells_the_leading_candidates_apart(served, browser):
    page = page_of(browser, served.server, served.maria)
    visit(page, served.server, "review", served.wide)
    for _ in range(3):
        assert case_on(page) and hidden_words(page) == []
        scrolls = page.locator("#records").evaluate("one => one.scrollWidth > one.clientWidth")
        assert scrolls == ("to the right" in page.locator("#beyond").text_content())
        skip_at_once(page)

    visit(page, served.server, "review", served.wordy)
    record, lines = card_text(page)
    assert record[-1].startswith(MARKUP) and not page.locator("#records img").count() and len(lines) >= 5
    assert hidden_words(page) == [] and "…" in record[-1]
    assert page.get_by_test_id("stMain").evaluate("one => one.scrollHeight <= one.clientHeight + 1")
    for key in ("ArrowDown", " ", "n", "Enter", "f"):
        page.keyboard.press(key)
    expect(page.locator("#beyond")).to_contain_text("below")
    assert "…" not in card_text(page)[0][-1]
    assert page.locator('#records .long[data-line="0"]').bounding_box()["width"] > 250
    for theme in THEMES:
        use_theme(page, theme)
        for key in ("?", "Escape"):
            page.keyboard.press(key)
            assert low_contrast(page) == []
    page.context.close()
