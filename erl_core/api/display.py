"""A result as a person reads it: in a terminal as text, and in a notebook as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from erl_core.workflows.linked import Linked

_PLAIN = "tex2jax_ignore mathjax_ignore"
"""Without these classes, Jupyter sets whatever stands between two dollar signs as mathematics."""


@dataclass(frozen=True, eq=False)
class Shown:
    headline: str
    table: pd.DataFrame
    """Its cells are text."""
    lines: Sequence[str] = ()

    def as_text(self) -> str:
        cells = self.table.map(_printable).to_string(index=False, max_colwidth=50) if len(self.table) else ""
        return "\n".join(filter(None, [_printable(self.headline), cells, *map(_printable, self.lines)]))

    def as_html(self) -> str:
        table = self.table.to_html(index=False, border=0) if len(self.table) else ""
        lines = "".join(f"<li>{escape(line)}</li>" for line in self.lines)
        return f'<div class="{_PLAIN}"><p><b>{escape(self.headline)}</b></p>{table}<ul>{lines}</ul></div>'


def summary(linked: Linked, fields: pd.DataFrame, notes: Sequence[str]) -> Shown:
    words = fields[["field", "kind"]].assign(
        **{
            title: [f"{share:.0%}" if pd.notna(share) else "" for share in fields[column]]
            for column, title in (("share", "counts for"), ("agrees", "agrees in links"))
            if fields[column].notna().any()
        }
    )
    return Shown(_counts(linked), words, [*linked.left_out, *notes])


def largest_groups(mapping: pd.DataFrame, notes: Sequence[str]) -> Shown:
    here = mapping[mapping["rows"] > 0]
    groups = here.groupby("standard", sort=False, as_index=False).agg(rows=("rows", "sum"), values=("rows", "size"))
    return Shown(f"Grouped {len(here):,} values under {len(groups):,} standards.", groups.head(10).astype("str"), notes)


def _counts(linked: Linked) -> str:
    final, a, task = linked.final, linked.a, linked.task
    how = f"Threshold {linked.run.threshold:.4g}"
    how += f", with labels on {len(linked.labels):,} of the records." if len(linked.labels) else ", without labels."
    if not task.clusters:
        found = final.loc[final["b_id"] != "", "a_id"].nunique()
        return (
            f"Linked {found:,} of the {len(a):,} records of {a.name} to the {len(linked.b):,} of {linked.b.name}. {how}"
        )
    sizes = final["cluster_id"].value_counts()
    groups = f"{len(sizes):,} {task.result if len(sizes) > 1 else task.group}"
    return f"Grouped {len(a):,} records into {groups}, {(sizes > 1).sum():,} with several records. {how}"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
