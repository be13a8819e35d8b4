"""What a merge under its suggested rules leaves blank, and says so."""

import hashlib
import random

import pandas as pd
import pytest

from erl_core.domain.records import Records
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.sources import KEY, STACKED
from erl_core.entities.merge_rules import complete_rules
from erl_core.entities.merging import Override, fingerprint, merge_records
from tests.entities.test_merging import records


def merged(rules=(), others=0, **columns):
    """The given records as one cluster, the last being the newest, among others that repeat the last one's values."""
    size = len(next(iter(columns.values())))
    columns = {name: values + values[-1:] * others for name, values in columns.items()}
    file = records(**columns, updated=[f"{1970 + n}-01-20" for n in range(size + others)])
    return merge_records(file, ["r1"] * size + list(file.ids[size:]), rules).table().iloc[0]


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("died", ["yes", "no"]),
        ("vulnerable", ["1", "0"]),
        ("allergy", ["penicillin", "latex"]),
        ("ne pas contacter", ["oui", "non"]),
        ("Keine Werbung", ["ja", "nein"]),
        ("Kein Newsletter", ["ja", "nein"]),
        ("zmarł", ["tak", "nie"]),
        ("死亡", ["はい", "いいえ"]),
        ("Address verified", ["ano", "ne"]),
        ("status", ["Deceased", "Withdrawn"]),
        ("blood", ["A-", "A+"]),
        ("balance", ["250", "100"]),
        ("fee", ["€10", "£10"]),
        ("born", ["1984-07-03", "1984-03-07"]),
        ("ssn", ["131-69-2790", "0451"]),
        ("died", ["alive", "2020-03-17"]),
    ],
)
def test_facts_that_differ_are_a_conflict_in_any_language(column, values, others):
    row = merged(others=others, **{column: values})
    assert (row[column], row["conflicts"]) == ("", f"{column}: {' | '.join(sorted(values))}")


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("balance", ["100", "100"], "100"),
        ("amount", ["1200.5", "£1,200.50"], "£1,200.50"),
        ("died", ["Y", "", "yes"], "Y"),
        ("zmarł", ["unknown", "tak"], "tak"),
        ("born", ["1984-03-17", "17/03/1984"], "1984-03-17"),
        ("ssn", ["0790", "0790", "131-69-0790", "xxx-xx-0790"], "131-69-0790"),
        ("note", ["Call after six", "Call after six. Has a dog"], "Call after six. Has a dog"),
        ("name", ["Ann Lee", "Anne Lee"], "Anne Lee"),
    ],
)
def test_values_that_say_the_same_are_no_conflict(column, values, expected):
    row = merged(**{column: values})
    assert (row[column], row["conflicts"]) == (expected, "")


@pytest.mark.parametrize(("more", "expected"), [({}, "Hepatitis B in 2000"), ({"name": "Ann Lee"}, "")])
def test_free_text_is_chosen_among_for_things_and_not_for_people(more, expected):
    file = records(about=[*(f"Hepatitis B in {2000 + n}" for n in range(20)), "Hepatitis C in 2000"], **more)
    assert merge_records(file, [*file.ids[:20], "r1"]).values["about"][0] == expected


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize(
    ("deceased", "status", "conflicts"),
    [
        (["Y", "N"], ["Deceased", "Active"], "deceased: N | Y; status: Active | Deceased"),
        (["Y", ""], ["Deceased", "Active"], "status: Active | Deceased"),
        (["Y", ""], ["", "Active"], "deceased: Y; status: Active"),
    ],
)
def test_nobody_is_both_dead_and_active(deceased, status, conflicts, others):
    row = merged(others=others, deceased=deceased, status=status)
    assert (row["status"], row["conflicts"]) == ("", conflicts)


def test_marks_for_separate_questions_are_both_kept():
    row = merged(allergy=["yes", ""], vulnerable=["", "yes"])
    assert row[["allergy", "vulnerable", "conflicts"]].tolist() == ["yes", "yes", ""]


def test_a_value_that_wins_settles_only_the_conflicts_that_it_is_in():
    rules = [MergeRule(column="stan", keep="any", value="ZMARŁ")]
    assert merged(rules, stan=["zmarł", "aktywny", "aktywny"])[["stan", "conflicts"]].tolist() == ["zmarł", ""]
    assert merged(rules, stan=["były", "aktywny"])["conflicts"] == "stan: aktywny | były"


def test_an_override_settles_a_conflict_until_another_record_speaks():
    def after(seen, *values):
        done = merge_records(
            records(died=list(values)), ["r1"] * len(values), (), [Override("r1", "died", "nie", seen)]
        )
        return done.values["died"][0], done.conflict_counts

    seen = fingerprint(["tak", "nie"], MergeRule(column="died", keep="agreed"))
    assert after(seen, "tak", "nie") == ("nie", {})
    assert after(seen, "tak", "nie", "tak") == ("", {"died": 1})
    for stored_by_0_2_0 in (b'["nie", "tak"]', b'["nie", "tak", "tak"]'):
        assert after(hashlib.sha256(stored_by_0_2_0).hexdigest(), "tak", "nie", "tak") == ("nie", {})


def test_the_order_of_the_rows_changes_no_merged_record():
    rng = random.Random(1)
    choices = {"town": ["Leeds", "York", "Ayr", ""], "died": ["Y", "yes", "N", ""], "balance": ["5", "5.00", "7"]}
    file = records(**{name: rng.choices(values, k=60) for name, values in choices.items()})
    clusters = [f"c{rng.randrange(20)}" for _ in range(60)]
    turned = file.values[::-1].reset_index(drop=True)
    other = Records(file.name, file.ids[::-1], turned, turned, file.id_columns, file.read)
    tables = merge_records(file, clusters).table(True), merge_records(other, clusters[::-1]).table(True)
    pd.testing.assert_frame_equal(*(table.set_index("cluster_id").sort_index() for table in tables))


@pytest.mark.parametrize("prefer", [None, "visits"])
@pytest.mark.parametrize("codes", ["12", "21"])
def test_sources_give_the_full_number_and_one_coding(prefer, codes):
    rows = [("patients", n, "MF"[n % 2], f"131-69-{2700 + n}") for n in range(40)]
    rows += [("visits", n, codes[n % 2], str(2700 + n)) for n in range(50)]
    rows[40] = ("visits", 0, codes[1], "2700")
    values = pd.DataFrame(rows, columns=[*KEY, "sex", "ssn"]).astype("str")
    stacked = Records(
        "All", pd.Index(values["source"] + "|" + values["id"]), values, values, KEY, ReadOptions(), STACKED
    )
    table = merge_records(stacked, "visits|" + values["id"], complete_rules(stacked, prefer=prefer)).table()
    assert table["sex"].tolist() == ["", *("MF" * 25)[1:]]
    assert table["ssn"][:40].tolist() == values["ssn"][:40].tolist()
    assert table["conflicts"].tolist() == ["sex: F | M"] + [""] * 49
