"""Each project's state, and the one next step."""

from erl_core.server.project_list import show_projects
from erl_core.server.shell import open_page
from erl_core.workspace.runs.screens.new_project import new_project

actor, _ = open_page("projects", needs=None)
show_projects(actor, new_project)
