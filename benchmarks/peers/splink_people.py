"""Splink on the generated people, without labels. It uses every column, and is tuned to the errors that they have."""

import sys
from pathlib import Path

import pandas as pd
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

BLOCKS = (
    ("date_of_birth",),
    ("given_name", "surname"),
    ("address_1", "postcode"),
    ("address_1", "suburb"),
    ("street_number", "postcode", "given_name"),
    ("street_number", "address_1", "state"),
    ("surname", "postcode"),
    ("surname", "suburb"),
    ("given_name", "suburb"),
)
SWAPPED = "l.given_name = r.surname AND l.surname = r.given_name"


def same(column: str) -> str:
    return f"{column}_l = {column}_r"


def close(column: str, other: str = "", edits: int = 1) -> str:
    """DuckDB's edit distance is slow, so a quick test goes first."""
    pair = f"{column}_l, {other or column}_r"
    return f"(CASE WHEN jaro_similarity({pair}) > 0.75 THEN damerau_levenshtein({pair}) <= {edits} ELSE false END)"


def comparison(name: str, missing: str, *levels: str | dict[str, str]) -> dict[str, object]:
    listed = [{"sql_condition": level} if isinstance(level, str) else level for level in (*levels, "ELSE")]
    return {
        "output_column_name": name,
        "comparison_levels": [{"sql_condition": missing, "is_null_level": True}, *listed],
    }


def blank(column: str) -> str:
    return f"({column}_l IS NULL OR {column}_r IS NULL)"


def name(column: str, other: str) -> dict[str, object]:
    """A rare name counts for more, and either name may stand in the other's column."""
    exact = {"sql_condition": same(column), "tf_adjustment_column": column}
    swapped = close(column, other)
    missing = f"{blank(column)} AND NOT {swapped}"
    return comparison(
        column, missing, exact, close(column), swapped, f"jaro_winkler_similarity({column}_l, {column}_r) > 0.88"
    )


def address() -> dict[str, object]:
    """One comparison, since all its parts change in a move. Suburb and postcode say nearly the same."""
    street, number = close("address_1", edits=2), same("street_number")
    area = f"({close('suburb')} OR {same('postcode')})"
    region = f"({close('postcode')} AND {same('state')})"
    return comparison(
        "address",
        " AND ".join(map(blank, ("address_1", "suburb", "postcode"))),
        f"{street} AND {number} AND ({area} OR {region})",
        f"{street} AND ({area} OR {number})",
        f"{area} AND {number}",
        f"{area} AND {blank('address_1')}",
        f"{area} OR {street}",
        same("state"),
    )


def main(folder: Path, out: Path) -> None:
    turned = "{0}_l[:4] = {0}_r[:4] AND {0}_l[5:] = {0}_r[7:] || {0}_r[5:6]".format("date_of_birth")
    born = comparison("date_of_birth", blank("date_of_birth"), same("date_of_birth"), turned, close("date_of_birth"))
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        comparisons=[name("given_name", "surname"), name("surname", "given_name"), born, address()],
        blocking_rules_to_generate_predictions=[*(block_on(*columns) for columns in BLOCKS), SWAPPED],
    )
    database = DuckDBAPI()
    tables = {
        side: pd.read_csv(folder / f"{side}.csv", dtype=str, keep_default_na=False, na_values=[""]) for side in "ab"
    }
    linker = Linker([database.register(table, dataset_display_name=side) for side, table in tables.items()], settings)
    certain = [block_on("given_name", "surname", "date_of_birth"), block_on("date_of_birth", "address_1")]
    linker.training.estimate_probability_two_random_records_match(certain, recall=0.75)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for columns in (("date_of_birth",), ("address_1", "postcode")):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
    pairs = linker.inference.predict(threshold_match_probability=0.5).as_pandas_dataframe()
    # Nobody is in a file twice, so each record keeps only its best pair.
    links = pairs.sort_values("match_weight", ascending=False).drop_duplicates("id_l").drop_duplicates("id_r")
    links.rename(columns={"id_l": "a_id", "id_r": "b_id"}).to_csv(out, columns=["a_id", "b_id"], index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
