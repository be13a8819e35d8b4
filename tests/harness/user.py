"""The steps of `browser`, without one. They are several times as quick, but see no layout and run no JavaScript."""

import io
import json
from contextlib import contextmanager

import pandas as pd
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates

from erl_core.workspace.core.services.access import COOKIE
from erl_core.workspace.core.services.jobs import is_busy
from tests.harness.controls import uses
from tests.harness.screens import app_at, downloaded, serving, unescaped, words_on
from tests.harness.server import until


@contextmanager
def at_the_screens(actor):
    cookies = {COOKIE: actor.session} if actor.session else {}
    with serving(lambda: actor.ws, cookies):
        yield User(actor.ws, cookies)


class User:
    """Each step waits for any job that it starts."""

    def __init__(self, ws, cookies):
        self._ws, self._cookies = ws, cookies

    def visit(self, screen, project_id):
        self.app, self._project_id, self._in_forms = app_at(screen, project_id), project_id, {}
        self._draw()

    @property
    def words(self):
        return words_on(self.app)

    def controls(self, label):
        """In the order of the screen."""
        return [one for one in self.app._tree if unescaped(getattr(one, "label", None) or "") == label]

    def click(self, label, *, place=None):
        button = self._one(label, "button", place=place)
        form = self._in_forms.pop(button.form_id, {}).values()
        self._draw(WidgetState(id=button.id, trigger_value=True), *form, fragment=button._fragment_id)

    def switch(self, label):
        box = self._one(label, "checkbox", "toggle")
        self._set(box, bool_value=not box.value)

    def fill(self, label, value):
        box = self._one(label, "text_input", "text_area", "number_input")
        self._set(box, **{"double_value" if box.type == "number_input" else "string_value": value})

    def choose(self, label, *options, place=None):
        """Of a list that takes several, these are all that stay chosen."""
        box = self._one(label, "selectbox", "radio", "multiselect", place=place)
        assert set(options) <= set(box.options) or box.proto.accept_new_options, box.options
        several = box.type == "multiselect"
        self._set(box, **{"string_array_value": {"data": options}} if several else {"string_value": options[0]})

    def tick(self, row):
        """Select a row of the first grid, counted from 0."""
        selection = json.dumps({"selection": {"rows": [row], "columns": [], "cells": []}})
        self._draw(WidgetState(id=self.app.dataframe[0].proto.id, string_value=selection))

    def open(self, label):
        """A tab or a fold. Some are drawn before they are opened."""
        assert self.controls(label), f"There is no {label}."
        if closed := [use for use in uses(self.app._tree, str) if use.only_shows and use.label == label]:
            self._draw(*closed[0].sends)

    def upload(self, label, name, content):
        uploader = self._one(label, "file_uploader")
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        uploader.set_value((name, content.encode(), "text/csv"))
        self._set(uploader, file_uploader_state_value=uploader._widget_state.file_uploader_state_value)

    def download(self, label):
        return downloaded(self._ws, self._cookies, self._one(label, "link_button").proto.url)

    def table(self, label):
        return pd.read_csv(io.BytesIO(self.download(label)), dtype=str, keep_default_na=False)

    def metric(self, label):
        return int(self._one(label, "metric").value.replace(",", ""))

    def _one(self, label, *kinds, place=None):
        found = [one for one in self.controls(label) if one.type in kinds and not getattr(one.proto, "disabled", False)]
        assert len(found) == 1 or place is not None, f"{len(found)} controls are called {label}:\n{self.words}"
        return found[place or 0]

    def _set(self, widget, **value):
        state = WidgetState(id=widget.id, **value)
        if widget.proto.form_id:
            self._in_forms.setdefault(widget.proto.form_id, {})[widget.id] = state
        else:
            self._draw(state, fragment=widget._fragment_id)

    def _draw(self, *sends, fragment=""):
        self.app._run(WidgetStates(widgets=sends), fragment_id=fragment)
        while self.app.get("progress") and self.controls("Cancel"):
            until(lambda: not is_busy(self._ws, self._project_id), "the job")
            self.app._run(WidgetStates())
        assert not self.app.exception and "Something went wrong in erlink" not in self.words
