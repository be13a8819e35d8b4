"""Erasing a record, keeping less, and the access log."""

from erl_core.server.shell import open_page
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.privacy.screens.access_log import show_accesses
from erl_core.workspace.privacy.screens.erase import show_erase
from erl_core.workspace.privacy.screens.space import show_space

actor, project = open_page("privacy")

tabs = {
    "Erase": lambda: show_erase(actor, project.id),
    "Space": lambda: show_space(actor, project.id),
    "Access log": lambda: show_accesses(actor, project.id),
}
show_tabs(tabs, "privacy-tab")
