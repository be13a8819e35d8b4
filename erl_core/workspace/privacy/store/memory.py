"""The server remembers what it has read from versions and runs, which only an erasure ever changes."""

import sys


def forget_files() -> None:
    """Empty every function's cache in the packages that read them, so that a new one cannot be overlooked."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("erl_core.workspace.", "erl_core.intake.formats.")):
            for function in list(vars(module).values()):
                if callable(function) and hasattr(type(function), "cache_clear"):
                    function.cache_clear()
