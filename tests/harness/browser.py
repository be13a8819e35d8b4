"""Chromium, and the steps that a user takes on any screen."""

import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

# Streamlit waits a moment before it reruns a script, so the page must stay idle for a while to count as settled.
_SETTLED = """() => {
    const app = document.querySelector('[data-testid="stApp"]');
    const idle = app?.dataset.testScriptState === 'notRunning' && app.dataset.testConnectionState === 'CONNECTED'
        && document.querySelector('[data-testid="stElementContainer"]')
        && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
    if (!idle) window.idleSince = undefined;
    else window.idleSince ??= performance.now();
    return idle && performance.now() - window.idleSince > 200;
}"""

_THEMED = r"""dark => {
    const [red] = getComputedStyle(document.querySelector(".stApp")).backgroundColor.match(/\d+/);
    return red < 128 === dark;
}"""
# Streamlit's spinners and fades ignore the wish for less motion, and without a graphics card each frame is costly.
_STILL = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""
THEMES = ("light", "dark")
FRUGAL = ("--disable-gpu", "--disable-software-rasterizer", "--js-flags=--no-opt")
"""An emulated graphics card and an optimising compiler cost a short-lived page more than they save."""


@contextmanager
def chromium(flags=()):
    """The Chromium on PATH, whose headless shell is the lightest, or else Playwright's own."""
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))), None)
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser


def new_page(browser, theme="light"):
    """A laptop's window with cookies of its own."""
    context = browser.new_context(viewport={"width": 1280, "height": 650}, color_scheme=theme, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(_STILL)
    return context.new_page()


def use_theme(page, theme):
    """Change the system's theme, which the open page follows."""
    page.emulate_media(color_scheme=theme)
    page.wait_for_function(_THEMED, arg=theme == "dark")


def settle(page):
    """Wait until the screen has been drawn, and fail if its script crashed."""
    page.evaluate("window.idleSince = undefined")
    page.wait_for_function(_SETTLED, polling=40)
    crashes = page.get_by_test_id("stException").or_(page.get_by_text("Something went wrong in erlink"))
    assert not crashes.count(), crashes.first.inner_text()


def visit(page, server, screen="", project_id=None):
    """Open a screen by its address."""
    path = "" if screen == "projects" else screen
    page.goto(f"{server.url}/{path}{f'?project={project_id}' if project_id else ''}")
    settle(page)


def link_to(page, title):
    """The first link to a screen: in the menu, or else on the screen that leads to it."""
    text = page.get_by_test_id("stMarkdownContainer").filter(has_text=re.compile(f"^({title}|Compare {title.lower()})"))
    return page.get_by_test_id("stPageLink").get_by_role("link").filter(has=text).first


def goto(page, title):
    """Open a screen by its link."""
    link_to(page, title).click()
    page.wait_for_function("title => document.title.startsWith(title)", arg=title)
    settle(page)


def click(page, label):
    """Press the button with this label."""
    page.get_by_role("button").filter(has=page.get_by_text(label, exact=True), visible=True).click()
    settle(page)


def unfold(page, label):
    page.get_by_test_id("stExpander").locator("summary").filter(has_text=label, visible=True).last.click()
    settle(page)


def fill(page, label, text):
    box = page.get_by_label(label, exact=True).filter(visible=True)
    box.fill(str(text))
    box.blur()
    settle(page)


def choose(page, label, option):
    """Pick an option of a select box."""
    boxes = page.get_by_test_id("stSelectbox").or_(page.get_by_test_id("stMultiSelect"))
    box = boxes.filter(has=page.get_by_text(label, exact=True), visible=True).get_by_role("combobox")
    box.scroll_into_view_if_needed()
    settle(page)  # Scrolling closes an open list.
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def upload(page, label, path):
    uploader = page.get_by_test_id("stFileUploader").filter(has_text=label)
    with page.expect_response(lambda response: "/upload_file/" in response.url and response.request.method == "PUT"):
        uploader.locator("input[type=file]").set_input_files(path)
    settle(page)


def download(page, label):
    """Follow a download link, and return the file, which lasts as long as the browser."""
    with page.expect_download() as started:
        page.get_by_role("link").filter(has=page.get_by_text(label, exact=True), visible=True).click()
    assert not started.value.failure(), started.value.failure()
    target = Path(tempfile.mkdtemp(dir=started.value.path().parent)) / started.value.suggested_filename
    started.value.save_as(target)
    return target
