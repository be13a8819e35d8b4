"""The Spark engine, held against the local one. The files are small, but cut into several parts."""

import subprocess
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import pairwise

import pandas as pd
import pytest
from pyspark.sql.classic.dataframe import DataFrame
from typer.testing import CliRunner

import erl_core
from erl_core.cli.main import app
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.engines.spark import extract, linking, plan, results, session, sources
from erl_core.engines.spark.files import matching_urls, read_file, whole_url
from erl_core.engines.spark.groups import lowest_rows
from erl_core.engines.spark.parts import stored
from erl_core.engines.spark.plan import Plan
from erl_core.intake.example import duplicates, people, products
from erl_core.linkage.scoring.auto import fitting
from erl_core.workflows.extracts import read_extract
from erl_core.workflows.file_linking import link_files
from erl_core.workflows.file_unifying import unify_files
from erl_core.workspace.projects.services.projects import list_projects
from erl_core.workspace.runs.services.extracts import open_extract
from tests.harness.ledgers import payments_and_bills
from tests.harness.placeholders import KINDS, PEOPLE, with_rows
from tests.harness.server import ERLINK
from tests.harness.sources import registry
from tests.harness.spellings import watch_list


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("MASTER", "local[1]")  # Each further core starts its own Python workers.
        started = stack.enter_context(session.session())
        patch.undo()
        started.conf.set("spark.sql.shuffle.partitions", "2")
        started.conf.set("spark.sql.codegen.wholeStage", "false")  # On files this small it costs more than it saves.
        yield started


@pytest.fixture
def on_spark(spark, tmp_path, monkeypatch):
    def link(a, b=None, *, shards=1, labels=None, settings=""):
        planned = Plan.of
        monkeypatch.setattr(Plan, "of", lambda *given: replace(planned(*given), parts=2, shards=shards))
        a.to_parquet(tmp_path / "a.parquet")
        if b is not None:  # A folder of two files.
            (tmp_path / "b.parquet").mkdir()
            for n, rows in enumerate((b[:100], b[100:])):
                rows.to_parquet(tmp_path / "b.parquet" / f"part-{n}.parquet", index=False)
        if labels is not None:
            labels.to_csv(tmp_path / "labels.csv", index=False)
        a_path, b_path, out = (str(tmp_path / f"{name}.parquet") for name in ("a", "b", "out"))
        files = a_path, None if b is None else b_path, out, tmp_path / "review"
        with session.input_errors():
            labels_file = None if labels is None else tmp_path / "labels.csv"
            linking.link_on_spark(spark, *files, Settings.from_toml(settings), labels_file)
        return pd.read_parquet(out)

    return link


def partners(table):
    return table.set_index("a_id")["b_id"].sort_index()


def test_people_get_the_local_links_and_the_driver_sees_only_samples(on_spark, monkeypatch, tmp_path, actor):
    monkeypatch.setattr(plan, "LEAST_SAMPLE", 500)
    monkeypatch.setattr(plan, "sample_size", lambda records: 500)
    monkeypatch.setattr(fitting, "SAMPLED_CASES", 700)
    monkeypatch.setattr(extract, "SAMPLED", 30)
    collected, to_arrow = [], DataFrame.toArrow

    def watched(frame):
        table = to_arrow(frame)
        collected.extend(table["id"].to_pylist() if "cells" in table.column_names else [])
        return table

    monkeypatch.setattr(DataFrame, "toArrow", watched)
    files = people(2_500)
    a, b = (pd.concat([t, t[:40].assign(id=t["id"] + " again")], ignore_index=True) for t in (files.a, files.b))

    links = on_spark(a, b)

    local = link_files(a, b, read_extract(tmp_path / "review")[2].settings).table  # With the same fields.
    assert list(links.columns) == list(local.columns)
    assert partners(links).equals(partners(local))
    assert (links.set_index("a_id")["probability"] - local.set_index("a_id")["probability"]).abs().mean() < 0.002
    assert 0 < len(set(collected)) < 2_500

    a, b, run = read_extract(tmp_path / "review")
    assert run.cases["sampled"].sum() == 30
    assert set(links.nlargest(20, "risk")["a_id"]) <= set(run.cases.loc[run.cases["review"], "a_id"])
    assert partners(run.cases).equals(partners(links)[a.ids].sort_index().rename_axis("a_id"))
    assert set(run.candidates["b_id"]) <= set(b.ids)
    assert open_extract(actor, tmp_path / "review") == "review"
    assert [project.name for project in list_projects(actor)] == ["review"]


