"""The largest input that is read. Each is checked before the memory that it guards is spent."""

from erl_core.domain.errors import InputError

FILE_BYTES = 2 * 10**9
UNPACKED_WORKBOOK_BYTES = 10**9
WORKBOOK_CELLS = 40_000_000
BLANK_CELLS, BLANKS_PER_FILLED = 1_000_000, 100
ROWS = 20_000_000
COLUMNS = 2_000
CELL_CHARACTERS = 100_000


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} holds {size / 1e9:.1f} GB, and the limit is {FILE_BYTES / 1e9:g} GB. "
            "Leave out the columns that you do not need, or split the file."
        )


def check_shape(name: str, *, rows: int = 0, columns: int = 0) -> None:
    if rows > ROWS:
        raise InputError(f"{name} has more than {ROWS:,} rows, which is the limit. Split it, or use the Spark engine.")
    if columns > COLUMNS:
        raise InputError(
            f"{name} has more than {COLUMNS:,} columns, which is the limit. Leave out those that you do not need."
        )


def long_cell(name: str, row: int) -> InputError:
    return InputError(
        f"{name}, row {row}: a cell is longer than {CELL_CHARACTERS:,} characters, which is the limit. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )
