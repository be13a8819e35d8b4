"""The `erlink` command, for `python -m erl_core` and for launchers such as spark-submit that want a script."""

from erl_core.cli.main import main

main()
