"""The services behind the Data screen."""

import pytest

from erl_core import InputError
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.files import Filter, Source, Split
from erl_core.domain.settings.rules import Rule
from erl_core.workspace.projects.services.fields import project_fields, sample_matches, set_fields
from erl_core.workspace.projects.services.files import (
    FOLDER_VARIABLE,
    current_files,
    first_records,
    folder_files,
    keep_from_folder,
    keep_upload,
    peek,
    try_step,
    use_upload,
)
from erl_core.workspace.projects.services.projects import create_project, update_settings
from erl_core.workspace.projects.services.rules import add_rule
from erl_core.workspace.runs.services.link_plans import plan_link
from tests.harness.projects import make_project

LIST = "id,item,price\n1,Acme - Kettle,10\n2,Bolt - Lamp,25\n3,Toaster,30\n"
SPLIT = Split(column="item", at=" - ", into=("brand", "name"))


@pytest.fixture
def project(actor):
    return create_project(actor, "Shops").id


@pytest.fixture
def put(actor, project):
    def upload(side, text, source=None):
        return use_upload(actor, project, side, keep_upload(actor, project, f"{side}.csv", text.encode()), source)

    return upload


def test_a_refused_upload_leaves_the_file_as_it_was_and_can_be_read_another_way(actor, project, put):
    first = put("a", LIST)
    upload = keep_upload(actor, project, "new.csv", b"id,item\n1,x\n1,y\n")
    with pytest.raises(InputError, match=r"new\.csv, row 3"):
        use_upload(actor, project, "a", upload)
    assert current_files(actor, project) == {"a": first, "b": None}
    assert peek(actor, project, upload, Source()) == (("id", "item"), ())
    assert use_upload(actor, project, "a", upload, Source(id=())).size == 2


def test_steps_replay_on_the_next_upload(actor, project, put):
    put("a", LIST, Source(prepare=(SPLIT,)))
    version = put("a", "id,item,price\n9,Crux - Fan,12\n")
    assert first_records(actor, project, version.id).iloc[0].tolist() == ["9", "Crux - Fan", "12", "Crux", "Fan"]


def test_a_trial_shows_what_a_step_would_change_and_changes_nothing(actor, project, put):
    version = put("a", LIST)
    split = try_step(actor, project, version.id, SPLIT)
    assert split.table.iloc[0].to_dict() == {
        "Before: item": "Acme - Kettle",
        "After: brand": "Acme",
        "After: name": "Kettle",
    }
    cheap = try_step(actor, project, version.id, Filter(column="price", test="is at most", value="25"))
    assert (cheap.affected, cheap.tried, list(cheap.table["item"])) == (1, 3, ["Toaster"])
    assert current_files(actor, project)["a"] == version


def test_the_analysts_fields_last_until_their_columns_go(actor, project, put):
    put("a", LIST), put("b", LIST)
    assert [pair.name for pair in project_fields(actor, project)] == ["item", "price"]
    chosen = FieldPair(a="item", b="item", kind="code"), FieldPair(a="id", b="price")
    set_fields(actor, project, chosen)
    assert project_fields(actor, project) == chosen
    put("b", LIST.replace("price", "cost"))
    assert project_fields(actor, project) == chosen[:1]
    set_fields(actor, project, None)
    assert [pair.name for pair in project_fields(actor, project)] == ["item", "price / cost"]


@pytest.mark.parametrize(
    ("columns", "message"), [([], "At least one field"), (["size"], "no column “size”"), (["item"] * 2, "count twice")]
)
def test_fields_that_cannot_be_used_are_refused(columns, message, actor, project, put):
    put("a", LIST), put("b", LIST)
    with pytest.raises(InputError, match=message):
        set_fields(actor, project, [FieldPair(a=name, b=name) for name in columns])


def test_only_the_files_in_the_operators_folder_can_be_taken(actor, project, tmp_path, monkeypatch):
    assert folder_files(actor) is None
    folder = tmp_path / "inbox"
    (folder / "2024").mkdir(parents=True)
    for path in (folder / "2024" / "list.csv", folder / ".hidden.csv", folder / "notes.key", tmp_path / "private.csv"):
        path.write_text(LIST)
    (folder / "link.csv").symlink_to(tmp_path / "private.csv")
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder))
    assert folder_files(actor) == ["2024/list.csv"]
    for name in ("../private.csv", "link.csv", str(tmp_path / "private.csv")):
        with pytest.raises(InputError, match="is not in the server's folder"):
            keep_from_folder(actor, project, name)
    assert use_upload(actor, project, "a", keep_from_folder(actor, project, "2024/list.csv")).size == 3


def test_a_workspace_inside_the_operators_folder_is_not_offered(actor, put, tmp_path, monkeypatch):
    put("a", LIST)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert folder_files(actor) == []


def test_what_a_run_learns_from_the_files_does_not_make_it_out_of_date(actor, example):
    a = example.a[:80].assign(date_of_birth="25/12/1990")
    fields = [FieldPair(a=name, b=name, kind=kind) for name, kind in (("surname", "name"), ("date_of_birth", "date"))]
    project = make_project(actor, a, example.b[:80], fields=fields).id
    assert plan_link(actor, project).up_to_date
    update_settings(actor, project, ignore=("date_of_birth",))
    assert not plan_link(actor, project).up_to_date
    assert project_fields(actor, project) == tuple(fields[:1])
    set_fields(actor, project, fields)
    assert plan_link(actor, project).up_to_date


def test_sample_matches_stand_in_pairs_and_a_rule_needs_a_readable_value(actor, example):
    project = make_project(actor, example.a[:40], example.a[:40][::-1], link=False).id
    table = sample_matches(actor, project, project_fields(actor, project))
    assert list(table.iloc[:, 1]) == ["A", "B"] * 5
    assert list(table["surname"][::2]) == list(table["surname"][1::2])
    with pytest.raises(InputError, match="“soon”, which is no date"):
        add_rule(actor, project, Rule(action="never", when=[{"b": "date_of_birth", "op": "<", "value": "soon"}]))
