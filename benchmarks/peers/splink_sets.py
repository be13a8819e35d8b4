"""Splink without labels, with a model written for each set. The folder's name says which.

Training follows its tutorial: a prior from strict rules, u from random pairs, and m from rounds of EM. `historical-50k`
has the model of its own example. Its manual says that it is not made for a single column of words, and its example of
firms shows what to do then: compare shared words by their rarity, block on the rarest, and leave m untrained. So
pairs are scored both before EM and after it, as `stage` says.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import splink.comparison_level_library as levels
import splink.comparison_library as library
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


@dataclass(frozen=True)
class Model:
    comparisons: list[Any]
    blocks: list[Any]
    certain: list[Any]
    """Rules that only matches meet, and that are taken to find the share `recall` of them."""
    recall: float
    rounds: list[Any]
    """The blocking rule of each round of EM."""
    texts: tuple[str, ...] = ()
    """Columns that are compared as words."""
    derived: dict[str, str] = field(default_factory=dict)
    """Further columns, in SQL."""


def exact(column: str) -> Any:
    return library.ExactMatch(column).configure(term_frequency_adjustments=True)


def words(column: str) -> Any:
    """Levels of the share of two texts' weight that lies in words which both have. The lowest is first, for speed."""
    left, right = f"{column}_words_l", f"{column}_words_r"
    share = f"2 * coalesce(list_sum(list_intersect({left}, {right})), 0) / (list_sum({left}) + list_sum({right}))"
    graded = [levels.CustomLevel(f"{share} < {most}") for most in (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.999)]
    comparison = library.CustomComparison([levels.NullLevel(f"{column}_words"), *graded, levels.ElseLevel()], column)
    return comparison.configure(m_probabilities=[0.05] * len(graded) + [0.55])


def rare(column: str, *others: str) -> Any:
    """Pairs that share one of their two rarest words."""
    return block_on(f"{column}_rare", *others, arrays_to_explode=[f"{column}_rare"])


def price(column: str) -> Any:
    close = [levels.PercentageDifferenceLevel(column, most) for most in (0.01, 0.1, 0.3, 0.6)]
    return library.CustomComparison([levels.NullLevel(column), *close, levels.ElseLevel()], column)


def amount(column: str) -> str:
    return f"nullif(try_cast(regexp_replace({column}, '[^0-9.]', '', 'g') AS DOUBLE), 0)"


def first_match(column: str, pattern: str) -> str:
    return f"nullif(regexp_extract({column}, '{pattern}', 1), '')"


HOUSE = first_match("address", r"(\d+)")
PRODUCTS = Model(
    [words("name"), price("cost"), exact("code")],
    blocks=[rare("name"), block_on("code")],
    certain=[block_on("name"), block_on("code")],
    recall=0.5,
    rounds=[block_on("code"), block_on("name_rare[1]")],
    texts=("name",),
    derived={
        "cost": amount("price"),
        "code": first_match("replace(name, '-', '')", r".*\b([a-z]+\d\w{2,}|\d+[a-z]\w{2,})"),
    },
)
CITATIONS = Model(
    [words("title"), words("author"), words("journal"), exact("year"), exact("volume"), exact("first_page")],
    blocks=[rare("title"), block_on("volume", "first_page")],
    certain=[block_on("title", "year", "first_page")],
    recall=0.6,
    rounds=[block_on("volume", "first_page"), block_on("title_words")],
    texts=("title", "author", "journal"),
    derived={"first_page": first_match("pages", r"(\d+)")},
)
MODELS = {
    "authors-sympy": Model(
        [words("name"), library.EmailComparison("email"), exact("year"), exact("timezone")],
        blocks=[rare("name"), block_on("split_part(email, '@', 1)"), block_on("year", "timezone")],
        certain=[block_on("name"), block_on("email")],
        recall=0.7,
        rounds=[block_on("name"), block_on("email")],
        texts=("name",),
    ),
    "historical-50k": Model(
        [
            library.ForenameSurnameComparison("first_name", "surname", forename_surname_concat_col_name="both_names"),
            library.DateOfBirthComparison("dob", input_is_string=True),
            library.PostcodeComparison("postcode"),
            exact("birth_place"),
            exact("occupation"),
        ],
        blocks=[
            block_on("left(first_name, 3)", "left(surname, 4)"),
            block_on("left(first_name, 2)", "left(surname, 2)", "left(dob, 4)"),
            *(block_on("dob", other) for other in ("first_name", "surname", "birth_place")),
            *(block_on("left(postcode, 3)", other) for other in ("first_name", "surname", "dob")),
        ],
        certain=[
            block_on("first_name", "surname", "dob"),
            block_on("left(first_name, 2)", "surname", "left(postcode, 2)"),
            block_on("dob", "postcode"),
        ],
        recall=0.6,
        rounds=[block_on("first_name", "surname"), block_on("dob")],
        derived={"both_names": "first_name || ' ' || surname", "postcode": "upper(postcode_fake)"},
    ),
    "legislators-fec": Model(
        [
            library.NameComparison("given"),
            library.NameComparison("surname"),
            *map(exact, ("initial", "state", "district", "party", "type")),
        ],
        blocks=[block_on("surname"), block_on("state")],
        certain=[block_on("given", "surname", "state")],
        recall=0.7,
        rounds=[block_on("surname"), block_on("state", "district")],
        derived={"given": '"first"', "surname": '"last"', "initial": "middle[1]"},
    ),
    "chicago-childcare": Model(
        [words("site"), words("address"), exact("zip"), library.LevenshteinAtThresholds("phone", 1)],
        blocks=[rare("site"), block_on("house"), block_on("phone")],
        certain=[block_on("house", "phone"), block_on("site", "house")],
        recall=0.8,
        rounds=[block_on("phone"), block_on("address_words")],
        texts=("site", "address"),
        derived={"site": '"site name"', "house": HOUSE},
    ),
    "gp-practices": Model(
        [words("name"), words("address"), exact("house")],
        blocks=[rare("name"), rare("address")],
        certain=[block_on("name", "house")],
        recall=0.4,
        rounds=[block_on("name_words"), block_on("address_words")],
        texts=("name", "address"),
        derived={"house": HOUSE},
    ),
    "addresses-south": Model(
        [words("street"), exact("house"), exact("zip")],
        blocks=[rare("street"), block_on("house", "zip")],
        certain=[block_on("house", "zip")],
        recall=0.8,
        rounds=[block_on("house", "zip"), block_on("street_words")],
        texts=("street",),
        derived={
            "house": first_match("address", r"^(\d+)"),
            "zip": first_match("address", r"(\d{5})(-\d+)?$"),
            "street": r"regexp_replace(address, '^\d+|\d{5}(-\d+)?$', '', 'g')",
        },
    ),
    "gp-addresses": Model(
        [words("address"), exact("house")],
        blocks=[rare("address")],
        certain=[block_on("address_words")],
        recall=0.3,
        rounds=[block_on("house"), block_on("address_words")],
        texts=("address",),
        derived={"house": HOUSE},
    ),
    "giftware": Model(
        [words("description"), price("cost")],
        blocks=[rare("description")],
        certain=[block_on("description_words")],
        recall=0.3,
        rounds=[block_on("cost"), block_on("description_words")],
        texts=("description",),
        derived={"cost": amount("unitprice")},
    ),
    "abt-buy": PRODUCTS,
    "amazon-google": PRODUCTS,
    "citations-haematology": CITATIONS,
    "citations-respiratory": CITATIONS,
    "dblp-scholar": Model(
        [words("title"), words("authors"), words("venue"), exact("year")],
        blocks=[rare("title")],
        certain=[block_on("title_words")],
        recall=0.6,
        rounds=[block_on("title_words"), block_on("authors_words")],
        texts=("title", "authors", "venue"),
    ),
}


