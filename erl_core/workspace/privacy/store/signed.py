"""A sign-off's archive, redacted. Its rows and figures stay, and it says what happened."""

import html
import json
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.sources import ID, SOURCE
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table
from erl_core.intake.ids import joined_ids
from erl_core.workspace.privacy.store.redaction import ERASED, Ends, Redaction, any_of
from erl_core.workspace.quality.store.signoffs import CONTENTS, pack

NOTICE = "REDACTED.txt"
_CSV = ReadOptions(encoding="utf-8-sig", delimiter=",", header_row=1)


def write_signoff(file: Path, target: Path, redaction: Redaction, ends: Ends) -> None:
    """Nothing is written if the archive does not hold the record."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch, zipfile.ZipFile(file) as archive:
        files = {name: Path(archive.extract(name, scratch)) for name in archive.namelist() if name != CONTENTS}
        changed = [_redact_result(one, redaction, ends) for one in files.values() if one.suffix == ".csv"]
        changed.append(_redact_report(files["report.json"], files["report.html"], redaction))
        settings = files["settings.toml"].read_text(encoding="utf-8")
        if (redacted := redaction.settings(settings)) != settings:
            changed.append(bool(files["settings.toml"].write_text(redacted, encoding="utf-8")))
        if any(changed):
            with files.setdefault(NOTICE, Path(scratch, NOTICE)).open("a", encoding="utf-8") as notice:
                notice.write(
                    f"Redacted on {datetime.now(UTC):%Y-%m-%d}, when a record was erased. Its rows are still here, "
                    "without its id, so all counts are as they were signed.\n"
                )
            pack(files, target)


def _redact_result(file: Path, redaction: Redaction, ends: Ends) -> bool:
    before = read_table(file, _CSV).cells
    after, own = before.copy(), redaction.ids_of("a_id", ends)
    for name in before:
        if renames := own if name == ID and SOURCE not in before else redaction.ids_of(name, ends):
            after.loc[before[name].isin(list(renames)), name] = before[name].map(renames).dropna()
    if SOURCE in before:
        keys: pd.Series = joined_ids([before[SOURCE], before[ID]])
        for old, new in own.items():
            if new != old:
                after.loc[keys == old, ID] = new.rpartition("|")[2]
    if not after.equals(before):
        write_table(after, file)
    return not after.equals(before)


def _redact_report(data: Path, page: Path, redaction: Redaction) -> bool:
    """Only what the figures quote is looked for in the page, since its scripts may hold any word."""
    found = {text for text in _texts(json.loads(data.read_bytes())) if text != ERASED == redaction.text(text)}
    if not found:
        return False
    spelt = any_of(form for text in found for form in (text, html.escape(text), json.dumps(text)[1:-1]))
    for file in (data, page):
        file.write_text(spelt.sub(ERASED, file.read_text(encoding="utf-8")), encoding="utf-8")
    return True


def _texts(document: Any) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for part in document.values() if isinstance(document, dict) else document:
            yield from _texts(part)
