"""A user who opens every screen of a project and uses each control that they come across."""

import shutil
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from unittest.mock import patch

import pandas as pd
from streamlit.proto.WidgetStates_pb2 import WidgetStates
from streamlit.util import calc_hash

from erl_core.server import shell
from erl_core.server.screens import SCREENS
from erl_core.workspace.core.services.access import COOKIE
from erl_core.workspace.core.services.jobs import is_busy, stop_jobs
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.overview import ProjectStatus
from tests.harness.controls import uses
from tests.harness.screens import app_at, downloaded, serving, unescaped

DEEPEST = 6


class Reads:
    """Most of a screen's time goes on queries that it has just run. They are run again only after a write."""

    def __init__(self):
        self._of_fresh_copy = self._known = {}
        self._writers = 0

    @property
    def untouched(self):
        return self._known is self._of_fresh_copy

    def start_again(self):
        self._known = self._of_fresh_copy

    @contextmanager
    def remembered(self):
        transaction = Workspace.transaction

        @contextmanager
        def writing(ws):
            self._writers += 1
            try:
                with transaction(ws):
                    yield ws
            finally:
                self._known, self._writers = {}, self._writers - 1

        def remembering(read):
            def method(ws, query, /, **given):
                plain = [one.to_dict("list") if isinstance(one, pd.DataFrame) else one for one in given.values()]
                key, known = (read, query, repr(plain)), {} if self._writers else self._known
                if key not in known:
                    known[key] = read(ws, query, **given)
                return deepcopy(known[key])

            return method

        reads = {name: remembering(getattr(Workspace, name)) for name in ("rows", "value", "table")}
        with patch.multiple(Workspace, transaction=writing, **reads):
            yield


class Walker:
    """It works on a copy of the workspace, and takes a fresh one whenever its own doings are in the way."""

    def __init__(self, saved, folder, project_id, session, typed, uploaded, is_refusal):
        self._saved, self._folder, self._project_id, self._session = saved, folder, project_id, session
        self._typed, self._uploaded, self._is_refusal = typed, uploaded, is_refusal
        self._ws = self._app = None
        self._reads = Reads()
        self.faults, self.used = [], set()
        self.places, self.openers = set(), set()
        """Where it found controls, and the uses that brought up further ones."""

    def walk(self, is_wanted, screens=SCREENS):
        """Use each control for which `is_wanted(use)` holds, and those that then appear."""
        with ExitStack() as stack:
            stack.enter_context(serving(lambda: self._ws, {COOKIE: self._session}))
            # The menu's ticks cost a third of the time, and it hides their errors. Projects asks for the same status.
            stack.enter_context(patch.object(shell, "project_status", lambda *_: ProjectStatus(None)))
            stack.enter_context(self._reads.remembered())
            stack.callback(self._close)
            for screen in screens:
                self._screen(screen, is_wanted)

    def _screen(self, screen, is_wanted):
        self._open(screen)
        ahead, found = [], set()

        def look(path):
            new = {use: None for use in self._on_screen if use not in found and use.place[0] in (screen, "menu")}
            found.update(new)
            self.places.update(use.place for use in new)
            self.openers.update(path[-1:] if new else ())
            if len(path) < DEEPEST:
                # Tabs come last, since they hide the rest. What has just appeared comes first, while it is there.
                ahead[:0] = [(*path, use) for use in sorted(new, key=lambda use: use.kind == "tab")]

        self._check(screen, ())
        look(())
        while ahead:
            *before, use = path = ahead.pop(0)
            if use in self.used or not is_wanted(use):
                continue
            if not self._reach(screen, before, use):
                continue
            self.used.add(use)
            self._use(use)
            self._check(screen, path)
            look(path)

    def _reach(self, screen, before, use):
        """Get the control on the screen: as it is now, or else from the start."""
        busy = is_busy(self._ws, self._project_id)
        if use in self._on_screen and not self._app.error and not (busy and use.label != "Cancel"):
            return True
        self._open(screen)
        for step in before:
            if step in self._on_screen:
                self._use(step)
        return use in self._on_screen

    def _open(self, screen):
        if not (self._ws and self._reads.untouched):
            self._close()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._ws = Workspace(shutil.copytree(self._saved, self._folder))
            self._reads.start_again()
        self._app = app_at(screen, self._project_id)
        self._draw()

    def _close(self):
        if self._ws:
            stop_jobs(self._ws)
            self._ws.close()

    def _draw(self, sends=(), fragment=""):
        self._app._run(WidgetStates(widgets=sends), fragment_id=fragment)
        screen = next(name for name in SCREENS if calc_hash(name) == self._app._finished_page_script_hash)
        self._on_screen = {}
        if self._app.session_state.get("project") == self._project_id:  # Another project's controls look the same.
            for use in uses(self._app._tree, self._typed, (screen,)):
                self._on_screen.setdefault(use, use)

    def _use(self, use):
        use = self._on_screen[use]
        if use.address:
            self._download(use)
            return
        for uploader in use.uploaders:
            file = (*self._uploaded(uploader.label), "text/csv")
            uploader.set_value([file] if uploader.proto.multiple_files else file)
        for button in self._app.button:  # AppTest hands over a form's files only if it sees the click.
            if any(sent.id == button.id for sent in use.sends):
                button.click()
        self._draw([*use.sends, *(uploader._widget_state for uploader in use.uploaders)], use.fragment)

    def _download(self, use):
        if use.address.startswith("/download/"):
            try:
                assert downloaded(self._ws, {COOKIE: self._session}, use.address), "The file is empty."
            except Exception as error:
                self.faults.append(f"{' → '.join(use.place)} → {use}: {error!r}")

    def _check(self, screen, path):
        for banner in (*self._app.exception, *self._app.error):
            text = unescaped(banner.value)
            if not (path and self._is_refusal(path[-1], text)):
                self.faults.append(f"{' → '.join(map(str, (screen, *path)))}: {text}")
