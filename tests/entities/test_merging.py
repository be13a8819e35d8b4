from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.errors import InputError
from erl_core.domain.settings.merge import MergeRule
from erl_core.entities.merge_rules import complete_rules
from erl_core.entities.merging import Override, fingerprint, merge_records
from erl_core.intake.records import load_records


def records(**columns):
    size = len(next(iter(columns.values())))
    return load_records(pd.DataFrame({"id": [f"r{n}" for n in range(1, size + 1)], **columns}))


def kept(values, keep, dates=None):
    """The value and its source when all the records are one cluster, named after the first."""
    file = records(x=values, day=dates or ["2020-01-01"] * len(values))
    rule = MergeRule(column="x", keep=keep, by="day" if dates else None)
    merged = merge_records(file, ["r1"] * len(values), [rule])
    return merged.values["x"][0], merged.sources["x"][0]


@pytest.mark.parametrize(
    ("values", "keep", "expected"),
    [
        (["Leeds", "York", "YORK"], "most-common", ("York", "r2")),
        (["", "unknown", "n/a", "York"], "most-common", ("York", "r4")),
        (["Leeds", "York"], "most-common", ("Leeds", "r1")),
        (["J", "not available", "Joanna"], "fullest", ("Joanna", "r3")),
        (["0.1", "0.2", ""], "sum", ("0.3", "")),
        (["£1,200.50", "(20)", "3"], "sum", ("1183.50", "")),
        (["", ""], "sum", ("", "")),
        (["no", "no", "Yes"], "any-true", ("Yes", "r3")),
        (["no", "asked by phone"], "any-true", ("asked by phone", "r2")),
        (["unknown", "maybe", "TRUE"], "any-true", ("TRUE", "r3")),
        (["", "0"], "any-true", ("0", "r2")),
        (["yes", "No", ""], "any-false", ("No", "r2")),
        (["nie", "tak"], "any-true", ("", "")),
        (["tak", "nie"], "any-false", ("", "")),
    ],
)
def test_each_rule_keeps_its_value(values, keep, expected):
    assert kept(values, keep) == expected


def test_the_newest_value_goes_by_date_and_skips_blanks():
    dates = ["25/12/2019", "03/01/2020", "14/06/2021", ""]
    assert kept(["old", "new", "", "undated"], "newest", dates) == ("new", "r2")


def test_a_cell_that_is_no_number_stops_a_sum():
    with pytest.raises(InputError, match="“x” of record r2 is not a number"):
        kept(["10", "a tenner"], "sum")


def test_rules_are_suggested_from_names_and_contents():
    file = records(
        name=["Ann Lee", "Bo Li"],
        TotalGifts=["10.5", "3"],
        last_gift=["10.5", "3"],
        do_not_mail=["", "x"],
        email_consent=["yes", "no"],
        updated=["2020-01-05", "2021-11-23"],
    )
    assert {rule.column: (rule.keep, rule.by) for rule in complete_rules(file)} == {
        "name": ("newest", "updated"),
        "TotalGifts": ("agreed", None),
        "last_gift": ("agreed", None),
        "do_not_mail": ("any-true", None),
        "email_consent": ("any-false", None),
        "updated": ("newest", "updated"),
    }


def test_a_rule_for_an_absent_column_names_it():
    with pytest.raises(InputError, match=r"no column “gift” for a merge rule\. Did you mean “gifts”"):
        complete_rules(records(gifts=["1"]), [MergeRule(column="gift")])


def test_an_override_lapses_rather_than_hide_a_new_opt_out():
    rule = MergeRule(column="opt_out", keep="any-true")
    override = Override("r1", "opt_out", "no", fingerprint(["no", "yes"], rule))
    before = merge_records(records(opt_out=["no", "yes"]), ["r1"] * 2, [rule], [override])
    after = merge_records(records(opt_out=["no", "yes", "yes"]), ["r1"] * 3, [rule], [override])
    assert (before.values["opt_out"][0], before.sources["opt_out"][0]) == ("no", "r1")
    assert (after.values["opt_out"][0], after.overrides) == ("yes", ())


