"""One button that links, with advanced settings folded away, the job's progress, and past runs."""

from erl_core.server.shell import open_page
from erl_core.workspace.runs.screens.link import show_link

show_link(*open_page("link", needs="files"))
