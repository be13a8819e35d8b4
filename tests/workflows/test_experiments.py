import numpy as np
import pandas as pd
import pytest

from erl_core.charts.experiments import AGAINST_K, VIEWS, as_html
from erl_core.charts.standings import standings, winner
from erl_core.domain.errors import InputError
from erl_core.domain.experiments import TABLES, Plan, Trial
from erl_core.domain.labels import Labels
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Method, Pairs, silent
from erl_core.evaluation.replications import over_splits
from erl_core.linkage import pipeline
from erl_core.workflows.experiments import measures, stopwatch, trials
from erl_core.workflows.experiments.running import run_experiment, work_left
from erl_core.workflows.experiments.splits import labelled_sample, split
from erl_core.workflows.experiments.tables import failures, summarise


@pytest.fixture
def bench_of(tmp_path, monkeypatch, encoders):
    monkeypatch.setattr(trials, "load_encoders", lambda *arguments: encoders)

    def make(files, labels=None, settings=None):
        return trials.Bench(files.inputs.a, files.inputs.b, labels or files.truth, settings or files.settings, tmp_path)

    return make


@pytest.fixture
def runs(monkeypatch):
    """Every run that the pipeline makes."""
    made, decide = [], pipeline.decide
    monkeypatch.setattr(pipeline, "decide", lambda *arguments: made.append(decide(*arguments)) or made[-1])
    return made


@pytest.mark.parametrize(
    "trial",
    [
        Trial(method="auto", k=3),
        Trial(method="fellegi-sunter", k=3),
        Trial(method="jw-mec", k=3),
        Trial(method="cosine-logistic", k=3, tuned=True),
        Trial(method="cross-encoder", k=3, tuned=True),
        Trial(kind="routing", method="cosine-mec", k=3),
    ],
    ids=lambda trial: f"{trial.kind} {trial.name}",
)
def test_changing_the_test_halfs_labels_changes_no_link(trial, two_files, bench_of, runs, encoders):
    truth = two_files.truth
    _, test = split(two_files.inputs, truth, 0.5, trial.seed)
    pairs, tested = truth.pairs.copy(), truth.pairs["a_id"].isin(test.complete)
    pairs.loc[tested, "b_id"] = np.roll(pairs.loc[tested, "b_id"], 1)
    right = bench_of(two_files).run(trial)
    wrong = bench_of(two_files, Labels(pairs, truth.complete)).run(trial)

    half = len(runs) // 2
    assert half >= 1
    for first, second in zip(runs[:half], runs[half:], strict=True):
        pd.testing.assert_frame_equal(first.cases, second.cases)
        pd.testing.assert_frame_equal(first.candidates, second.candidates)
    tunings = [examples for examples, _, _ in encoders.bi.tunings + encoders.cross.tunings]
    assert len(tunings) == 2 * trial.tuned
    assert all(vars(examples) == vars(tunings[0]) for examples in tunings)
    name = "routing" if trial.kind == "routing" else "rates"
    assert right[name]["mmr"].max() < 0.3 < 0.9 < wrong[name]["mmr"].min()


def test_an_experiment_gives_every_table_and_every_chart(files, bench_of, encoders):
    methods = ["cosine-logistic", "jw-mec", "cross-encoder", "fellegi-sunter", "exact"]
    seeds = [1] if files.inputs.one_file else [1, 2]
    plan = Plan.of(methods=methods, ks=[3], seeds=seeds, fine_tune=True, fractions=[0.5], subsample_seeds=seeds)
    reports = []
    tables = run_experiment(bench_of(files), plan, lambda stage, done, **figures: reports.append(done))

    assert set(tables) == set(TABLES)
    assert failures(tables["trials"]) == []
    assert np.diff(reports).min() > -1e-9 and reports[-1] <= 1
    assert len(encoders.bi.tunings) == len(encoders.cross.tunings) == len(seeds), "the methods share each split's"
    compared = tables["methods"].set_index("method")
    assert len(compared) == 8
    assert (compared["mmr"] >= compared["floor_mmr"] - 1e-9).all() or files.inputs.one_file
    area = tables["densities"].groupby(["comparison", "encoder", "field", "pairs"])["density"].sum() * 0.02
    assert len(area) == 2 * 2 * len(files.inputs.fields) * 2 and area.between(0.95, 1.01).all()

    routed = tables["routing"].query("method == 'cosine-logistic' and order == 'gap' and candidates == 'all'")
    for row, method in ((0, "cosine-logistic"), (-1, "cross-encoder")):
        assert routed.iloc[row][["flr", "mmr"]].tolist() == pytest.approx(compared.loc[method, ["flr", "mmr"]].tolist())
    assert routed["pairs_sent"].iloc[[0, -1]].tolist() == [0, 1]
    assert set(tables["quartiles"].query("method == 'jw-mec'")["decided_by"]) == {"scorer", "cross-encoder"}
    half = tables["subsamples"].set_index("method").loc["jw-mec"]
    assert half["flr_relative_mcse"] == pytest.approx(compared.loc["jw-mec", "flr_mcse"] / half["flr"], nan_ok=True)
    assert "not unbiased" in half["caveat"]
    page = as_html(tables)
    assert all(f"<h2>{view.title}</h2>" in page for view in VIEWS if view is not AGAINST_K)
    assert "<script src" not in page.rpartition("</head>")[2]


