"""Make the pictures in docs/images from the example project."""

import argparse
import tempfile
from pathlib import Path

from tests.harness.browser import chromium, goto, new_page, settle, visit
from tests.harness.review import case_on
from tests.harness.server import ERLINK, Server

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.screenshots", description=__doc__)
    parser.add_argument("--out", type=Path, default=IMAGES)
    out = parser.parse_args().out
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "workspace"), (*ERLINK, "demo")) as server,
        chromium() as browser,
    ):
        page = new_page(browser)
        visit(page, server)
        for screen in ("Data", "Results", "Quality", "Review"):
            goto(page, screen)
            if screen == "Review":
                case_on(page)
            page.mouse.move(0, 0)
            page.wait_for_load_state("networkidle")
            settle(page)
            page.screenshot(path=out / f"{screen.lower()}.png")


if __name__ == "__main__":
    main()
