"""Anyone's records across the sources, how the sources overlap, and what became of the ids."""

from erl_core.server.shell import open_page
from erl_core.workspace.results.screens.entities import show_entities

show_entities(*open_page("entities", needs="run"))
