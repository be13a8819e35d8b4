"""The erlink command in the test's own process, which saves the seconds that a new one spends on imports."""

import sys

import pytest

from erl_core.cli.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the words of a line, and any more, in the test's folder. Gives the status, the output and the messages."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["erlink", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
