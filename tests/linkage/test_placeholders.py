"""A record made only of placeholders is linked to nobody, and one person entered many times is not such a record."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.settings import Settings
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.blocking.placeholders import placeholders_for
from tests.harness.placeholders import KINDS, PEOPLE, with_rows


def found_in(table, fields=()):
    records = load_records(table)
    inputs = make_inputs(records, records, Settings(fields=fields))
    return {value for _, value in placeholders_for(inputs, Settings(), None)}


@pytest.mark.parametrize("kind", KINDS)
def test_placeholders_are_found_in_any_language(kind):
    assert KINDS[kind][0].lower() in found_in(with_rows(PEOPLE.a, [KINDS[kind]] * 15))


def test_hardly_anyone_who_is_entered_many_times_is_taken_for_a_placeholder():
    fields = make_inputs(*[load_records(PEOPLE.a)] * 2, Settings()).fields
    rows = PEOPLE.a.drop(columns="id").to_numpy().tolist()
    taken = [found_in(with_rows(PEOPLE.a[1 + n :], [rows[n]] * 500), [f.pair for f in fields]) for n in range(25)]
    assert sum(map(bool, taken)) <= 1


def test_a_much_repeated_name_alone_is_none():
    names = [*(PEOPLE.a["surname"] + " Holdings"), *["3M"] * 300]
    assert not found_in(pd.DataFrame({"employer": names}))


def test_in_one_file_several_kinds_stay_alone_while_one_persons_many_rows_join(tmp_path):
    person, rng = PEOPLE.a.iloc[0, 1:].tolist(), np.random.default_rng(0)
    slips = [[person[0], person[1] + rng.choice([*"aes"]), *person[2:]] for _ in range(30)]
    nobody = [*[KINDS["English"]] * 40, *[KINDS["German"]] * 12, [*KINDS["English"][:2], *[""] * (len(person) - 2)]]
    table = with_rows(PEOPLE.a[1:], [*[person] * 100, *slips, *nobody])
    result = erl_core.dedupe(table)
    clusters = result.table["cluster_id"].to_numpy()
    assert len({*clusters[-53:]}) == 53 and len({*clusters[-183:-53]}) == 1
    assert any("“anonymous”" in note and "linked to nobody" in note for note in result.notes)
    (tmp_path / "settings.toml").write_text("blocking.skip_placeholders = false")
    assert erl_core.dedupe(table, config=tmp_path / "settings.toml").table["cluster_id"][-53:-13].nunique() == 1


def test_between_two_files_and_in_a_lookup_even_the_few_in_one_file_are_linked_to_nobody(tmp_path):
    a, b = with_rows(PEOPLE.a, [KINDS["Spanish"]] * 2), with_rows(PEOPLE.b, [KINDS["Spanish"]] * 20)
    result = erl_core.link(a, b)
    assert result.table["b_id"][-2:].tolist() == ["", ""]
    assert (result.table["b_id"] != "").sum() > 0.95 * len(PEOPLE.truth)
    result.save_model(tmp_path / "model")
    assert erl_core.link(a[-2:], b[-3:], model=tmp_path / "model").table["b_id"].tolist() == ["", ""]
    index = erl_core.Index(b, tmp_path / "model")
    assert len(index.lookup(a.iloc[-1, 1:].to_dict())) == 0 < len(index.lookup(b.iloc[0, 1:].to_dict()))
