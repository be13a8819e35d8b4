"""Results that hold the original columns, and tables that come from pandas."""

import pandas as pd
import pytest

import erl_core


def test_links_carry_both_files_and_an_unlinked_row_names_its_best_candidate_apart(example):
    table = erl_core.link(example.a, example.b, carry=True).table
    b, columns = example.b.set_index("id"), list(example.a.columns[1:])
    assert table[[f"{name}_a" for name in columns]].to_numpy().tolist() == example.a[columns].to_numpy().tolist()
    linked, unlinked = table[table["b_id"] != ""], table[table["b_id"] == ""]
    assert len(linked) and len(unlinked)
    assert list(linked["surname_b"]) == list(b.loc[linked["b_id"], "surname"])
    assert list(unlinked["surname_best"]) == list(b.loc[unlinked["best_b_id"], "surname"])
    assert {*unlinked["surname_b"], *linked["surname_best"], *linked["best_b_id"]} == {""}
    assert linked["best_probability"].isna().all() and unlinked["best_probability"].between(0, 1).all()

    rejected = unlinked[["a_id", "best_b_id"]][:1].assign(label=0)
    again = erl_core.link(example.a, example.b, labels=rejected, carry=True).table
    assert again.loc[rejected.index[0], "best_b_id"] != rejected["best_b_id"].iloc[0]


def test_clusters_carry_columns_under_their_own_names_unless_taken(one_file_example):
    given = one_file_example.a.assign(Risk="low")
    table = erl_core.dedupe(given, carry=True).table
    assert (list(table["surname"]), set(table["Risk_original"])) == (list(given["surname"]), {"low"})
    assert not table.loc[table["cluster_id"].duplicated(keep=False), "best_id"].any()
    assert table["best_id"].any() and table.columns.is_unique


@pytest.mark.parametrize(("name", "given"), [("EMP", "EMP"), (None, "index")])
def test_an_index_can_be_the_id_and_a_note_says_when_it_is_not(name, given, one_file_example):
    table = one_file_example.a[:30].set_index("id").rename_axis(name)
    assert any(f'give id="{given}"' in note for note in erl_core.dedupe(table).notes)
    result = erl_core.dedupe(table, id=given)
    assert list(result.table["id"]) == list(table.index)
    assert not any("index" in note for note in result.notes)


def test_a_series_is_a_table_of_one_column():
    names = pd.Series(["Ann Lee", "Bo Chen", "Cyril Okafor", "Dana Whitfield"])
    result = erl_core.link(names, names[::-1].reset_index(drop=True).rename("who"), carry=True)
    assert list(result.table["b_id"]) == ["4", "3", "2", "1"]
    assert list(result.table["value_a"]) == list(result.table["who_b"])
    assert not any("index" in note for note in result.notes)
