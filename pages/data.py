"""Upload the files, check how they were read, and confirm the fields to compare."""

from erl_core.server.shell import open_page
from erl_core.workspace.projects.screens.data import show_data
from erl_core.workspace.runs.services.linking import start_link

show_data(*open_page("data"), start_link)
