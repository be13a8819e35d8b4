"""Labels so far, refitting and fine-tuning on them, the runs, and routing."""

from erl_core.server.shell import open_page
from erl_core.workspace.runs.screens.train import show_train

show_train(*open_page("train", needs="run"))