def test_text_is_linked_one_to_one_with_labels_filters_and_rules(on_spark, tmp_path):
    files = products(300)
    shop, other = files.a.assign(region="north", shelf=1), files.b.assign(region="north", shelf=3)
    barred, wrong = files.truth.iloc[0], files.truth.iloc[1]
    other.loc[other["id"] == barred["b_id"], "region"] = "south"
    other.loc[other["id"] == (far := files.truth.iloc[60])["b_id"], "shelf"] = 4
    labels = pd.concat([files.truth[2:60], pd.DataFrame({"a_id": [wrong["a_id"]], "b_id": [""]})])
    (tmp_path / "settings.toml").write_text(
        settings := f"""
        resolve = "one-to-one"
        a.prepare = [{{do = "filter", column = "id", test = "is not", value = "{files.truth["a_id"].iloc[-1]}"}}]
        ignore = ["description"]
        rules = [
            {{action = "never", when = [{{a = "region", op = "!=", b = "region"}}, {{b = "region", value = "South"}}]}},
            {{action = "never", when = [{{a = "shelf", b = "shelf", op = ">", apart = 2}}]}},
        ]
        """
    )

    links = on_spark(shop, other, labels=labels, settings=settings, shards=2)

    local = erl_core.link(shop, other, labels=labels, config=tmp_path / "settings.toml").table
    assert len(links) == 299
    assert partners(links).equals(partners(local))
    assert links.loc[links["b_id"] != "", "b_id"].is_unique
    assert partners(links)[barred["a_id"]] != barred["b_id"]
    assert partners(links)[far["a_id"]] != far["b_id"]
    assert links.set_index("a_id").loc[wrong["a_id"], ["b_id", "decided_by"]].tolist() == ["", "clerk"]


def test_duplicates_form_the_local_clusters_with_copies_a_constraint_and_a_rule(on_spark, tmp_path):
    table = duplicates(600).a.drop(columns="id")
    table = pd.concat([table, *[table[:1]] * 20], ignore_index=True)
    table = table.assign(region=table["surname"].str[:1].lt("M").map({True: "north", False: "south"}), card="")
    table.loc[[3, 4], ["region", "card"]] = "north", "gold"
    table["batch"] = [("", "", "red", "blue")[row % 4] if 10 < row < 600 else "" for row in range(len(table))]
    (tmp_path / "settings.toml").write_text(
        settings := """
        fields = [
            {a = "first_name", b = "first_name", kind = "name"},
            {a = "surname", b = "surname", kind = "name"},
            {a = "date_of_birth", b = "date_of_birth", kind = "date"},
            {a = "postcode", b = "postcode", kind = "code"},
        ]
        blocking.same = [{a = "region", b = "region"}]
        rules = [
            {action = "always", when = [{a = "card", b = "card"}]},
            {action = "never", when = [{a = "batch", op = "!=", b = "batch"}]},
        ]
        """
    )

    clusters = on_spark(table, shards=2, settings=settings).set_index("id")["cluster_id"]

    local = erl_core.dedupe(table, config=tmp_path / "settings.toml").table.set_index("id")["cluster_id"]
    assert local.nunique() < 500
    assert (clusters[local.index] != local).sum() <= 3  # Two shards give a few other weak candidates.
    assert clusters["4"] == clusters["5"] and clusters["1"] == clusters["620"]
    assert table["batch"].replace("", None).groupby(clusters[local.index].to_numpy()).nunique().max() == 1
    a, b, run = read_extract(tmp_path / "review")
    assert a is b and set(run.cases["cluster_id"]) <= set(a.ids)


