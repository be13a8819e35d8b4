"""`python -m erl_core.cli` is the `erlink` command."""

from erl_core.cli.main import main

main()
