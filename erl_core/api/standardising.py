"""`erl_core.standardise`."""

from erl_core.api.given import AnyTable, as_table
from erl_core.api.result import Result
from erl_core.intake.outputs import pinned
from erl_core.workflows.progress_bars import watched
from erl_core.workflows.standardising.proposing import standardise_file


def standardise(table: AnyTable, column: str, *, previous: Result | AnyTable | None = None) -> Result:
    """Propose a standard spelling for each distinct value in a `column` of `table`, and return a `Result`.

    Its table has `value`, `rows` and `standard`, the largest group first. The values of a `previous` mapping, which
    may have been edited, keep their standards, and a column `new` marks the others.
    """
    given, earlier = as_table(table, "table"), previous.table if isinstance(previous, Result) else previous
    earlier = None if earlier is None else as_table(earlier, "previous")
    with watched() as progress:
        done = standardise_file(given, str(column), earlier, progress=progress)
    return Result(done.table, done.notes, None, pinned([given, earlier]))
