"""Households in a one-file project."""

import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.workspace.results.services.exports import export_result
from erl_core.workspace.results.services.households import export_households, set_households
from tests.harness.projects import result_of


def test_the_tick_adds_an_id_and_a_download_and_changes_nothing_else(actor, deduped):
    def clusters():
        return pd.concat(export_result(actor, deduped.id).content)

    before = clusters()
    set_households(actor, deduped.id, ())
    after, homes = clusters(), export_households(actor, deduped.id).content
    assert after.drop(columns="household_id").equals(before)
    assert sorted(homes["household_id"]) == sorted(after["household_id"].unique())
    assert homes["people"].sum() == before["cluster_id"].nunique()
    with pytest.raises(InputError, match="no column “nowhere”"):
        set_households(actor, deduped.id, ["nowhere"])
    set_households(actor, deduped.id, None)
    assert clusters().equals(before)
    with pytest.raises(InputError, match="no households"):
        export_households(actor, deduped.id)


def test_the_id_column_may_be_the_address_or_a_part_of_it(actor, deduped):
    for columns in (["id"], ["id", "street"]):
        set_households(actor, deduped.id, columns)
        homes, clusters = export_households(actor, deduped.id).content, result_of(actor, deduped.id)
        assert sorted(homes["household_id"]) == sorted(clusters["household_id"].unique())
        assert homes["people"].sum() == clusters["cluster_id"].nunique()
