"""What a run is expected to cost, and the refusal of one that cannot fit."""

import subprocess
import sys

import pandas as pd
import pytest

import erl_core
from erl_core.domain.memory import GIVEN, usable_megabytes
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import LONGEST_TEXT, FieldPair
from erl_core.intake.records import load_records
from erl_core.linkage.estimate import Shape, estimate, sampled_rows
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.runs.services.link_plans import plan_link
from erl_core.workspace.runs.services.linking import start_link
from tests.harness.projects import make_project


def test_a_shape_has_the_mean_length_of_each_column():
    table = pd.DataFrame({"id": range(1000, 2000), "text": ["abcd", ""] * 500})
    shape = Shape.of(load_records(table))
    assert (shape.rows, shape.lengths["text"]) == (1000, 2)
    assert sampled_rows(20) == list(range(20))


def test_long_texts_cost_far_more_than_short_ones_and_most_when_read_whole():
    def cost(length, longest=None):
        file = Shape(50_000, {"text": length})
        return estimate(file, file, Settings(fields=[FieldPair(a="text", b="text", longest=longest)]))

    short, begun, whole = cost(50), cost(5000), cost(5000, LONGEST_TEXT)
    assert 5 * short.seconds < begun.seconds < whole.seconds
    assert 2 * short.megabytes < begun.megabytes < whole.megabytes


def test_a_run_that_cannot_fit_is_refused_before_any_work(command, example, monkeypatch):
    monkeypatch.setenv(GIVEN, "0.1")
    large = pd.concat([example.a] * 100, ignore_index=True).drop(columns="id")
    with pytest.raises(erl_core.InputError, match=r"needs about [\d.]+ GB of memory, and can have 0\.1 GB"):
        erl_core.link(large, example.b, k=200)
    large.to_csv("a.csv", index=False)
    status, _, said = command("dedupe a.csv -k 200 --out clusters.csv")
    assert (status, "can have 0.1 GB" in said, "Comparing" in said) == (2, True, False)
    assert len(erl_core.link(example.a[:30], example.b).table) == 30


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv(GIVEN, "lots")
    with pytest.raises(erl_core.InputError, match=f"{GIVEN} is “lots”"):
        usable_megabytes()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_the_limit_of_the_process_counts():
    limited = "import resource; resource.setrlimit(resource.RLIMIT_AS, (300_000_000,) * 2)"
    asked = "from erl_core.domain.memory import usable_megabytes; print(usable_megabytes())"
    assert subprocess.check_output([sys.executable, "-c", f"{limited}; {asked}"], text=True) == "300.0\n"


def test_the_apps_job_is_refused_too_and_the_plan_says_so_beforehand(actor, example, monkeypatch):
    monkeypatch.setenv(GIVEN, "0.1")
    large = pd.concat([example.a] * 100, ignore_index=True).drop(columns="id")
    project = make_project(actor, large, link=False, k=200)
    plan = plan_link(actor, project.id)
    assert plan.estimate.megabytes > 5 * plan.free_megabytes
    start_link(actor, project.id)
    with pytest.raises(erl_core.ErlinkError, match=r"can have 0\.1 GB"):
        wait_for_job(actor, project.id)
