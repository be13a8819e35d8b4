"""GoldenMatch without configuration. Some settings that it chooses need Polars or scikit-learn, so it has both."""

import csv
import os
import sys
from pathlib import Path

import goldenmatch
import polars as pl

SWITCHES = {
    "GOLDENMATCH_ANALYTICS": "0",
    "GOLDENMATCH_AUTOCONFIG_LLM": "0",
    "GOLDENMATCH_AUTOCONFIG_MEMORY": "0",
    # Otherwise its search for settings stops by the clock, and a busy machine would count against it.
    "GOLDENMATCH_AUTOCONFIG_DETERMINISTIC": "1",
}
HIDDEN = ("id", "ENTRYTYPE")
"""Given the kind of a citation, it joins all of one kind and year."""


def main(folder: Path, out: Path) -> None:
    os.environ.update(SWITCHES)
    tables = [pl.read_csv(path, infer_schema_length=None) for path in sorted(folder.glob("[ab].csv"))]
    ids = [each for table in tables for each in table["id"]]
    tables = [table.drop(HIDDEN, strict=False) for table in tables]
    if len(tables) == 1:
        result = goldenmatch.dedupe_df(*tables)
        print(result, result.config.model_dump_json(exclude_defaults=True))
        clusters = [cluster["members"] for cluster in result.clusters.values()]
        pairs = [(first, other, 1.0) for first, *others in clusters for other in others]
    else:
        matched = goldenmatch.match_df(*tables).matched
        rows = [] if matched is None else matched.to_pylist()
        pairs = [(row["__target_row_id__"], row["__ref_row_id__"], row["__match_score__"]) for row in rows]
    with out.open("w", newline="") as file:
        csv.writer(file).writerows([("a_id", "b_id", "score"), *((ids[a], ids[b], score) for a, b, score in pairs)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
