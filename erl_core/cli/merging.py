"""`--merged` of `dedupe` and `unify`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from erl_core.cli.terminal import tell
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import address_of, shown

if TYPE_CHECKING:
    import pandas as pd

    from erl_core.domain.records import Records
    from erl_core.domain.settings import Settings
    from erl_core.workflows.households import Households


def retired_path(merged: str) -> str:
    return _beside(merged, "retired")


def _beside(merged: str, what: str) -> str:
    path = Path(merged)
    suffix = ".csv" if path.suffix.lower() == ".ris" else path.suffix
    return f"{merged}_{what}" if address_of(merged) else str(path.parent / f"{path.stem}-{what}{suffix}")


def merged_targets(given: Mapping[str, Any]) -> list[str]:
    if merged := given["merged"]:
        return [merged, retired_path(merged), *([_beside(merged, "households")] if given.get("households") else [])]
    for option in ("newest_by", "prefer"):
        if given.get(option):
            raise InputError(f"--{option.replace('_', '-')} needs --merged. Name a file for the merged records.")
    return []


def write_merged(
    records: "Records",
    cluster_ids: Iterable[str],
    settings: "Settings",
    given: Mapping[str, Any],
    prefer: str | None = None,
    households: "Households | None" = None,
    retired: "pd.DataFrame | None" = None,
) -> None:
    """Merging one file retires records' ids. Many sources keep theirs, and give the `retired` ids of entities."""
    from erl_core.entities.merge_rules import complete_rules, date_columns, suggested_date
    from erl_core.entities.merging import merge_records
    from erl_core.intake.formats.writing import write_table
    from erl_core.workflows.households import merge_households

    path, newest_by = given["merged"], settings.newest_by if given["newest_by"] is None else given["newest_by"]
    rules = complete_rules(records, settings.merge, newest_by, prefer)
    merged = merge_records(records, cluster_ids, rules)
    write_table(merged.table(), path, replace=given["replace"])
    write_table(merged.retired if retired is None else retired, retired_path(path), replace=given["replace"])
    warnings = list(merged.warnings)
    if newest_by is None and not prefer and len(dates := date_columns(records)) > 1:
        guess = f"“{name}”" if (name := suggested_date(records)) else "none of them"
        warnings.append(
            f"The file has several dates ({', '.join(dates)}), and the merge went by {guess}. "
            "Name the one on which a record was last changed with --newest-by."
        )
    tell(*(f"Warning: {warning}" for warning in warnings))
    how = (" ".join(filter(None, (rule.keep, rule.by and f"by {rule.by}", rule.source, rule.value))) for rule in rules)
    kept = ", ".join(f"{rule.column} ({words})" for rule, words in zip(rules, how, strict=True))
    tell(f"Merged {kept}. Wrote {shown(path)} and {shown(retired_path(path))}.")
    if households:
        homes, target = merge_households(merged, cluster_ids, households, rules), _beside(path, "households")
        write_table(homes, target, replace=given["replace"])
        left = int((homes["people"] == 0).sum())
        moved = f" Everybody has moved from {left:,} of the households, which have 0 people." if left else ""
        tell(f"Wrote {shown(target)}.{moved}")
    if counts := merged.conflict_counts:
        columns = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
        rows = int(merged.conflicts.any(axis=1).sum())
        tell(
            f"{rows:,} of the {len(merged.values):,} merged records {'has' if rows == 1 else 'have'} a conflict: "
            f"{columns}. Those cells are blank, and the column conflicts lists their values. To settle a column, give "
            'it a [[merge]] rule in --config, such as keep = "sum", or keep = "any" with the value that wins.'
        )
