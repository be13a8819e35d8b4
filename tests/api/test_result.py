"""What can be asked of a result."""

import inspect
import pickle
import tomllib

import pandas as pd
import pytest
from scipy.special import expit

import erl_core
from erl_core import InputError
from erl_core.domain.settings import Settings
from erl_core.linkage import pipeline
from erl_core.linkage.comparison.default import FieldComparer


@pytest.fixture(scope="module")
def links(example):
    return erl_core.link(example.a.assign(kingdom="animal"), example.b)


@pytest.fixture(scope="module")
def clusters(one_file_example):
    return erl_core.dedupe(one_file_example.a, carry=True)


@pytest.fixture(scope="module")
def entities(example):
    return erl_core.unify({"left": example.a, "right": example.b})


def first_link(result):
    return tuple(result.table[result.table["b_id"] != ""].iloc[0][["a_id", "b_id"]])


def test_it_shows_its_counts_its_fields_and_what_was_left_out(links):
    for shown in (repr(links), links._repr_html_()):
        assert f"Linked {(links.table['b_id'] != '').sum()} of the 300 records" in shown
        assert "date_of_birth" in shown and "kingdom. It has one value throughout" in shown
    assert links.fields["share"].sum() == pytest.approx(1)


def test_users_text_stays_text(example):
    a, b = (table.rename(columns={"town": "<i>town\x1b"}) for table in (example.a[:60], example.b[:60]))
    result = erl_core.link(a.assign(surname="<b onclick=x>" + a["surname"]), b, ignore="postcode")
    for shown in (result, result.explain("a1", b["id"].iloc[0])):
        assert "<i>" not in shown._repr_html_() and "<b onclick" not in shown._repr_html_()
        assert "\x1b" not in repr(shown)
    assert "<b onclick" not in str(shown.chart().data[0].hovertext)


def test_the_weights_of_any_pair_add_up_to_its_probability(links, example):
    a_id, b_id = first_link(links)
    own = links.candidates.query("a_id == @a_id").set_index("b_id")["probability"]
    linked, stranger = links.explain(a_id, b_id), links.explain(a_id, min({*example.b["id"]} - {*own.index}))
    assert linked.linked and linked.probability == own[b_id]
    assert not stranger.linked and "blocking" in stranger.reason and stranger.probability < 0.01
    for one in (linked, stranger):
        assert list(one.table) == ["field", "a", "b", "outcome", "weight"]
        assert expit(one.table["weight"].sum()) == pytest.approx(one.probability)
        assert list(one.chart().data[0].x[:-1]) == one.table["weight"].tolist()
    surnames = [table.set_index("id").at[key, "surname"] for table, key in ((example.a, a_id), (example.b, b_id))]
    assert linked.table.set_index("field").loc["surname", ["a", "b"]].tolist() == surnames


def test_an_unknown_id_is_named(links):
    with pytest.raises(InputError, match="Table B has no record with the id “17”"):
        links.explain("a1", 17)


def test_among_many_sources_a_record_is_named_with_its_source(entities, example):
    a_id, b_id = example.truth.iloc[0]
    found = entities.explain(f"left|{a_id}", ("right", b_id))
    assert found.linked and found.table["a"].iloc[0] == example.a.set_index("id").at[a_id, "first_name"]


@pytest.mark.parametrize("task", ["link", "unify"])
def test_a_refit_equals_a_run_with_the_labels_and_neither_blocks_nor_compares(task, request, example, monkeypatch):
    labels = [(a, b, 1) for a, b in example.truth[:20].to_numpy()] + [(*example.truth.iloc[20], 0)]
    if task == "link":
        first, afresh = request.getfixturevalue("links"), erl_core.link(example.a, example.b, labels=labels)
    else:
        labels = [(f"left|{a}", f"right|{b}", label) for a, b, label in labels]
        first = request.getfixturevalue("entities")
        afresh = erl_core.unify({"left": example.a, "right": example.b}, labels=labels)
    before, compare, compared = first.table.copy(), FieldComparer.compare, []
    monkeypatch.setattr(pipeline, "find_candidates", None)
    monkeypatch.setattr(FieldComparer, "compare", lambda *args: compared.append(len(args[2])) or compare(*args))
    pd.testing.assert_frame_equal(first.refit(labels).table, afresh.table)
    pd.testing.assert_frame_equal(first.table, before)
    assert sum(compared) < 300, "Only the pairs that clustering samples may be compared."