@pytest.mark.slow
def test_a_large_cluster_is_sampled_as_locally_and_placeholders_stay_alone(on_spark):
    first, surname, *rest = PEOPLE.a.iloc[0, 1:]
    slips = [[first + one, surname + other, *rest] for one in "aeiouylnr" for other in "bdgkmpstz"]
    table = with_rows(PEOPLE.a, [*slips, *[KINDS["German"]] * 15])

    found = on_spark(table).set_index("id").loc[table["id"]]

    local = erl_core.dedupe(table).table.set_index("id")
    assert found["cluster_id"][-96:-15].nunique() == 1 and found["cluster_id"][-15:].is_unique
    assert found["cluster_id"].tolist() == local["cluster_id"].tolist()
    assert found["weakest_join"].tolist() == pytest.approx(local["weakest_join"].tolist(), abs=0.01, nan_ok=True)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["1", "2", "1"], "a.parquet, row 3: the id .*repeats that of row 1"),
        (["1", "", "3"], "a.parquet, row 2: .* blank"),
    ],
)
def test_bad_ids_are_refused_with_their_row(on_spark, monkeypatch, ids, message):
    monkeypatch.setattr("erl_core.engines.spark.files.ROWS_READ_AT_ONCE", 2)
    with pytest.raises(InputError, match=message):
        on_spark(pd.DataFrame({"id": ids, "name": ["ann", "bob", "cy"]}))


@pytest.mark.parametrize(("last", "id_columns"), [("M3", ("Member No",)), ("M1", ()), ("", ())])
def test_a_members_number_is_the_id_only_if_all_rows_bear_it_out(spark, tmp_path, monkeypatch, last, id_columns):
    monkeypatch.setattr("erl_core.engines.spark.files.FIRST_ROWS", 2)
    pd.DataFrame({"Member No": ["M1", "M2", last], "name": ["Ann", "Bo", "Cy"]}).to_parquet(tmp_path / "a.parquet")
    file, _ = read_file(spark, str(tmp_path / "a.parquet"), Source(), 0)
    assert (file.source.id, file.size) == (id_columns, 3)


def test_a_tasks_complaint_about_the_input_reaches_the_user_as_such(spark):
    def refuse(table):
        raise InputError("Choose the date order.")

    with pytest.raises(InputError, match=r"^Choose the date order\.$"), session.input_errors():
        stored(spark.sparkContext.parallelize([0], 1).map(refuse))


def test_less_room_for_a_task_makes_more_parts_and_shards(spark, tmp_path):
    people(200).a.to_parquet(tmp_path / "a.parquet")
    file, records = read_file(spark, str(tmp_path / "a.parquet"), Source(), 0)
    roomy = Plan.of(file, file, Settings(), records)
    spark.conf.set("spark.erlink.bytesPerTask", "20000")
    tight = Plan.of(file, file, Settings(), records)
    spark.conf.unset("spark.erlink.bytesPerTask")
    assert (roomy.parts, roomy.shards) == (1, 1)
    assert tight.parts > tight.shards > 1


def test_a_long_chain_is_one_group(spark):
    chain = [7, 3, 9, 1, 8, 2, 6, 4, 5]
    edges = spark.sparkContext.parallelize([pd.DataFrame([*pairwise(chain), (21, 20)], columns=["a", "b"])], 1)
    groups = pd.concat(lowest_rows(edges, 3).collect())
    assert dict(groups.to_numpy().tolist()) == dict.fromkeys(range(2, 10), 1) | {21: 20}


