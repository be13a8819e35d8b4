"""Other tools on the generated files. Each is a script, `NAME.py FOLDER OUT.csv`, with an environment of its own."""

import subprocess
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

from benchmarks.outcome import OUT


@dataclass(frozen=True)
class Peer:
    name: str
    script: str
    needs: tuple[str, ...]

    def command(self, tools: Path | None = None) -> tuple[Path, Path]:
        """With the project's script, or the one of the same name among the `tools`. No peer becomes a dependency."""
        home = OUT / self.name.lower()
        python = Path(sysconfig.get_path("scripts", "venv", {"base": home}), "python")
        if not (home / "installed").exists():
            venv.create(home, with_pip=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *self.needs], check=True)
            (home / "installed").touch()
        return python, (tools or Path(__file__).parent) / self.script


SPLINK = Peer("Splink", "splink_people.py", ("splink>=5,<6", "pandas", "pyarrow"))
STRING_GROUPER = Peer("string_grouper", "string_grouper_firms.py", ("string_grouper>=0.8,<0.9",))
