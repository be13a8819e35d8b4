"""`python -m benchmarks NAME [OPTIONS]` prints a table for people, then one line of JSON.

A benchmark is a module of this package with `run(arguments) -> Outcome`.
"""

import importlib
import json
import sys

NAMES = (
    "accuracy",
    "audit",
    "corpus",
    "database",
    "embedding",
    "entities",
    "faults",
    "fine-tune",
    "learning",
    "limits",
    "lookup",
    "paths",
    "peers",
    "reference",
    "review-load",
    "review-loop",
    "scale",
    "stored-models",
    "two-scripts",
)


def main() -> None:
    name, *arguments = sys.argv[1:] or [""]
    if name not in NAMES:
        sys.exit(f"Usage: python -m benchmarks NAME [--help], where NAME is one of: {', '.join(NAMES)}")
    outcome = importlib.import_module(f"benchmarks.{name.replace('-', '_')}").run(arguments)
    for table in outcome.tables:
        print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format), end="\n\n")
    print(json.dumps(outcome.figures))


if __name__ == "__main__":
    main()
