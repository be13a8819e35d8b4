"""One standard spelling for each value, on made-up columns whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.intake import mappings
from erl_core.workflows.standardising.proposing import standardise_file

COLUMNS = {
    "towns": "Manchester, Winchester, Chichester, Leicester, Bicester, Bolton, Boston, Newport, Newport Pagnell, "
    "Southampton, Northampton, Bradford, Bedford, Stafford, Stamford, South Shields, North Shields, Dover, Andover",
    "jobs": "Software Engineer, Senior Software Engineer, Sales Manager, Assistant Sales Manager, Nurse, Staff Nurse, "
    "Engineer II, Engineer III, C Developer, C++ Developer, C# Developer, Project Manager, Product Manager, Waiter",
    "drugs": "Prednisone 5 mg, Prednisolone 5 mg, Prednisone 50 mg, Prednisone 0.5 mg, Prednisone 5 mcg, Vitamin A, "
    "Vitamin D, Vitamin B12, Vitamin B1, Quinine 5 mg, Quinidine 5 mg, Vinblastine 1 mg, Vincristine 1 mg",
    "cyrillic": "Москва, Казань, Рязань, Нижний Новгород, Великий Новгород, Омск, Томск, Саратов, Саранск, Краснодар",
    "bodies": "City of Derby, University of Derby, City of Leeds, University of Leeds, City of York, "
    "University of York, City of Exeter, University of Exeter, Renfrewshire Council, East Renfrewshire Council",
}


def typed(things, seed, size=1200):
    """Each row's thing, and how it was typed: a third in capitals, and one in twenty with a slip."""
    random = np.random.default_rng(seed)
    things = random.permutation(things.split(", "))
    weights = 1 / np.arange(2, len(things) + 2)
    meant, written = random.choice(things, size, p=weights / weights.sum()).tolist(), []
    for text in meant:
        at = random.integers(1, len(text) - 1)
        if random.random() < 0.05 and text[at - 1 : at + 2].isalpha() and text[at : at + 2].islower():
            text = text[:at] + random.choice([text[at] * 2 + text[at + 1], text[at + 1] + text[at]]) + text[at + 2 :]
        written.append(text.upper() if random.random() < 0.3 else text)
    return pd.DataFrame({"meant": meant, "written": written})


def column(counts):
    return pd.DataFrame({"written": [value for value, rows in counts.items() for _ in range(rows)], "other": "x"})


def standards(table, previous=None):
    return standardise_file(table, "written", previous).table.set_index("value")["standard"]


@pytest.mark.parametrize(("seed", "name"), list(enumerate(COLUMNS)))
def test_slips_find_their_thing_and_different_things_stay_apart(seed, name):
    rows = typed(COLUMNS[name], seed)
    found = standards(rows)
    assert found[rows["meant"].unique()].is_unique
    slipped = rows[rows["written"].str.lower() != rows["meant"].str.lower()]
    assert len(slipped) > 15
    assert (slipped["written"].map(found) == slipped["meant"]).mean() >= 0.85


@pytest.mark.parametrize("seed", range(2))
def test_the_mapping_counts_every_row_whatever_their_order_and_holds_when_given_back(seed):
    rows = typed(COLUMNS["towns"], seed, 400)
    table = standardise_file(rows, "written").table
    assert dict(zip(table["value"], table["rows"], strict=True)) == rows["written"].value_counts().to_dict()
    assert table.groupby("standard", sort=False)["rows"].sum().is_monotonic_decreasing
    assert table.equals(standardise_file(rows.sample(frac=1, random_state=seed), "written").table)
    assert standardise_file(rows, "written", table).table.equals(table.assign(new=False))


@pytest.mark.parametrize(
    "values",
    [
        ["A+", "A-", "AB+", "AB-", "A"],
        ["1.5 mg", "15 mg", "1 5 mg", "-15 mg", "<15 mg"],
        ["北京大学", "南京大学", "东京大学", "北京师范大学"],
        ["ann.lee@example.org", "annlee@example.org", "ann.lea@example.org"],
        ["AB-1001", "AB-1002", "AC-1001"],
        ["Iceland", "Ireland", "Niger", "Nigeria", "Guinea", "Guinea-Bissau", "Austria", "Australia"],
        ["?", "-", "=1+1", "only one"],
    ],
)
def test_small_differences_that_mean_something_are_kept(values):
    assert standards(column(dict.fromkeys(values, 6) | {values[0]: 60})).is_unique