@pytest.mark.slow
def test_the_command_names_a_file_that_is_not_parquet(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,ann\n")
    command = [*ERLINK, "dedupe", "a.csv", "--out", "o.parquet", "--engine", "spark"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Error: Spark cannot read a.csv as Parquet" in done.stderr
    assert "Traceback" not in done.stderr and "\tat " not in done.stderr


def test_an_unreadable_source_is_named_for_what_it_is(spark, tmp_path):
    pd.DataFrame({"at": pd.to_datetime(["1984-03-07"]).as_unit("ns")}).to_parquet(tmp_path / "a.parquet")
    for path, message in {tmp_path / "a.parquet": "in nanoseconds", "nosuch:///a.parquet": "no connector"}.items():
        with pytest.raises(InputError, match=message):
            read_file(spark, str(path), Source(), 0)


def test_ids_and_rows_that_spark_would_overlook_are_refused(spark, tmp_path):
    table = pd.DataFrame({"name": ["Ann", "Bo"]})
    table.rename_axis("id").to_parquet(tmp_path / "my ids.parquet")
    for folder, inside in ("delta", "_delta_log"), ("nested", "more"):
        (tmp_path / folder / inside).mkdir(parents=True)
        table.to_parquet(tmp_path / folder / "part-0.parquet")
    for path, message in {"my ids.parquet": "the index “id”", "delta": "a Delta table", "nested": "“more”"}.items():
        with pytest.raises(InputError, match=message):
            read_file(spark, str(tmp_path / path), Source(), 0)
    assert read_file(spark, str(tmp_path / "nested" / "*.parquet"), Source(), 0)[0].size == 2


def test_a_pattern_and_a_url_for_one_file_are_seen_to_be_the_same(spark, tmp_path):
    (tmp_path / "a.parquet").touch()
    assert matching_urls(spark, f"{tmp_path}/*.parquet") == [whole_url(spark, (tmp_path / "a.parquet").as_uri())]


def test_a_result_is_replaced_whole_or_not_at_all_and_takes_no_other_file_with_it(spark, tmp_path):
    out = tmp_path / "out.parquet"
    results.write_result(spark.range(1), str(out))
    out.chmod(0o700)
    results.check_result(spark, str(out))
    results.write_result(spark.range(2), str(out))
    with pytest.raises(Exception, match="lost"):
        results.write_result(spark.range(3).selectExpr("cast(raise_error('lost') AS long) AS id"), str(out))
    assert list(pd.read_parquet(out)["id"]) == [0, 1]
    assert (list(tmp_path.iterdir()), out.stat().st_mode & 0o777) == ([out], 0o700)
    (out / "notes.txt").touch()
    with pytest.raises(InputError, match=r"would delete notes\.txt"):
        linking.link_on_spark(spark, "a.parquet", None, str(out), tmp_path / "review", Settings())


def test_no_checkpoint_outlives_its_session_and_other_files_stay(spark, tmp_path):
    (theirs := tmp_path / "theirs").touch()
    spark.sparkContext.setCheckpointDir(str(tmp_path))
    try:
        session.kept(spark.range(2))
        assert list(tmp_path.rglob("part-*"))
        session.delete_checkpoints(spark)
    finally:
        spark.sparkContext._jsc.setCheckpointDir(None)
    assert list(tmp_path.iterdir()) == [theirs]


def test_a_wrong_java_home_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match=r"JAVA_HOME is .* no bin/java"), session.session():
        pass


def test_many_sources_get_the_local_entities(spark, tmp_path):
    tables = {name: registry()[0][name] for name in ("deaths", "visits")}
    with sources.linkages_on(spark, tmp_path) as link:
        found = unify_files(tables, Settings(), ["deaths"], link=link).table
    local = erl_core.unify(tables, unique="deaths").table
    assert (found["entity_id"] == local["entity_id"]).mean() > 0.98
    assert found["entity_id"].nunique() < 0.8 * len(found)
    assert list(tmp_path.iterdir()) == []


def test_the_command_uses_and_tells_what_it_learnt_and_what_it_left_out_as_the_local_one_does(
    spark, tmp_path, monkeypatch
):
    monkeypatch.setattr(session, "session", lambda: nullcontext(spark))
    monkeypatch.chdir(tmp_path)
    payments, bills, _ = payments_and_bills()
    payments.assign(Konto="1200").to_parquet("bank.parquet", index=False)
    bills.to_parquet("bills.parquet", index=False)
    said = {}
    for engine in ("local", "spark"):
        files = [str(tmp_path / f"{name}.parquet") for name in ("bank", "bills", engine)]
        command = ["link", *files[:2], "--out", files[2], "--engine", engine]
        lines = CliRunner().invoke(app, command, catch_exceptions=False).stderr.splitlines()
        said[engine] = [line for line in lines if line.startswith(("Compared", "In ", "Not compared"))]

    assert said["spark"] == said["local"]
    assert "Not compared in bank.parquet: Konto. It has one value throughout." in said["spark"]
    assert "In Tag / Datum, B's “Datum” is 2 to 6 days before A's “Tag”." in said["spark"]
    assert (partners(pd.read_parquet("spark.parquet")) == partners(pd.read_parquet("local.parquet"))).mean() > 0.98


@pytest.mark.slow
def test_aliases_in_two_scripts_get_the_local_links(on_spark):
    a, b = watch_list()

    links = on_spark(a, b, shards=2)

    assert partners(links).equals(partners(erl_core.link(a, b).table))
    assert (links["b_id"] != "").sum() > 180
