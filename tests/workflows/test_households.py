"""Households, in several layouts of the address."""

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.merge import MergeRule
from erl_core.entities.merge_rules import complete_rules
from erl_core.entities.merging import Override, fingerprint, merge_records
from erl_core.intake.records import load_records
from erl_core.workflows.households import find_households, merge_households

LAYOUTS = {
    "lines": lambda t: {"address": t.flat_words + t.no + " " + t.street, "town": t.town, "postcode": t.zip},
    "one line": lambda t: {"home_address": t.flat_words + t.no + " " + t.street + ", " + t.town + " " + t.zip},
    "split": lambda t: {"flat": t.flat, "number": t.no, "street": t.street, "city": t.town, "zip": t.zip},
    "German": lambda t: {"strasse": t.street + " " + t.no + " " + t.flat_words, "plz": t.zip, "ort": t.town},
}


def residents(seed, size=300):
    """Close neighbours, each with a record or a few, of which some shorten the road or lack the postcode."""
    random = np.random.default_rng(seed)
    parts = {
        "flat": ["", "", "1", "2"],
        "no": ["1", "2", "2a", "11", "12", "21"],
        "street": ["Hill Road", "Mill Road", "Mill Lane", "Station Road"],
        "town": ["Leeds", "Exeter"],
    }
    table = pd.DataFrame({name: random.choice(values, size) for name, values in parts.items()}, dtype="str")
    table["home"] = table.groupby(list(parts)).ngroup()
    table["zip"] = (table.groupby(["town", "street"]).ngroup() * 1371 + 20457).astype("str")
    table["zip"] = table["zip"].mask(random.random(size) < 0.2, "")
    table["street"] = table["street"].mask(random.random(size) < 0.3, table["street"].str.replace("Road", "RD."))
    return table.assign(flat_words=("Flat " + table["flat"] + ", ").where(table["flat"] != "", ""))


def groups(labels):
    return pd.factorize(np.asarray(labels))[0].tolist()


def found(rows, columns=("name", "address", "town"), clusters=None):
    records = load_records(pd.DataFrame(rows, columns=list(columns)))
    return find_households(records, records.ids if clusters is None else clusters)


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_a_home_is_one_household_and_next_door_another_in_any_order(seed, layout):
    truth = residents(seed)
    table = pd.DataFrame({"id": [f"r{row}" for row in truth.index], **LAYOUTS[layout](truth)})
    records = load_records(table.assign(work_address="1 Dock Street, Hull"))
    homes = find_households(records, records.ids)
    assert homes.columns == tuple(table)[1:]
    assert groups(homes.ids) == groups(truth["home"])
    backwards = load_records(table[::-1])
    assert find_households(backwards, backwards.ids).ids[::-1].equals(homes.ids)


def test_an_address_that_fits_two_homes_joins_neither_and_a_slip_joins_its_own():
    towns = ["Leeds", "Exeter", "", "Exeter"]
    streets = ["5 Orchard Lane", "5 Orchard Lane", "5 Orchard Lane", "5 Orchrad Lane"]
    assert groups(found([("A B", *place) for place in zip(streets, towns, strict=True)]).ids) == [0, 1, 2, 1]


def test_a_town_alone_is_no_home_and_a_named_house_needs_a_shared_surname():
    rows = [("Ann Lee", "", "York"), ("Bob Lee", "", "York"), ("Ann Lee", "1 Elm Road", "York")]
    rows += [(name, "Rose Cottage", "York") for name in ("Cy Fox", "Di Fox", "Ed Hart")]
    assert groups(found(rows, clusters=["1", "2", "1", "4", "5", "6"]).ids) == [0, 1, 0, 2, 2, 3]


def test_a_care_home_is_not_one_household():
    homes = found([(f"Resident {number}", "9 Park Road", "York") for number in range(13)])
    assert homes.ids.is_unique
    assert "more than 12 people" in homes.notes[0]


def test_a_file_without_an_address_says_so():
    with pytest.raises(InputError, match="no column that looks like an address"):
        found([("Ann Lee", "5")], ("name", "gift"))


def test_a_merged_household_holds_those_who_live_there_now_with_their_refusals_and_gifts():
    rows = [
        ("a1", "Ann Lee", "1 Old Road", "2019-01-20", "5", "Y"),
        ("a2", "Ann Lee", "7 New Street", "2024-01-20", "10", "N"),
        ("b", "Bob Lee", "7 New St", "2023-01-20", "20", "N"),
        ("c", "Cy Fox", "9 New Street", "2023-01-20", "1", "N"),
    ]
    records = load_records(pd.DataFrame(rows, columns=["id", "name", "address", "updated", "gift", "do_not_mail"]))
    clusters, rules = ["a1", "a1", "b", "c"], complete_rules(records, [MergeRule(column="gift", keep="sum")])
    homes, shown = find_households(records, clusters), ["household_id", "people", "names", "address", "gift"]
    table = merge_households(merge_records(records, clusters, rules), clusters, homes, rules)
    assert table[[*shown, "do_not_mail"]].to_numpy().tolist() == [
        ["a1", 0, "", "1 Old Road", "", ""],
        ["a2", 2, "Ann Lee; Bob Lee", "7 New Street", "35", "Y"],
        ["c", 1, "Cy Fox", "9 New Street", "1", "N"],
    ]
    gift = next(rule for rule in rules if rule.column == "gift")
    corrected = merge_records(records, clusters, rules, [Override("a1", "gift", "100", fingerprint(["5", "10"], gift))])
    assert merge_households(corrected, clusters, homes, rules)["gift"][1] == "120"


@pytest.mark.parametrize(
    ("column", "alive", "dead", "counts"),
    [
        ("Deceased?", "N", "Y", True),
        ("is_dead", "", "TRUE", True),
        ("Date of death", "1900-01-01", "2021-03-04", True),
        ("died", "Unknown", "1999", True),
        ("status", "Active", "Deceased", True),
        ("status", "N", "Y", False),
        ("spouse_deceased", "N", "Y", False),
    ],
)
def test_a_merged_household_never_names_somebody_who_has_died(column, alive, dead, counts):
    rows = [("Ann Lee", "7 New Street", dead), *[("Ann Lee", "7 New Street", alive)] * 2]
    rows += [("Bob Lee", "7 New Street", alive), ("Cy Fox", "9 New Street", dead)]
    records, clusters = load_records(pd.DataFrame(rows, columns=["name", "address", column])), list("11145")
    homes, rules = find_households(records, clusters), complete_rules(records)
    table = merge_households(merge_records(records, clusters, rules), clusters, homes, rules)
    living = [[1, "Bob Lee", "Bob Lee", "7 New Street"], [0, "", "", "9 New Street"]]
    assert (table[["people", "names", "name", "address"]].to_numpy().tolist() == living) == counts
    assert ("Ann Lee" in table["names"][0]) != counts


def test_the_command_adds_households_and_their_file_and_changes_no_cluster(command, tmp_path, one_file_example):
    one_file_example.a.to_csv(tmp_path / "in.csv", index=False)
    assert command("dedupe in.csv --out plain.csv")[0] == 0
    assert command("dedupe in.csv --out homes.csv --households --merged merged.csv")[0] == 0
    plain, homes, merged = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("plain", "homes", "merged-households"))
    assert homes.drop(columns="household_id").equals(plain)
    assert merged["household_id"].tolist() == homes["household_id"].unique().tolist()
    assert "no column “nowhere”" in command("dedupe in.csv --out x.csv --households --address nowhere")[2]
    assert "needs --households" in command("dedupe in.csv --out x.csv --address town")[2]
