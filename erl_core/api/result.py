"""What `link`, `dedupe` and `unify` return, and all that can be asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from erl_core.api.display import Shown, largest_groups, summary
from erl_core.api.given import AnyPairs, RecordId, as_id, as_labels
from erl_core.api.projects import make_project
from erl_core.domain import wording
from erl_core.domain.errors import InputError
from erl_core.entities.merge_rules import complete_rules
from erl_core.entities.merging import merge_records
from erl_core.intake.databases.addresses import Address
from erl_core.intake.formats.writing import write_table
from erl_core.intake.outputs import check_outputs, pinned
from erl_core.linkage.deciding.verdicts import why
from erl_core.model.saving import check_model_folder, save_model
from erl_core.workflows.households import merge_households
from erl_core.workflows.linked import Linked
from erl_core.workflows.progress_bars import watched
from erl_core.workflows.questions import questions_table
from erl_core.workflows.reasons import reasons
from erl_core.workflows.reporting import report_of

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `Result.explain` returns: why two records are linked, or are not.

    `table` has a row for each field, with its values `a` and `b`, their `outcome` and its `weight`. A positive weight
    speaks for a match. With the default method the weights add up to the log odds, so some rows are of no field.
    `probability` is that of the run or, for a pair that was no candidate, that of the pair alone.
    `linked` says what was decided, and `reason` why, in a sentence.
    """

    table: pd.DataFrame
    probability: float
    linked: bool
    reason: str

    def chart(self) -> "Figure":
        """Return the weights as a waterfall: a Plotly figure."""
        from erl_core.charts.waterfall import waterfall

        known = pd.notna(self.probability)
        return waterfall(self.table, f"Probability {wording.probability(self.probability)}" if known else "Total")

    def __repr__(self) -> str:
        return self._shown.as_text()

    def _repr_html_(self) -> str:
        return self._shown.as_html()

    @property
    def _shown(self) -> Shown:
        table = self.table.assign(weight=self.table["weight"].map("{:+.1f}".format))
        return Shown(f"{'Linked' if self.linked else 'Not linked'}. {self.reason}", table)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `link`, `dedupe`, `unify` and `standardise` return. Print it for a summary. No method changes it.

    `table` holds the links, clusters, entities or mapping, with the columns that the command writes. Ids are text.
    `notes` are warnings worth reading, such as that next to nothing matched.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    _linkage: Linked | None
    _inputs: tuple[Path | Address, ...] = field(default=())
    """The files and tables that it was made from, which it never overwrites."""

    @property
    def settings(self) -> str:
        """The settings that were given or inferred, with the paired fields, as the TOML text that `config` takes."""
        return self._linked.run.settings.exported()

    @property
    def candidates(self) -> pd.DataFrame:
        """A DataFrame of the pairs that were scored: `a_id`, `b_id`, `probability`, and `rank` for the A record.

        Labels are not laid over it. Within one table, or among many sources, each pair is listed from both ends.
        """
        return self._linked.run.candidates[["a_id", "b_id", "probability", "rank"]]

    @property
    def fields(self) -> pd.DataFrame:
        """A DataFrame of the compared fields: `field`, its columns `a` and `b`, and its `kind`.

        `share` is its part in setting links apart from other candidates, and `agrees` how often it agrees in links.
        Only the default method knows those two. Among many sources they are means over the linkages.
        """
        run = self._linked.run
        rows = [(pair.name, ", ".join(pair.a), ", ".join(pair.b), str(pair.kind)) for pair in run.settings.fields]
        counted = pd.DataFrame(run.figures.get("columns", []), columns=["field", "share", "agrees"])
        names = counted["field"].str.split(": ", n=1).str[-1] if run.settings.sources else counted["field"]
        means = counted[["share", "agrees"]].astype(float).groupby(names).mean()
        means["share"] /= means["share"].sum() or 1
        table = pd.DataFrame(rows, columns=["field", "a", "b", "kind"]).join(means, on="field")
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def explain(self, a_id: RecordId, b_id: RecordId) -> Explanation:
        """Return an `Explanation` of any two records, by their ids, whether or not they were candidates.

        Among many sources an id is written with its source, as "patients|17" or ("patients", 17).
        """
        found = reasons(self._linked, as_id(a_id), as_id(b_id))
        return Explanation(found.table, found.probability, found.facts.linked, why(found.facts))

    def questions(self, n: int = 5) -> pd.DataFrame:
        """Return a DataFrame of the `n` pairs whose answers would settle the most others, the most useful first.

        It has `a_id`, `b_id`, what `differs`, and about how many `pairs` each stands for; among many sources also
        `a_source` and `b_source`. With a `label` column of 1 or 0 added, it is valid for `refit` and as `labels`.
        """
        linked = self._linked
        return questions_table(linked.a, linked.b, linked.run, linked.labels, n)

    def refit(self, labels: AnyPairs) -> "Result":
        """Return a new result that has learnt from `labels`, on the same fields and candidates.

        `labels` is as for `link`. They are added to those that this result has, and beat them on the same pair.
        """
        known = as_labels(labels)
        with watched() as progress:
            return result_of(self._linked.refit(known, progress), (*self._inputs, *pinned([known])))

    def with_threshold(self, p: float) -> "Result":
        """Return a new result with the same scores, in which `p` is the least probability of a link."""
        if not isinstance(p, Real) or not 0 <= p <= 1:
            raise InputError("A threshold is a probability. Choose one from 0 to 1.")
        return result_of(self._linked.with_threshold(float(p)), self._inputs)

    def merged(self, path: Path | str | None = None) -> pd.DataFrame:
        """Return a DataFrame with one record for each cluster or entity, as `--merged` writes it.

        With a `path` it is also written there, as by `write`, or as .ris if the records are references.
        """
        linked, settings = self._linked, self._linked.run.settings
        if not linked.task.clusters:
            raise InputError("Only dedupe and unify merge records. For both tables' columns, link with carry=True.")
        rules = complete_rules(linked.a, settings.merge, settings.newest_by, None)
        table = merge_records(linked.a, linked.final["cluster_id"], rules).table()
        if path is not None:
            check_outputs([path], self._inputs)
            write_table(table, path)
        return table

    def households(self) -> pd.DataFrame:
        """Return a DataFrame with one merged row for each household, as `--merged` writes it beside the records."""
        if not (homes := self._linked.households):
            raise InputError("This result has no households. Use dedupe with households=True.")
        records, settings, clusters = self._linked.a, self._linked.run.settings, self._linked.final["cluster_id"]
        rules = complete_rules(records, settings.merge, settings.newest_by, None)
        return merge_households(merge_records(records, clusters, rules), clusters, homes, rules)

    def chart(self, name: str) -> "Figure":
        """Return one of the app's charts as a Plotly figure: "probabilities", "gaps", "thresholds" or "quartiles".

        No label is laid over them. The error rates in the last two are only the model's opinion.
        """
        from erl_core.charts.named import chart_of

        return chart_of(self._linked, name)

    def report(self, path: Path | str, by: str | Sequence[str] | None = None) -> None:
        """Write the app's linkage report to `path`, as one HTML file that loads nothing.

        `by` names columns of A whose groups are compared among the linked and the unlinked records. Their common
        values are the only ones that the report shows.
        """
        from erl_core.charts.report import check_report_path, write_report

        check_outputs([path], self._inputs)
        check_report_path(Path(path))
        write_report(report_of(self._linked, [by] if isinstance(by, str) else by or ()), Path(path))

    def to_project(self, name: str, workspace: Path | str = "workspace") -> None:
        """Open this run in the app, with its records and labels, as a new project called `name`.

        `workspace` is the folder that erlink serves, and is made if need be. A server may be running, or not.
        `erl_core.labels(name, workspace)` brings the clerks' answers back.
        """
        make_project(self._linked, name, Path(workspace))

    def write(self, path: Path | str, *, replace: bool = False) -> None:
        """Write the table to `path`: a .csv, .parquet or .xlsx file, or URL#table.

        `replace` allows a database's table that erlink did not make to be replaced. An input never is.
        """
        check_outputs([path], self._inputs)
        write_table(self.table, path, replace=replace)

    def save_model(self, folder: Path | str) -> None:
        """Save the fitted model in `folder`, for `model=` or `--model`."""
        check_model_folder(Path(folder))
        save_model(self._linked.run.model, Path(folder))

    def __repr__(self) -> str:
        return self._shown.as_text()

    def _repr_html_(self) -> str:
        return self._shown.as_html()

    @property
    def _linked(self) -> Linked:
        if self._linkage is None:
            raise InputError("The result of standardise is a mapping, with no records or model. Use its table.")
        return self._linkage

    @cached_property
    def _shown(self) -> Shown:
        if self._linkage is None:
            return largest_groups(self.table, self.notes)
        return summary(self._linked, self.fields, self.notes)


def result_of(linked: Linked, inputs: tuple[Path | Address, ...]) -> Result:
    return Result(linked.table, linked.notes, linked, inputs)
