import importlib

import pytest

from benchmarks.__main__ import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_loads_and_gives_its_help(name, capsys):
    with pytest.raises(SystemExit) as ended:
        importlib.import_module(f"benchmarks.{name.replace('-', '_')}").run(["--help"])
    assert ended.value.code == 0 and "usage:" in capsys.readouterr().out
