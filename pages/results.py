"""The links or clusters: look at them, see why, correct them, export them, and repeat with the next files."""

from erl_core.server.shell import open_page
from erl_core.workspace.lookup.screens import box
from erl_core.workspace.runs.screens.results import show_results

show_results(*open_page("results", needs="files", title=False), box.draw)
