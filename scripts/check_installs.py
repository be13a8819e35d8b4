"""Install a wheel and a git URL into empty environments, and run the demo's browser test on each."""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.check_installs", description=__doc__)
    parser.add_argument("--borrow", action="store_true", help="take the dependencies from this environment")
    parser.add_argument("--url", default=f"git+{CHECKOUT.as_uri()}", help="the default is the checkout's last commit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
        for kind, source in {"wheel": next(folder.glob("*.whl")), "git": options.url}.items():
            erlink = _install(folder / kind, source, borrow=options.borrow)
            _run(erlink, "--version")
            _run(sys.executable, "-m", "pytest", "-q", "tests/surface/test_demo.py", ERLINK_COMMAND=str(erlink))
            print(f"The {kind} install passes.")


def _install(home: Path, source: Path | str, *, borrow: bool) -> Path:
    venv.create(home, with_pip=True)
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    python = Path(paths["scripts"], "python")
    _run(python, "-m", "pip", "install", "--quiet", *["--no-deps"] * borrow, "--constraint", "constraints.txt", source)
    if borrow:
        # Python does not read the .pth files of a folder that is added so, which keeps an editable erlink out of reach.
        Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    _run(python, "-P", "-c", "import erl_core, sys; assert erl_core.__file__.startswith(sys.prefix), erl_core.__file__")
    return Path(paths["scripts"], "erlink")


def _run(*command: Path | str, **variables: str) -> None:
    subprocess.run(command, cwd=CHECKOUT, env=os.environ | variables, check=True)


if __name__ == "__main__":
    main()
