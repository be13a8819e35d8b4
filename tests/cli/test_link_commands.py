import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from anyascii import anyascii

import erl_core
from erl_core.intake.example import people, products
from tests.harness.server import ERLINK


@pytest.fixture
def erlink(command, example):
    """Runs a command in a folder with a.csv, b.csv and truth.csv."""
    for name in ("a", "b", "truth"):
        getattr(example, name).to_csv(f"{name}.csv", index=False)
    return command


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def test_link_writes_a_row_for_each_record_and_keeps_standard_output_clean(erlink, example):
    status, out, err = erlink("link a.csv b.csv --out links.csv")
    assert (status, out) == (0, "")
    assert "Read 300 records from b.csv" in err
    links = read("links.csv")
    assert list(links.columns) == ["a_id", "b_id", "probability", "gap", "risk", "decided_by"]
    assert list(links["a_id"]) == list(example.a["id"])
    assert len(links.merge(example.truth)) >= 0.9 * len(example.truth)


def test_the_published_abt_buy_files_link_well_with_no_options(erlink, public_set):
    raw = public_set("abt-buy") / "raw"
    assert erlink("link --out links.csv", raw / "Abt.csv", raw / "Buy.csv")[0] == 0
    out = erlink("evaluate links.csv --json --truth", raw / "abt_buy_perfectMapping.csv", "--b", raw / "Buy.csv")[1]
    assert json.loads(out)["f1"] >= 0.85


def test_another_process_and_the_python_api_give_the_same_bytes(erlink, example):
    erlink("link a.csv b.csv --out here.csv --seed 7")
    subprocess.run([*ERLINK, "link", "a.csv", "b.csv", "--out", "there.csv", "--seed", "7"], check=True)
    erl_core.link(example.a, example.b, seed=7).write("python.csv")
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes() == Path("python.csv").read_bytes()


def test_ignored_columns_are_not_compared_and_an_unknown_one_is_refused(erlink):
    err = erlink("link a.csv b.csv --out links.csv --ignore street --ignore town")[2]
    assert "Compared first_name (name), surname (name), date_of_birth (date), postcode (code)." in err
    status, _, err = erlink("dedupe a.csv --out clusters.csv --ignore Town")
    assert (status, Path("clusters.csv").exists()) == (2, False)
    assert "a.csv has no column “Town” to ignore. Did you mean “town”?" in err


def test_a_label_beats_the_model(erlink, example):
    first, second = example.truth["a_id"][:2]
    wrong = example.truth["b_id"][5]
    Path("labels.csv").write_text(f"a,b\n{first},{wrong}\n{second},\n")
    erlink("link a.csv b.csv --out links.csv --labels labels.csv")
    links = read("links.csv").set_index("a_id").loc[[first, second], ["b_id", "decided_by"]]
    assert links.to_numpy().tolist() == [[wrong, "clerk"], ["", "clerk"]]


def test_one_to_one_and_all_partners_deal_with_a_repeated_record(erlink, example):
    a_id, b_id = example.a.merge(example.b, on=list(example.a.columns[1:]))[["id_x", "id_y"]].iloc[0]
    pd.concat([example.a, example.a[example.a["id"] == a_id].assign(id="again")]).to_csv("more.csv", index=False)
    erlink("link more.csv b.csv --out one.csv --one-to-one")
    assert (read("one.csv")["b_id"] == b_id).sum() == 1
    erlink("link b.csv more.csv --out all.csv --all-partners")
    partners = read("all.csv").query("a_id == @b_id")
    assert (set(partners["b_id"]), list(partners["rank"])) == ({a_id, "again"}, ["1", "2"])


def test_a_saved_model_links_next_months_files(erlink):
    erlink("link a.csv b.csv --out links.csv --save-model models/march")
    april = people(200, seed=5)
    result = erl_core.link(april.a, april.b, model="models/march")
    assert erl_core.evaluate(result, april.truth).f1 >= 0.9
    erlink("link a.csv b.csv --out again.csv --model models/march")
    assert read("again.csv").equals(read("links.csv"))