def test_the_files_own_columns_keep_their_names():
    table = merge_records(records(records=["a", "a"], cluster_id=["c", ""], conflicts=["e", "f"]), ["r1", "r1"]).table()
    assert table.iloc[0].to_dict() == {
        "erlink_cluster_id": "r1",
        "surviving_id": "r1",
        "erlink_records": 2,
        "id": "r1",
        "records": "a",
        "cluster_id": "c",
        "conflicts": "",
        "erlink_conflicts": "conflicts: e | f",
    }


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(-(10**9), 10**9), st.sampled_from(["", "no", "yes"])), min_size=1)
)
def test_no_money_opt_out_or_id_is_lost(rows):
    file = records(gifts=[str(Decimal(pence).scaleb(-2)) for _, pence, _ in rows], opt_out=[out for *_, out in rows])
    clusters = [f"c{cluster}" for cluster, *_ in rows]
    merged = merge_records(file, clusters, [MergeRule(column="gifts", keep="sum")])
    table = merged.table()
    assert sum(map(Decimal, table["gifts"])) * 100 == sum(pence for _, pence, _ in rows)
    assert set(table["cluster_id"][table["opt_out"] == "yes"]) == {f"c{n}" for n, _, out in rows if out == "yes"}
    assert sorted([*table["surviving_id"], *merged.retired["retired_id"]]) == sorted(file.ids)
    cluster_of = dict(zip(file.ids, clusters, strict=True))
    assert all(cluster_of[old] == cluster_of[new] for old, new in merged.retired.itertuples(index=False))


DONOR = {
    "First name": ["Robert", "Bob"],
    "Middle name": ["J", ""],
    "Address 1": ["4 Old Road", "9 New Street"],
    "Address 2": ["Flat 8", ""],
    "Town": ["Leeds", "York"],
    "Email address": ["bob@example.org", ""],
    "Last gift date": ["2021-05-20", "2019-03-14"],
    "Newsletter": ["Yes", "No"],
    "Last changed": ["2020-01-15", "2020-11-23"],
}


def test_a_mover_has_the_whole_name_and_address_of_the_record_that_was_last_changed():
    merged = merge_records(records(**DONOR), ["r1", "r1"]).values.iloc[0]
    assert merged[list(DONOR)].tolist() == [
        *["Bob", "", "9 New Street", "", "York"],
        *["bob@example.org", "2021-05-20", "No", "2020-11-23"],
    ]


def test_an_address_comes_from_one_record_whatever_its_columns_are_called():
    file = records(katu=["4 Old Road", "9 New Street"], asunto=["Flat 8", ""], updated=DONOR["Last changed"])
    assert merge_records(file, ["r1", "r1"]).values.iloc[0][["katu", "asunto"]].tolist() == ["9 New Street", ""]


def test_among_several_dates_none_is_guessed_unless_its_name_says_so():
    file = records(town=["Leeds", "York"], last_gift=DONOR["Last gift date"], seen=DONOR["Last changed"])
    assert [complete_rules(file, newest_by=by)[0].by for by in (None, "seen", "")] == [None, "seen", None]


@pytest.mark.parametrize("column", ["Newsletter", "SMS", "Marketing status"])
@pytest.mark.parametrize("answers", [["Yes", "No"], ["Subscribed", "Unsubscribed"]])
@pytest.mark.parametrize("dated", [True, False])
def test_no_default_grants_a_consent_that_was_last_refused(column, answers, dated):
    file = records(**{column: answers}, **({"updated": DONOR["Last changed"]} if dated else {}))
    assert merge_records(file, ["r1", "r1"]).values[column][0] == answers[1]


def test_the_newest_goes_by_the_time_of_day():
    assert kept(["old", "new", "older"], "newest", ["2021-06-14 09:30", "2021-06-14 17:05", "2021-06-14"])[0] == "new"


@pytest.mark.parametrize(
    "columns", [{"gifts": ["£10", "€30", "5 GBP"]}, {"gifts": ["10", "30", "5"], "currency": ["GBP", "EUR", "gbp"]}]
)
def test_currencies_are_not_added_to_each_other(columns):
    merged = merge_records(records(**columns), ["r1"] * 3, [MergeRule(column="gifts", keep="sum")])
    assert merged.values["gifts"][0] == "30 EUR + 15 GBP" and "several currencies" in merged.warnings[0]
