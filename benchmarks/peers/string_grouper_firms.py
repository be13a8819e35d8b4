"""string_grouper on the generated firms, with its default settings."""

import sys
from pathlib import Path

import pandas as pd
from string_grouper import match_strings


def main(folder: Path, out: Path) -> None:
    typed, register = (pd.read_csv(folder / f"{side}.csv", dtype=object, na_filter=False) for side in "ab")
    pairs = match_strings(register["name"], typed["name"], register["id"], typed["id"])
    links = pairs.sort_values("similarity", ascending=False).drop_duplicates("right_id")
    links.rename(columns={"right_id": "a_id", "left_id": "b_id"}).to_csv(out, columns=["a_id", "b_id"], index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
