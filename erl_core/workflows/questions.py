"""Questions as people read them: what differs in plain words, and the column that their answers show to matter."""

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs, Records
from erl_core.domain.results import Run
from erl_core.domain.settings.rules import Rule
from erl_core.linkage.deciding.distinct import shown_by


def distinct_offers(a: Records, b: Records, run: Run, labels: Labels) -> dict[Rule, str]:
    """The distinct columns that the labels show and the run does not yet heed, each with the evidence in words."""
    links = run.cases[(run.cases["b_id"] != "") & ~run.cases["a_id"].isin(labels.a_ids)]
    return shown_by(Inputs(a, b, ()), run.settings.fields, labels, links) if len(labels) else {}


def distinct_notes(a: Records, b: Records, run: Run, labels: Labels) -> list[str]:
    return [
        f"Records that differ in “{rule.when[0].a}” seem never to be the same. {because} If so, give that column as "
        "--distinct."
        for rule, because in distinct_offers(a, b, run, labels).items()
    ]
