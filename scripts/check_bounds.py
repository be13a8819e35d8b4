"""Run the tests with the lowest version of each dependency, and with the highest versions on the newest Python."""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LARGE = ("torch", "sentence-transformers", "pyspark", "xgboost")
TOOLS = ("pytest", "pytest-timeout", "hypothesis", "playwright")
QUICK = ("tests/intake", "tests/cli", "tests/workspace/core", "tests/server/test_oidc.py")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.check_bounds", description=f"{__doc__} It needs uv.")
    parser.add_argument("--lowest", default=PROJECT["requires-python"].lstrip(">="), help="a version or a path")
    parser.add_argument("--newest", default="3.15", help="a version of Python, which uv fetches, or a path")
    parser.add_argument("--quick", action="store_true", help="leave out torch, Spark and XGBoost, and most tests")
    parser.add_argument("tests", nargs="*", help="arguments for pytest, after --")
    options = parser.parse_args()
    extras = [one for name, extra in PROJECT["optional-dependencies"].items() if name != "dev" for one in extra]
    wanted = [one for one in PROJECT["dependencies"] + extras if not (options.quick and one.startswith(LARGE))]
    tests = options.tests or (QUICK if options.quick else ())
    failed = []
    for resolution, python in {"lowest-direct": options.lowest, "highest": options.newest}.items():
        with tempfile.TemporaryDirectory() as home:
            install = ("uv", "pip", "install", "--python", home)
            wheels = ("--only-binary", ":all:") if resolution != "highest" else ()  # Old sources rarely build.
            steps = (
                ("uv", "venv", "--python", python, home),
                (*install, *wheels, "--resolution", resolution, *wanted),
                (*install, "--quiet", *TOOLS),
                (*install, "--quiet", "--no-deps", "--editable", "."),
                ("uv", "run", "--no-project", "--python", home, "python", "-m", "pytest", "-q", *tests),
            )
            if any(subprocess.run(step, cwd=CHECKOUT).returncode for step in steps):
                failed.append(f"{resolution} on {python}")
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
