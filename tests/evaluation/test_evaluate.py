import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import erl_core
from erl_core.cli.main import app

# Right, right, wrong with a partner elsewhere, missed, wrong with no partner, rightly unlinked.
LINKS = "a_id,b_id,decided_by\n01,b2,scorer\n02,b3,scorer\n03,b9,scorer\n04,,scorer\n05,b1,scorer\n06,,scorer\n"
TRUTH = "idA,idB\r\n01,b1\r\n01,b2\r\n02,b3\r\n03,b4\r\n04,b5\r\n"


@pytest.fixture
def files(tmp_path):
    def write(result=LINKS, truth=TRUTH):
        texts = {"links": result, "truth": truth, "b": "id,name\n" + "".join(f"b{n},x\n" for n in range(10))}
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text, newline="")
        return [tmp_path / f"{name}.csv" for name in texts]

    return write


def command(links, truth, *options):
    result = CliRunner().invoke(app, ["evaluate", str(links), "--truth", str(truth), *map(str, options)])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_the_json_holds_record_and_pair_rates(files):
    links, truth, b = files()
    figures = json.loads(command(links, truth, "--b", b, "--json"))
    assert [figures[key] for key in ("flr", "mmr", "fnr", "fdr", "fpr")] == [2 / 4, 2 / 4, 3 / 5, 2 / 4, 2 / 55]
    assert json.loads(command(links, truth, "--json"))["fpr"] is None


def test_rows_that_a_label_decided_are_reported_apart(files):
    links, truth, _ = files(LINKS.replace("02,b3,scorer", "02,b3,clerk"))
    rates = erl_core.evaluate(links, truth)
    assert (rates.records, rates.flr, rates.mmr) == (5, 2 / 3, 2 / 3)
    assert (rates.labelled, rates.labelled_rates.flr, rates.overall.flr) == (1, 0, 2 / 4)
    flr = next(line for line in command(links, truth).splitlines() if "FLR" in line)
    assert flr.split()[-3:] == ["0.6667", "0.0000", "0.5000"]


def test_a_record_that_the_result_leaves_out_is_unlinked(files):
    links, truth, _ = files("a_id,b_id\n01,b1\n")
    assert erl_core.evaluate(links, truth).mmr == 3 / 4


def test_a_truth_without_a_header_keeps_its_first_pair(files):
    links, truth, _ = files(truth="02,b3\n01,b2\n03,b4\n")
    rates = erl_core.evaluate(links, truth)
    assert (rates.records, rates.correct, rates.matchable) == (6, 2, 3)


def test_ranks_are_numbers_not_text(files):
    links, truth, _ = files("a_id,b_id,rank\n02,b9,10\n02,b3,2\n")
    assert erl_core.evaluate(links, truth).flr == 0


def test_tables_with_numeric_ids_and_missing_partners_are_scored():
    links = pd.DataFrame({"a_id": [1, 2, 3], "b_id": [7, None, 9]})
    rates = erl_core.evaluate(links, pd.DataFrame({"a": [1, 2], "b": [7, 8]}))
    assert (rates.flr, rates.mmr) == (1 / 2, 1 / 2)


def test_clusters_get_pairwise_and_b_cubed_rates(files):
    clusters, truth, _ = files("id,cluster_id\n1,x\n2,x\n3,x\n4,y\n", "a_id,b_id\n1,2\n4,5\n")
    figures = json.loads(command(clusters, truth, "--json"))
    assert [figures[key] for key in ("precision", "recall", "f1")] == pytest.approx([1 / 3, 1 / 2, 2 / 5])
    assert figures["bcubed_recall"] == pytest.approx(4 / 5)


@pytest.mark.parametrize(
    ("result", "truth", "message"),
    [
        ("left,right\n1,2\n", TRUTH, "links.csv has neither the columns a_id and b_id"),
        (LINKS, "b,a\nb1,01\nb3,02\n", "lists the ids of file A first"),
        (LINKS + ",b7,scorer\n", TRUTH, "links.csv, row 8: a_id is blank"),
        ("id,cluster_id\n1,x\n2,x\n1,y\n", "a,b\n1,2\n", "links.csv, row 4: this id is listed twice"),
        (LINKS, "", "truth.csv"),
    ],
)
def test_files_that_cannot_be_scored_are_refused_with_the_cause(files, result, truth, message):
    with pytest.raises(erl_core.InputError, match=message):
        erl_core.evaluate(*files(result, truth)[:2])


def test_a_truth_that_covers_half_of_the_records_gets_a_warning(files):
    links = "a_id,b_id\n" + "".join(f"a{n},b{n}\n" for n in range(40))
    rows = ["a_id,b_id\n", "a0,b39\n", *(f"a{n},b{n}\n" for n in range(1, 40))]
    half = list(map(str, files(links, "".join(rows[:21]))))
    warning = CliRunner().invoke(app, ["evaluate", half[0], "--truth", half[1], "--json"]).stderr
    assert "does not name 20 of the 40" in warning and "52.5% of the links" in warning and "names, 5.0% are" in warning
    with pytest.warns(UserWarning, match="only part of the records"):
        erl_core.evaluate(*half[:2])
    # Records that are named without a partner are covered.
    whole = list(map(str, files(links, "".join(rows[:21] + [f"a{n},\n" for n in range(20, 40)]))))
    assert CliRunner().invoke(app, ["evaluate", whole[0], "--truth", whole[1]]).stderr == ""
