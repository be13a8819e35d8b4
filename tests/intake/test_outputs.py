"""A result never takes the place of what it was made from, nor opens up the file that it replaces."""

import pandas as pd
import pytest

import erl_core
from erl_core import InputError
from erl_core.intake.formats.writing import write_table


@pytest.fixture
def folder(tmp_path, monkeypatch, example):
    monkeypatch.chdir(tmp_path)
    write_table(example.a[:30], "a.csv")
    write_table(example.b[:30], "b.csv")
    write_table(example.b[:30], "sqlite:///crm.db#people")
    return tmp_path


def test_link_refuses_each_input_under_any_name_and_from_any_folder(folder, monkeypatch, example):
    write_table(pd.DataFrame({"a_id": example.a["id"][:1], "b_id": ""}), "labels.csv")
    (folder / "alias.csv").symlink_to("a.csv")
    (folder / "elsewhere").mkdir()
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    result = erl_core.link("a.csv", "sqlite:///crm.db#SELECT * FROM people", labels="labels.csv", method="exact")
    monkeypatch.chdir("elsewhere")
    for target in ("../a.csv", folder / "alias.csv", "../labels.csv", "sqlite:///../crm.db#main.People"):
        with pytest.raises(InputError, match="is one of the input"):
            result.write(target, replace=True)
    assert {path: path.read_bytes() for path in before} == before
    result.write("a.csv")
    result.write("sqlite:///../crm.db#links")


def test_dedupe_and_unify_refuse_their_inputs(folder):
    with pytest.raises(InputError, match="is one of the input files"):
        erl_core.dedupe(folder / "a.csv", method="exact").write("a.csv")
    erl_core.unify(["a.csv", "b.csv"], method="exact").write("entities.csv")
    result = erl_core.unify({"a": "a.csv", "b": "b.csv"}, previous="entities.csv", method="exact")
    for target in ("b.csv", "entities.csv"):
        with pytest.raises(InputError, match="is one of the input files"):
            result.write(target)


def test_a_file_that_was_private_stays_so(tmp_path):
    (path := tmp_path / "links.csv").touch(0o600)
    write_table(pd.DataFrame({"a_id": ["1"]}), path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("a_id\n1\n", 0o600)
