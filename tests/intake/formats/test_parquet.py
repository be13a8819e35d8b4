import pandas as pd
import pyarrow.parquet as pq
import pytest

from erl_core import InputError
from erl_core.intake.formats.parquet import LOGS
from erl_core.intake.formats.reading import read_table
from erl_core.intake.records import load_records

PEOPLE = pd.DataFrame({"name": ["Ann", "Bo", "Cy"], "town": ["Ayr", "St Ives/West", None]})


def put(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_parquet(path)
    return path


@pytest.mark.parametrize("ids", [range(1001, 1004), range(3), range(30, 0, -10), [7, 3, 5]])
def test_a_named_index_gives_the_ids_in_a_file_and_in_parts(ids, tmp_path):
    table = PEOPLE.set_axis(pd.Index(ids, name="id"))
    put(table[:2], tmp_path / "parts" / "a.parquet")
    put(table[2:], tmp_path / "parts" / "b.parquet")
    for path in put(table, tmp_path / "a.parquet"), tmp_path / "parts":
        assert list(load_records(path).ids) == [*map(str, ids)]


def test_an_index_that_no_longer_fits_the_rows_is_refused(tmp_path):
    path = put(PEOPLE.rename_axis("id"), tmp_path / "a.parquet")
    pq.write_table(pq.read_table(path)[1:], path)
    with pytest.raises(InputError, match="has lost its index “id”"):
        read_table(path)


def test_a_folder_is_read_whole_whatever_its_files_are_called(tmp_path):
    put(PEOPLE[:1], tmp_path / "000000_0")
    put(PEOPLE[1:2][["town", "name"]], tmp_path / "more" / "data_0.parquet")
    put(PEOPLE[2:], tmp_path / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-0.parquet.crc").write_text("crc")
    pd.testing.assert_frame_equal(read_table(tmp_path).cells, PEOPLE.fillna(""))


def test_the_names_of_partitions_are_a_column(tmp_path):
    PEOPLE.to_parquet(tmp_path / "people", partition_cols=["town"])
    pd.testing.assert_frame_equal(read_table(tmp_path / "people").cells, PEOPLE.fillna(""))


@pytest.mark.parametrize("log", LOGS)
def test_a_folder_whose_log_decides_its_rows_is_refused(log, tmp_path):
    put(PEOPLE, tmp_path / "part-0.parquet")
    (tmp_path / log).mkdir()
    with pytest.raises(InputError, match="may hold rows that are not in the table"):
        read_table(tmp_path)


def test_a_folder_with_another_table_or_another_kind_of_file_is_refused(tmp_path):
    put(PEOPLE, tmp_path / "a.parquet")
    put(PEOPLE[["name"]], tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"b\.parquet has other columns"):
        read_table(tmp_path)
    PEOPLE.to_csv(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"“b\.parquet” in it is no Parquet file"):
        read_table(tmp_path)
