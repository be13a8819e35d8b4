"""Each project's state, and the one next step."""

from erl_core.ui.shell import open_page

actor, _ = open_page("projects", needs=None)
