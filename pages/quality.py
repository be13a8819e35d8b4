"""How wrong the links are, how sure that figure is, and what more review would buy."""

from erl_core.server.shell import open_page
from erl_core.workspace.quality.screens.quality import show_quality

show_quality(*open_page("quality", needs="run"))
