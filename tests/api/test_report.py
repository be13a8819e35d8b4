"""The report and the charts, without a workspace."""

import hashlib

import pandas as pd
import pytest

import erl_core
from erl_core import InputError
from erl_core.evaluation.balance import with_balance
from erl_core.workflows.reporting import report_of


@pytest.fixture(scope="module")
def links(example):
    return erl_core.link(example.a.assign(ward=["<i>North", "South"] * 150), example.b, ignore="ward")


def body(path):
    return path.read_text(encoding="utf-8").partition("</head>")[2]


def test_standardised_differences_follow_the_formula():
    table = with_balance(pd.DataFrame({"records": [60, 140], "linked": [50, 50]}))
    assert table["share_unlinked"].tolist() == [0.1, 0.9]
    assert table["standardised_difference"].tolist() == pytest.approx([0.4 / 0.17**0.5, -0.4 / 0.17**0.5])


def test_the_flow_accounts_for_every_record(links, example):
    report = report_of(links.refit(example.truth[:2].assign(label=0))._linked)
    flow, linked = report["flow"], report["links"]["linked"]
    assert flow["linked_automatically"] + flow["added_by_labels"] - flow["removed_by_labels"] == linked
    assert linked + sum(flow["unlinked"].values()) == 300 and flow["unlinked"]["clerk"] == 2
    assert flow["candidate_pairs"] == len(links.candidates)


def test_it_shows_only_the_values_that_were_asked_for(links, example, tmp_path):
    links.report(plain := tmp_path / "plain.html")
    links.report(grouped := tmp_path / "grouped.html", by="ward")
    assert "North" not in body(plain) and example.a["street"][0] not in body(plain)
    assert "&lt;i&gt;North" in body(grouped) and "<i>North" not in body(grouped)
    assert "its own opinion" in body(plain)


def test_a_files_hash_is_given_only_while_it_is_as_it_was_read(one_file_example, tmp_path):
    one_file_example.a.to_csv(file := tmp_path / "people.html", index=False)
    result, report = erl_core.dedupe(file), tmp_path / "report.html"
    result.report(report)
    assert hashlib.sha256(file.read_bytes()).hexdigest() in body(report)
    with pytest.raises(InputError, match="one of the input files"):
        result.report(file)
    file.write_text("changed")
    result.report(report)
    assert "SHA-256" not in body(report)


def test_mistakes_are_named_and_write_nothing(links, command, tmp_path):
    with pytest.raises(InputError, match="wart"):
        links.report("report.html", by="wart")
    with pytest.raises(InputError, match="probabilities, gaps"):
        links.chart("pie")
    assert "must end with .html" in command("link a.csv b.csv --out links.csv --report report.pdf")[2]
    assert not list(tmp_path.iterdir())


def test_the_histograms_count_every_record(links):
    for name in ("probabilities", "gaps"):
        assert sum(sum(trace.y) for trace in links.chart(name).data) == 300
    for name in ("thresholds", "quartiles"):
        assert "opinion" in links.chart(name).layout.yaxis.title.text