def test_a_stopped_experiment_goes_on_where_it_stopped_unless_the_settings_changed(two_files, bench_of, runs):
    plan = Plan.of(methods=["all-but-one"], ks=[2], seeds=[1, 2, 3])

    def stop_at_the_third(stage, done, **figures):
        if stage.startswith("Trial 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_experiment(bench_of(two_files), plan, stop_at_the_third)
    assert [seconds > 0 for seconds in work_left(bench_of(two_files), plan)] == [False, False, True]
    assert run_experiment(bench_of(two_files), plan)["methods"]["splits"].tolist() == [3]
    assert len(runs) == 3
    other = two_files.settings.but(fields=two_files.settings.fields[1:])
    assert all(work_left(bench_of(two_files, settings=other), plan))


def test_a_method_that_cannot_run_is_reported_and_the_others_go_on(two_files, bench_of):
    one_field = two_files.settings.but(fields=two_files.settings.fields[:1])
    tables = run_experiment(bench_of(two_files, settings=one_field), Plan.of(methods=["all-but-one", "exact"], ks=[1]))
    assert tables["methods"]["method"].tolist() == ["exact"]
    assert failures(tables["trials"])[0].startswith("all-but-one at k = 1 failed in 3 trials. All-but-1 would link")
    with pytest.raises(InputError, match="No method could be run"):
        run_experiment(bench_of(two_files, settings=one_field), Plan.of(methods=["all-but-one"]))


def test_the_winner_is_the_best_method_as_it_would_run_and_no_links_have_no_false_share():
    def result(links, flr, mmr):
        row = {"links": links, "flr": flr, "fdr": flr, "mmr": mmr, "fnr": mmr}
        return {
            "rates": pd.DataFrame([row | dict.fromkeys(["f1", "fpr", "floor_mmr", "mec_flr", "mec_mmr", "seconds"], 0)])
        }

    results = {
        Trial(method="auto"): result(9, 0.02, 0.064),
        Trial(method="auto", kind="as-run"): result(9, 0.1, 0.253),
        Trial(method="jw-mec"): result(9, 0.01, 0.01),
        Trial(method="jw-mec", kind="as-run"): {"failure": pd.DataFrame({"problem": ["It needs labels."]})},
        Trial(method="exact"): result(0, 0.0, 1.0),
        Trial(method="exact", kind="as-run"): result(0, 0.0, 1.0),
    }
    tables = summarise(results, Settings())
    assert tables["methods"]["flr"].isna().tolist() == [False, False, True] and not failures(tables["trials"])
    ranked = standings(tables["methods"].assign(labels_as_run=0), 50)
    assert ranked[["method", "runs"]].to_numpy().tolist() == [["auto", True], ["exact", True], ["jw-mec", False]]
    assert winner(ranked) == "The best method is auto, with 10.0% of its links false and 25.3% of the matches missed."


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"methods": ["magic"]}, 'no method "magic"'),
        ({"methods": ["auto"], "ks": ["five"]}, "ks"),
        ({"methods": ["auto"], "fractions": [1]}, "less than 1"),
    ],
)
def test_a_bad_plan_is_refused(choices, message):
    with pytest.raises(InputError, match=message):
        Plan.of(**choices)


def test_a_split_of_one_file_keeps_each_cluster_on_one_side(one_file):
    training, test = split(one_file.inputs, labelled_sample(one_file.inputs, one_file.truth), 0.5, 42)
    assert len(training.complete) + len(test.complete) == len(one_file.inputs.a)
    for part in (training, test):
        assert len(part.matches) and part.matches["b_id"].isin(part.complete).all()


