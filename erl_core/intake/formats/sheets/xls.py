"""What Calamine does not tell of a sheet in an .xls file."""

import io
from pathlib import Path

from erl_core.intake.formats.sheets.cells import pads


def survey(path: Path, sheet: str) -> list[tuple[int, int, str]]:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    try:
        with xlrd.open_workbook(path, io.StringIO(), **options) as book:
            formats = (book.format_map[style.format_key].format_str or "" for style in book.xf_list)
            padding = {style: code for style, code in enumerate(formats) if pads(code)}
            if not padding:
                return []
            cells = book.sheet_by_name(sheet)
            places = ((row, column) for row in range(cells.nrows) for column in range(cells.row_len(row)))
            return [(*place, code) for place in places if (code := padding.get(cells.cell_xf_index(*place)))]
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from None
