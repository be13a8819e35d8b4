"""Other tools. Each is a script, `NAME.py FOLDER OUT.csv`, with an environment of its own."""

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


_SPLINK = ("splink==5.0.0", "pandas", "pyarrow")
SPLINK = Peer("Splink", "splink_people.py", _SPLINK)
SPLINK_BY_SET = Peer("Splink", "splink_sets.py", _SPLINK)
STRING_GROUPER = Peer("string_grouper", "string_grouper_firms.py", ("string_grouper>=0.8,<0.9",))
GOLDENMATCH = Peer("GoldenMatch", "goldenmatch_sets.py", ("goldenmatch==3.22.0", "polars<2", "scikit-learn"))
BIB_DEDUPE = Peer("bib-dedupe", "bib_dedupe_citations.py", ("bib-dedupe==0.11.0",))