def test_a_handful_of_labels_is_too_few(two_files):
    with pytest.raises(InputError, match="at least 20 labelled records"):
        labelled_sample(two_files.inputs, two_files.truth.only(two_files.inputs.a.ids[-5:]))


def test_the_mcse_is_the_standard_deviation_over_the_root_of_the_number_of_splits():
    rows = pd.DataFrame({"method": ["x", "x", "x", "y"], "flr": [0.1, 0.2, 0.3, 0.5]})
    x, y = over_splits(rows, ["method"], ["flr"]).itertuples()
    assert (x.splits, x.flr, x.flr_mcse) == pytest.approx((3, 0.2, 0.1 / 3**0.5))
    assert np.isnan(y.flr_mcse)


def test_the_floor_is_followed_to_the_k_at_which_it_is_zero(two_files):
    class InFileOrder:
        def block(self, inputs, k, progress=silent):
            a, b = np.indices((len(inputs.a), min(k, len(inputs.b))))
            return Pairs(a.ravel(), b.ravel())

    sample = Labels.of(
        [("a1", "b1", True), ("a2", "b3", True), ("a2", "b99", True), ("a3", "b3", True), ("a4", "b120", True)],
        ["a1", "a2", "a3", "a4"],
    )
    table = measures.floors(two_files.inputs, two_files.settings, Method(InFileOrder(), None, None, 1), sample, silent)
    assert table.to_numpy().tolist() == [[1, 0.75], [3, 0.25], [120, 0]]


def test_routing_takes_its_cut_off_from_the_training_cases():
    def run(b_ids, read):
        ids = ["t1", "t2", "x1", "x2", "x3"]
        cases = pd.DataFrame({"a_id": ids, "b_id": b_ids, "gap": [0.2, 0.4, 0.1, 0.25, 0.9], "risk": 0.0})
        candidates = pd.DataFrame({"a_id": ids * read, "block_rank": 1})
        return Run(Model(Settings(), {}), cases, candidates, 0.5, False, pd.Index([]))

    test = Labels.of([(f"x{n}", f"y{n}", True) for n in (1, 2, 3)], ["x1", "x2", "x3"])
    readings = {"near": run(["", "", "y1", "", "wrong"], 1)}
    table = measures.routing(run(["", "", "wrong", "y2", "y3"], 4), Labels.of([], ["t1", "t2"]), test, readings)
    # The training gaps' median is 0.3, which sends x1 and x2: 2 of 12 pairs, 2 links, both correct, of 3 matchable.
    row = table.query("order == 'gap' and training_share == 0.5").iloc[0]
    assert row[["cases_sent", "pairs_sent", "flr", "mmr"]].tolist() == pytest.approx([2 / 3, 1 / 6, 0, 1 / 3])


def test_a_trial_is_charged_for_the_embeddings_that_it_reuses(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: clock[0])
    watch = stopwatch.Stopwatch()
    watch.outputs("abcd", lambda: clock.__setitem__(0, 8.0))
    assert watch.seconds == 8
    watch.restart()
    watch.outputs("ab", lambda: None)
    watch.outputs("abc", lambda: None)
    assert watch.seconds == 6


def test_the_command_writes_tables_and_charts_from_a_labelled_sample(command, example, tmp_path):
    example.a.to_csv(tmp_path / "a.csv", index=False)
    example.b.to_csv(tmp_path / "b.csv", index=False)
    sample = example.a[["id"]][::2].merge(example.truth, how="left", left_on="id", right_on="a_id")
    sample[["id", "b_id"]].to_csv(tmp_path / "sample.csv", index=False)

    def erlink(options):
        return command(f"experiment a.csv b.csv --out out --method exact --method fellegi-sunter -k 3 {options}")

    assert erlink("--labels sample.csv")[0] == 0
    assert pd.read_csv(tmp_path / "out" / "trials.csv")["records"].tolist() == [75] * 6
    methods = pd.read_csv(tmp_path / "out" / "methods.csv", index_col="method")
    assert methods.loc["fellegi-sunter", "mmr"] < methods.loc["exact", "mmr"]
    assert (tmp_path / "out" / "charts.html").exists()
    assert erlink("--labels sample.csv --seed 42 --seed 7 --estimate")[1].startswith("2 of 5 trials to run")
    status, _, err = erlink("")
    assert status == 2 and "either --truth" in err
