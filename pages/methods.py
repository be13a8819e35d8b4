"""Methods side by side on the project's labelled records."""

from erl_core.server.shell import open_page
from erl_core.workspace.runs.screens.methods import show_methods

show_methods(*open_page("methods", needs="files"))
