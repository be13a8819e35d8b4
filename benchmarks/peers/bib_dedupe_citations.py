"""bib-dedupe with its defaults. The pairs that it leaves to a person, as "maybe", are not linked."""

import sys
from pathlib import Path

import pandas as pd
from bib_dedupe.bib_dedupe import block, match, prep


def in_bibtex_form(table: pd.DataFrame) -> pd.DataFrame:
    """It expects "Klas, W and Muth, P" where DBLP and Scholar have "W Klas, P Muth"."""
    authors = table["authors"].str.replace(r",\s*", ";", regex=True)
    authors = authors.str.replace(r"([^;\s]+) ([^;]+)", r"\2, \1", regex=True).str.replace(";", " and ")
    return table.assign(author=authors, journal=table["venue"])


def main(folder: Path, out: Path) -> None:
    tables = {path.stem: pd.read_csv(path, dtype=str, keep_default_na=False) for path in folder.glob("[ab].csv")}
    if len(tables) == 1:
        records = tables["a"]
    else:
        sides = [in_bibtex_form(tables[side]).assign(search_set=side) for side in "ab"]
        records = pd.concat(sides, ignore_index=True)
    pairs = match(block(prep(records.rename(columns={"id": "ID"}), cpu=1), cpu=1), cpu=1)
    pairs = pairs[pairs["duplicate_label"] == "duplicate"]
    in_order = pairs["search_set_1"] != "b"
    pairs.assign(
        a_id=pairs["ID_1"].where(in_order, pairs["ID_2"]),
        b_id=pairs["ID_2"].where(in_order, pairs["ID_1"]),
        score=1.0,
    ).to_csv(out, columns=["a_id", "b_id", "score"], index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
