"""One standard spelling for each value of a column."""

from erl_core.server.shell import open_page
from erl_core.workspace.standardising.screens import column

column.draw(*open_page("standardise"))
