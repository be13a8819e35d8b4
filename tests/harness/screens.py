"""Screens in the test's own process, for what needs neither a server nor a browser."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from starlette.datastructures import QueryParams
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.context import ContextProxy
from streamlit.runtime.scriptrunner.script_cache import ScriptCache
from streamlit.testing.v1 import AppTest, app_test, local_script_runner
from streamlit.util import calc_hash

from erl_core.server import downloads, running

_COMPONENTS = BidiComponentManager()
"""Left to itself, each `AppTest` would search every installed package for components."""


@contextmanager
def serving(workspace, cookies):
    """Within this, screens find `workspace()` and these cookies, and each script is compiled once."""
    scripts = ScriptCache()
    with ExitStack() as stack:
        stack.enter_context(patch.object(running, "workspace", workspace))
        stack.enter_context(patch.object(ContextProxy, "cookies", cookies))
        for module in (app_test, local_script_runner):
            stack.enter_context(patch.object(module, "ScriptCache", lambda: scripts))
        stack.enter_context(patch.object(local_script_runner, "require_widgets_deltas", lambda run, _: run.join()))
        yield


def app_at(screen, project_id):
    """The app as a project's screen finds it, before its first run."""
    app = AppTest.from_string("from erl_core.server.shell import show_screen\nshow_screen()")
    app.query_params["project"] = project_id
    app._page_hash, app._bidi_component_manager = calc_hash(screen), _COMPONENTS
    return app


@contextmanager
def drawn(ws, screen, project_id):
    """As the owner of a workspace without accounts sees it."""
    with serving(lambda: ws, {}):
        yield (app := app_at(screen, project_id).run())
    assert not app.exception


def downloaded(ws, cookies, address):
    """The bytes that a download link leads to."""
    address = urlsplit(address)
    *_, project_id, name = address.path.split("/")
    service, actor = downloads.DOWNLOADS[name], downloads.actor_for(ws, cookies)
    file = service(actor, project_id, **downloads._arguments(service, QueryParams(address.query)))
    return b"".join(downloads._chunks(ws, file))


def labelled(widgets, label):
    (found,) = (one for one in widgets if one.label == label)
    return found


def unescaped(text):
    return text.replace("\\", "").replace("\u2060", "")


def words_on(app):
    kinds = ("markdown", "caption", "text", "info", "success", "warning", "error")
    return unescaped("\n".join(one.value for kind in kinds for one in app.get(kind)))