def test_units_that_often_stand_in_one_place_are_no_abbreviations():
    doses = [f"{drug} 5 {unit}" for drug in ("Fentanyl", "Digoxin", "Clonidine", "Thyroxine") for unit in ("mg", "mcg")]
    assert standards(column(dict.fromkeys(doses, 8))).is_unique


def test_rows_that_are_copied_many_times_group_as_they_do_once():
    rows = typed(COLUMNS["towns"], 5)
    assert standards(pd.concat([rows] * 30)).equals(standards(rows))


def test_an_abbreviation_needs_a_habit_or_a_stop():
    titles = ["Sales", "Office", "Project"]
    counts = {f"{title} {word}": rows for title in titles for word, rows in (("Manager", 9), ("Mgr", 4))}
    found = standards(column(counts | {"Director": 9, "Dir.": 4, "Bath": 9, "Bath.": 1, "Bathgate": 9}))
    assert found[["Office Mgr", "Dir.", "Bath.", "Bathgate"]].tolist() == [
        "Office Manager",
        "Director",
        "Bath",
        "Bathgate",
    ]


def test_next_month_keeps_every_decision_and_new_spellings_follow_them():
    previous = pd.DataFrame(
        [("Manchester", 90, "Greater Manchester"), ("MANCHESTER", 9, "Salford"), ("Leeds", 5, "Leeds"), ("N/A", 3, "")],
        columns=["value", "rows", "standard"],
    )
    counts = {"Manchester": 20, "MANCHESTER": 2, "Manchetser": 1, "salford": 1, "n/a": 1, "Bristol": 4, "": 2}
    done = standardise_file(column(counts), "written", previous)
    assert sorted(done.table.itertuples(index=False, name=None)) == [
        ("Bristol", 4, "Bristol", True),
        ("Leeds", 0, "Leeds", False),
        ("MANCHESTER", 2, "Salford", False),
        ("Manchester", 20, "Greater Manchester", False),
        ("Manchetser", 1, "Greater Manchester", True),
        ("N/A", 0, "", False),
        ("n/a", 1, "", True),
        ("salford", 1, "Salford", True),
    ]
    assert done.notes == ("“written” is blank in 2 of the 31 rows, which have no standard.",)


def test_bad_input_names_its_cause(monkeypatch):
    rows = column({"a": 1, "b": 1, "c": 1}).assign(empty="")
    with pytest.raises(InputError, match="Did you mean “written”"):
        standardise_file(rows, "writen")
    with pytest.raises(InputError, match="blank in every row"):
        standardise_file(rows, "empty")
    with pytest.raises(InputError, match="needs the columns value and standard"):
        standards(rows, rows)
    with pytest.raises(InputError, match="gives “a” more than one standard"):
        standards(rows, pd.DataFrame({"value": ["a", "a"], "standard": ["x", "y"]}))
    monkeypatch.setattr(mappings, "MOST_VALUES", 2)
    with pytest.raises(InputError, match="3 distinct values, and at most 2"):
        standards(rows)


def test_the_command_writes_the_mapping_and_the_file_and_reads_its_own_mapping(command, tmp_path):
    (tmp_path / "in.csv").write_text("id,firm,gift\n1,Acme Ltd,5\n1,ACME LIMITED,6\n,Acme Ltd,7\n4,=cmd(),8\n5,,9\n")
    status, _, said = command("standardise in.csv firm --out map.csv --standardised out.csv")
    assert status == 0
    assert "Grouped 3 values under 2 standards" in said
    written = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert list(written) == ["id", "firm", "firm_standard", "gift"]
    assert written["firm_standard"].tolist() == ["Acme Ltd", "Acme Ltd", "Acme Ltd", "'=cmd()", ""]
    assert "New values: 0" in command("standardise in.csv firm --previous map.csv --out next.xlsx")[2]
    status, _, said = command("standardise in.csv firm --previous map.csv --out map.csv")
    assert (status, "would be overwritten" in said) == (2, True)
