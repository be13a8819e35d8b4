"""The form on which the analyst corrects how a file is read, and chooses its id."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import streamlit as st
from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.settings import first_problem
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.intake.formats.delimited import DELIMITERS
from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.services.files import Upload, use_upload

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}
_DATE_ORDERS = {"day-first": "Day first: 31/12/1999", "month-first": "Month first: 12/31/1999"}
_DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


def read_again(actor: Actor, version: Version, **changes: Any) -> None:
    """Read a file with some of its settings changed, and draw the screen afresh, or else say why not."""
    with problems(), st.spinner("Reading the file"):
        use_upload(actor, version.project_id, version.source_name, Upload.of(version), version.source.but(**changes))
        st.rerun()


def reading_form(
    key: str, source: Source, columns: Sequence[str], sheets: Sequence[str], *, across: int = 4, text: bool = True
) -> Source | None:
    """The corrected settings, once they are submitted. `text` is false for a file that is known not to be text."""
    read, text = source.read, text and not sheets
    with st.form(key, border=False):
        place = cycle(st.columns(across))

        def pick(label: str, option: str, names: Mapping[Any, str], tip: str | None = None) -> Any:
            now = getattr(read, option)
            choices = {"": "Detect", **({now: now} if now else {}), **names}
            return (
                next(place).selectbox(label, choices, [*choices].index(now or ""), choices.__getitem__, help=tip)
                or None
            )

        chosen: dict[str, Any] = {}
        if sheets:
            chosen["sheet"] = pick("Sheet", "sheet", {sheet: sheet for sheet in sheets})
        if text:
            chosen["encoding"] = pick("Encoding", "encoding", ENCODINGS, "Change it if accents look wrong.")
            chosen["delimiter"] = pick("Delimiter", "delimiter", {k: v.capitalize() for k, v in DELIMITERS.items()})
        if text or sheets:
            tip = "The row that holds the column names. 0 means that there is none."
            chosen["header_row"] = next(place).number_input(
                "Header row", 0, 1000, read.header_row, placeholder="Detect", help=tip
            )
            tip = "For a file without a header, with commas between them."
            chosen["names"] = _parts(next(place).text_input("Column names", ", ".join(read.names or ()), help=tip))
        if text:
            widths, tip = ", ".join(map(str, read.widths or ())), "For a fixed-width file, such as 6, 20, 10."
            chosen["widths"] = _parts(next(place).text_input("Column widths", widths, help=tip))
        tip = "Used only where a column's own values leave it open."
        chosen["date_order"] = pick("Date order", "date_order", _DATE_ORDERS, tip)
        chosen["decimal"] = pick("Decimal mark", "decimal", _DECIMALS, tip)
        tip = "What tells the records apart in results. It is not compared, unless you add it as a field."
        known = [name for name in source.id or () if name in columns]
        ids = next(place).multiselect("Id columns", columns, known, placeholder="Detect", help=tip, select_all=False)
        numbered = st.checkbox("Use row numbers as ids", source.id == ())
        if not st.form_submit_button("Read again"):
            return None
    try:
        return source.but(read=ReadOptions(**chosen), id=tuple(ids) or (() if numbered else None))
    except ValidationError as error:
        raise InputError(f"Nothing was changed, because {first_problem(error)}") from None


def _parts(text: str) -> list[str] | None:
    return [part.strip() for part in text.split(",")] if text.strip() else None
