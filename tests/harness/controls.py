"""The controls on a screen that `AppTest` has drawn, and what a browser would send for each way of using them.

`AppTest` has no methods for tabs, folds, grids or components, so all are used through Streamlit's own messages.
"""

import json
import re
from dataclasses import dataclass, field, replace

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.WidgetStates_pb2 import WidgetState
from streamlit.testing.v1.element_tree import Block, Widget

FEW = 8
"""Of a list with more options than this, only one is tried."""
COMPONENTS = {"table_of_cases": [("state", "ticked", [0]), ("event", "asked", [0])], "review_card": [], "question": []}
"""What each component tells the script. The card tells it nothing: it has a route of its own, and browser tests."""


@dataclass(frozen=True)
class Use:
    """One way to use a control. It stays equal while the control does the same job, whatever its figures."""

    place: tuple[str, ...]
    kind: str
    label: str
    choice: str = ""
    """Blank for the first way."""
    sends: tuple[WidgetState, ...] = field(default=(), compare=False)
    fragment: str = field(default="", compare=False)
    options: tuple[str, ...] = field(default=(), compare=False)
    uploaders: tuple = field(default=(), compare=False)
    address: str = field(default="", compare=False)

    @property
    def only_shows(self):
        return self.kind in ("tab", "expander", "popover", "event")

    def __str__(self):
        return f"{self.kind} “{self.label}” {self.choice}".strip()


def uses(node, typed, place=()):
    """Every use of every control that is not disabled. `typed(label)` is the text for a box."""
    if not isinstance(node, Block):
        yield from _of_element(node, typed, place)
        return
    children = [node.children[index] for index in sorted(node.children)]
    if node.type == "tab_container" and (tabs := node.proto.tab_container).id:
        for tab in (tab for tab in children if not tab.children):  # The open one has been drawn.
            yield Use(place, "tab", _named(tab.label), sends=(WidgetState(id=tabs.id, string_value=tab.label),))
    if node.type in ("expander", "popover"):
        fold = node.proto if node.type == "expander" else node.proto.popover
        if fold.id and not node.children:
            yield Use(place, node.type, _named(fold.label), sends=(WidgetState(id=fold.id, bool_value=True),))
    if node.type in ("tab", "dialog"):
        place = (*place, _named(node.label if node.type == "tab" else node.proto.dialog.title))
    found = [use for child in children for use in uses(child, typed, ("menu",) if node.type == "sidebar" else place)]
    yield from _filled_in(found) if node.type == "form" else found


def _filled_in(found):
    """A form sends nothing until it is submitted. Each button sends it with its boxes filled, and all else changed."""
    fields = {one.sends[0].id: one.sends[0] for one in found if one.sends and one.kind != "button" and not one.choice}
    uploaders = tuple(uploader for one in found for uploader in one.uploaders)
    for one in found:
        if one.kind == "button":
            yield replace(one, sends=(*one.sends, *fields.values()), uploaders=uploaders)


def _of_element(node, typed, place):
    proto, kind = node.proto, node.type
    if getattr(proto, "disabled", False):
        return
    label = _named(getattr(proto, "label", ""))

    def use(choice="", options=(), **value):
        sends = (WidgetState(id=proto.id, **value),)
        return Use(place, kind, label, choice, sends, getattr(node, "_fragment_id", ""), tuple(options))

    if kind == "button":
        yield use(trigger_value=True)
    elif kind in ("checkbox", "toggle"):
        yield use(bool_value=not node.value)
    elif kind in ("text_input", "text_area"):
        yield use(string_value=typed(proto.label))
    elif kind == "number_input":
        now = proto.min if node.value is None else node.value
        yield use(double_value=now - proto.step if proto.has_max and now + proto.step > proto.max else now + proto.step)
    elif kind == "slider":
        yield use(double_array_value={"data": [proto.min + proto.step, *proto.default[1:]]})
    elif kind == "pagination":
        yield use(int_value=proto.num_pages)
    elif kind == "menu_button":
        yield from (use(option, string_trigger_value={"data": option}) for option in proto.options)
    elif kind in ("selectbox", "radio", "button_group", "multiselect"):
        options = [getattr(option, "content", option) for option in proto.options]
        start = proto.default + 1 if kind in ("selectbox", "radio") and proto.HasField("default") else 0
        for number, option in enumerate(
            (options[start:] + options[:start])[: FEW if len(options) <= FEW and kind != "multiselect" else 1]
        ):
            one = {"string_value": option} if kind in ("selectbox", "radio") else {}
            yield use(option if number else "", options, **one or {"string_array_value": {"data": [option]}})
    elif kind == "dataframe":
        if proto.selection_mode:
            yield use(string_value=json.dumps({"selection": {"rows": [0], "columns": [], "cells": []}}))
    elif kind == "bidi_component":
        for way, name, value in COMPONENTS[proto.component_name]:
            event = json.dumps([{"event": name, "value": value}])
            sends = WidgetState(id=_make_trigger_id(proto.id, "events"), json_trigger_value=event)
            sends = sends if way == "event" else WidgetState(id=proto.id, json_value=json.dumps({name: value}))
            yield Use(place, way, name, sends=(sends,))
    elif kind == "file_uploader":
        yield Use(place, kind, label, fragment=node._fragment_id, uploaders=(node,))
    elif kind == "link_button":
        yield Use(place, kind, label, address=proto.url)
    else:
        assert not isinstance(node, Widget), f"Teach tests/harness/controls.py to use a {kind}."


def _named(label):
    return re.sub(r"\d[\d,.]*", "#", label.replace("\\", ""))