def as_words(texts: pd.Series) -> dict[str, pd.Series]:
    """Each text's words, rarest first. A word stands as its weight, -log frequency, nudged so that no two are equal."""
    found = texts.str.findall(r"\w+").explode().dropna().reset_index(name="word").drop_duplicates()
    counts = found["word"].value_counts()
    weights = np.log(len(texts) / counts) + 1e-9 * np.arange(len(counts))
    found = found.assign(weight=found["word"].map(weights)).sort_values("weight", ascending=False)
    repeated = found[found["word"].map(counts) > 1].groupby("index").head(2)
    lists = {"words": found, "rare": repeated}
    return {f"{texts.name}_{name}": rows.groupby("index")["weight"].agg(list) for name, rows in lists.items()}


def prepared(folder: Path, model: Model) -> list[pd.DataFrame]:
    files = sorted(folder.glob("[ab].csv"))
    records = pd.concat([pd.read_csv(file, dtype=str).assign(side=file.stem) for file in files], ignore_index=True)
    values = records.drop(columns="id").apply(lambda column: column.str.lower().str.strip()).rename(columns=str.lower)
    columns = ", ".join(["*", *(f"{sql} AS {name}" for name, sql in model.derived.items())])
    table = duckdb.from_df(values.assign(id=records["id"])).project(columns).df()
    for column in model.texts:
        table = table.assign(**as_words(table[column]))
    return [rows.drop(columns="side") for _, rows in table.groupby("side")]


def scored(linker: Linker) -> pd.DataFrame:
    pairs = linker.inference.predict(threshold_match_weight=-12).as_duckdbpyrelation()
    return pairs.project("id_l AS a_id, id_r AS b_id, match_probability AS score").df()


def main(folder: Path, out: Path) -> None:
    model = MODELS[folder.name]
    tables, database = prepared(folder, model), DuckDBAPI()
    settings = SettingsCreator(
        link_type="dedupe_only" if len(tables) == 1 else "link_only",
        unique_id_column_name="id",
        comparisons=model.comparisons,
        blocking_rules_to_generate_predictions=model.blocks,
        retain_matching_columns=False,
    )
    linker = Linker(
        [database.register(t, dataset_display_name=n) for n, t in zip("ab", tables, strict=False)], settings
    )
    linker.training.estimate_probability_two_random_records_match(model.certain, recall=model.recall)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    untrained = [scored(linker).assign(stage="before EM")] if model.texts else []
    for rule in model.rounds:
        linker.training.estimate_parameters_using_expectation_maximisation(rule, estimate_without_term_frequencies=True)
    pd.concat([*untrained, scored(linker).assign(stage="after EM")]).to_csv(out, index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
