"""A screen in the test's own process, for what needs neither a server nor a browser."""

from contextlib import contextmanager
from unittest.mock import patch

from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from erl_core.server import running


def app_at(screen, project_id):
    """The app as a project's screen finds it, before its first run."""
    app = AppTest.from_string("from erl_core.server.shell import show_screen\nshow_screen()", default_timeout=120)
    app.query_params["project"] = project_id
    app._page_hash = calc_hash(screen)
    return app


@contextmanager
def drawn(ws, screen, project_id):
    """As the owner of a workspace without accounts sees it."""
    with patch.object(running, "workspace", lambda: ws), patch.object(ContextProxy, "cookies", {}):
        yield (app := app_at(screen, project_id).run())
    assert not app.exception


def labelled(widgets, label):
    (found,) = (one for one in widgets if one.label == label)
    return found


def words_on(app):
    texts = (
        one.value for kind in ("markdown", "caption", "text", "info", "success", "warning") for one in app.get(kind)
    )
    return "\n".join(texts).replace("\\", "").replace("\u2060", "")
