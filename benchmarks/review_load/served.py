"""`erlink`, with three more commands through which the benchmark runs jobs as the Link screen does."""

from erl_core.cli.main import main
from erl_core.workspace import control

if __name__ == "__main__":
    control.COMMANDS |= {
        "link": "erl_core.workspace.runs.services.linking:start_link",
        "wait": "erl_core.workspace.core.services.jobs:wait_for_job",
        "cancel": "erl_core.workspace.core.services.jobs:cancel_job",
    }
    main()