def test_exported_settings_and_id_options_are_obeyed(erlink, example):
    Path("settings.toml").write_text('[[fields]]\na = "surname"\nb = "surname"\nkind = "name"\n')
    example.b.rename(columns={"id": "ref"}).to_csv("refs.csv", index=False)
    err = erlink("link a.csv refs.csv --out links.csv --config settings.toml --id id --id-b ref --threshold 0")[2]
    assert "Compared surname (name)." in err
    assert set(read("links.csv")["b_id"]) - {""} <= set(example.b["id"])


def test_dedupe_groups_the_duplicates(erlink, one_file_example):
    one_file_example.a.to_csv("one.csv", index=False)
    assert erlink("dedupe one.csv --out clusters.parquet")[0] == 0
    clusters = pd.read_parquet("clusters.parquet")
    assert list(clusters.columns[:2]) == ["id", "cluster_id"]
    assert clusters.equals(erl_core.dedupe(one_file_example.a).table)
    assert erl_core.evaluate(clusters, one_file_example.truth).f1 >= 0.85


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("link empty.csv b.csv --out o.csv", "empty.csv is empty"),
        ("link a.csv header.csv --out o.csv", "header.csv has a header but no records"),
        ("link a.csv shop.csv --out o.csv", "a.csv and shop.csv have no field in common"),
        ("link a.csv gone.csv --out o.csv", "gone.csv does not exist"),
        ("link a.csv b.csv --out a.csv", "a.csv is one of the input files"),
        ("link a.csv b.csv --out o.csv --config settings.toml --save-model .", "is one of the input files"),
        ("link a.csv b.csv --out o.csv --save-model .", "would overwrite settings.toml"),
        ("link a.csv b.csv --out o.csv --save-model o.csv", "would overwrite each other"),
        ("refresh People --out x.csv --changes ./X.csv", "would overwrite each other"),
        ("refresh People --out workspace/projects/x.csv", "which is an input"),
        ("dedupe file://HERE/a.parquet --out file:HERE/a.parquet --engine spark", "is one of the input files"),
        ("dedupe a.parquet/part-0.parquet --out file://HERE/a.parquet --engine spark", "which is an input"),
        ("dedupe hdfs:///x/a.parquet/ --out hdfs:/x/a.parquet --engine spark", "is one of the input files"),
        ("dedupe sqlite:///a.db#t --out sqlite:///HERE/a.db#T --replace", "is one of the input tables"),
        ("refresh People --out duckdb:///workspace/erlink.duckdb#links", "which is an input"),
        ("dedupe sqlite:///a.db#t --out o.parquet --engine spark", "needs the local engine"),
        ("link a.csv b.csv --out o.txt", "End the name with .csv, .parquet or .xlsx"),
        ("link a.csv b.csv --out nowhere/o.csv", "a folder that exists"),
        ("link a.csv b.csv --out o.csv --id town", "the id “town” repeats"),
        ("link a.csv b.csv --out o.csv -k 0", "setting k cannot be used"),
        ("link a.csv b.csv --out o.csv --method magic", "magic"),
        ("link a.csv b.csv --out o.csv --one-to-one --all-partners", "cannot be used together"),
        ("link a.csv b.csv --out o.csv --config a.csv", "a.csv is not valid TOML"),
        ("link a.csv b.csv --out o.csv --labels shop.csv", "is not an id in file"),
        ("link a.csv b.csv --out o.csv --model .", "holds no whole saved model"),
        ("link a.csv b.csv --out o.csv --save-model shop.csv", "The model cannot be saved in shop.csv"),
        ("link a.csv b.csv --out o.csv --engine spark --fine-tune", "--fine-tune needs the local engine"),
        ("dedupe empty.csv --out o.csv", "empty.csv is empty"),
        ("inspect a.csv --encoding runes", "the name of an encoding"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(line, message, erlink):
    Path("empty.csv").touch()
    Path("settings.toml").write_text("k = 3")
    Path("header.csv").write_text("id,name\n")
    products(100).b.to_csv("shop.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = erlink(line.replace("HERE", str(Path.cwd())))
    assert (status, out) == (2, "")
    assert message in err
    assert err.startswith("Error: ") and err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_wrong_sheet_and_one_sheet_given_twice_are_pointed_out(erlink, example):
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Made", "By"], "Value": ["March", "Office"]}).to_excel(book, sheet_name="Read me")
        example.a[:30].to_excel(book, sheet_name="Members", index=False)
    for name in ("link", "unify"):
        assert "the sheet “Read me” was read, and not “Members”" in erlink(f"{name} book.xlsx b.csv --out o.csv")[2]
    assert "each record can find itself" in erlink("link book.xlsx book.xlsx --sheet Members --out o.csv")[2]


def test_inspect_says_how_a_file_is_read_and_prints_its_rows(erlink):
    Path("odd.csv").write_bytes("Members\n\nid;name\n007;Zoë \x1b[2J\n008;=1+1\n".encode("cp1252"))
    out = erlink("inspect odd.csv --encoding cp1252")[1]
    assert all(fact in out for fact in ("cp1252", "semicolon", "row 3", "Zoë"))
    assert "\x1b" not in out
    assert erlink("inspect odd.csv --rows --encoding cp1252")[1] == "id,name\n007,Zoë \x1b[2J\n008,=1+1\n"


def test_a_guessed_encoding_shows_its_words_on_standard_error(erlink):
    Path("old.csv").write_bytes("id,name\n1,José Müller\n2,Zoë Schäfer\n".encode("cp1252"))
    for line in ("inspect old.csv --rows", "dedupe old.csv --out o.csv"):
        assert "“José”, “Müller”" in erlink(line)[2]


def test_inspect_escapes_the_letters_that_its_output_lacks(erlink, monkeypatch):
    Path("polish.csv").write_text("id,name\n1,Łukasz Zoë\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert erlink("inspect polish.csv")[0] == 0
    assert "\\u0141ukasz Zoë" in output.buffer.getvalue().decode("cp1252")


def test_a_model_whose_settings_were_cut_short_is_refused(erlink):
    erlink("link a.csv b.csv --out links.csv --save-model model")
    whole = Path("model/settings.toml").read_text(encoding="utf-8")
    for left in ("", whole[: whole.index("[blocking]")]):
        Path("model/settings.toml").write_text(left, encoding="utf-8")
        assert "settings.toml is incomplete" in erlink("link a.csv b.csv --out again.csv --model model")[2]


def loaded_by(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    names = [line.split("|")[-1].strip().split(".") for line in done.stderr.splitlines() if "import time" in line]
    return {".".join(name[:depth]) for name in names for depth in (1, 2)}


def test_a_small_link_loads_only_the_libraries_that_it_works_with(tmp_path):
    example = people()
    true = example.truth[:30]
    for name, table, ids in (("a.csv", example.a, true["a_id"]), ("b.csv", example.b, true["b_id"])):
        table[table["id"].isin(ids)].map(anyascii).to_csv(tmp_path / name, index=False)
    loaded = loaded_by(*ERLINK[1:], "link", tmp_path / "a.csv", tmp_path / "b.csv", "--out", tmp_path / "links.csv")
    assert {"pandas", "scipy.sparse"} <= loaded
    unneeded = {"babel", "clevercsv", "duckdb", "faker", "ftfy", "plotly", "pycountry", "rich", "sklearn", "sqlalchemy"}
    unneeded |= {"scipy.linalg", "scipy.optimize", "scipy.stats", "streamlit", "torch", "erl_core.workspace"}
    assert not loaded & unneeded


def test_help_loads_none_of_the_heavy_libraries():
    loaded = loaded_by(*ERLINK[1:], "--help")
    assert "typer" in loaded
    assert not loaded & {"pandas", "numpy", "pyarrow", "pydantic", "streamlit", "duckdb"}


def test_the_python_api_reports_its_settings_and_raises_input_errors(example, tmp_path):
    result = erl_core.link(example.a, example.b, k=3, id=())
    assert list(result.table["a_id"][:2]) == ["1", "2"]
    (tmp_path / "settings.toml").write_text(result.settings, encoding="utf-8")
    assert erl_core.link(example.a, example.b, config=tmp_path / "settings.toml").table.equals(result.table)
    with pytest.raises(erl_core.InputError, match="Table B has a header but no records"):
        erl_core.link(example.a, example.b[:0])