def test_answers_add_up_and_the_last_on_a_pair_holds(links, example):
    one, other = (tuple(pair) for pair in example.truth[:2].to_numpy())
    result = links.refit([(*one, 0), (*other, 0)]).refit([(*one, 1)])
    assert (result.explain(*one).linked, result.explain(*other).linked) == (True, False)
    assert (result.table["decided_by"] == "clerk").sum() == 2 and not result.notes


def test_another_threshold_equals_a_run_with_it(clusters, one_file_example):
    moved = clusters.with_threshold(0.9999)
    afresh = erl_core.dedupe(one_file_example.a, carry=True, threshold=0.9999)
    assert moved.table["cluster_id"].tolist() == afresh.table["cluster_id"].tolist()
    assert moved.table["cluster_id"].nunique() > clusters.table["cluster_id"].nunique()
    assert moved.settings == afresh.settings == moved.refit([]).settings
    for wrong in (1.5, "0.5", float("nan")):
        with pytest.raises(InputError, match="from 0 to 1"):
            clusters.with_threshold(wrong)


def test_merged_records_are_one_for_each_cluster(clusters, entities, links):
    assert sorted(clusters.merged()["cluster_id"]) == sorted(clusters.table["cluster_id"].unique())
    assert sorted(entities.merged()["entity_id"]) == sorted(entities.table["entity_id"].unique())
    with pytest.raises(InputError, match="carry=True"):
        links.merged()


def test_a_derived_result_overwrites_no_input(example, tmp_path):
    example.a.to_csv(a := tmp_path / "a.csv", index=False)
    example.truth[:1].to_csv(labels := tmp_path / "labels.csv", index=False)
    derived = erl_core.link(a, example.b).refit(labels).with_threshold(0.7).refit([])
    for path in (a, labels):
        with pytest.raises(InputError, match="one of the input files"):
            derived.write(path)


def test_the_settings_hold_only_what_was_set_or_inferred_and_repeat_the_run(links, example):
    assert set(tomllib.loads(links.settings)) == {"format", "method", "seed", "fields"}
    for config in (links.settings, tomllib.loads(links.settings)):
        pd.testing.assert_frame_equal(erl_core.link(example.a, example.b, config=config).table, links.table)


def test_exported_settings_lose_nothing():
    given = {
        "a": {"id": [], "prepare": [{"do": "missing", "values": ["-"]}]},
        "routing": {"clerks": {}},
        "classical": {},
        "nicknames": [],
    }
    settings = Settings.from_dict(given, "given")
    assert Settings.from_toml(settings.exported()) == settings
    assert "classical" not in settings.exported()


@pytest.mark.parametrize(("config", "message"), [({"kk": 5}, "kk"), ("k = ", "not valid TOML"), (5, "type int")])
def test_bad_settings_are_named(config, message, example):
    with pytest.raises(InputError, match=message):
        erl_core.link(example.a, example.b, config=config)


def test_a_result_can_go_to_another_process(links):
    assert pickle.loads(pickle.dumps(links)).explain(*first_link(links)).linked


def test_every_public_name_has_its_help():
    things = [getattr(erl_core, name) for name in erl_core.__all__]
    classes = (erl_core.Result, erl_core.Explanation, erl_core.Index)
    things += [thing for kind in classes for name, thing in vars(kind).items() if name[0] != "_"]
    assert [thing for thing in things if not inspect.getdoc(thing)] == []
