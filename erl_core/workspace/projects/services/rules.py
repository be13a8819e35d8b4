"""A project's rules. They take effect in the next run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from erl_core.domain.settings.fields import Kind, Side
from erl_core.domain.settings.rules import Rule
from erl_core.intake.conditions import check_constant, kind_with_constant
from erl_core.intake.headers import require_columns
from erl_core.intake.values.profiles import Profile
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.versions import versions_of
from erl_core.workspace.projects.services.fields import project_advice

_MEASURES = {Kind.DATE: (Kind.DATE,), Kind.TIME: (Kind.TIME, Kind.DATE), Kind.PLACE: (Kind.PLACE,)}


@dataclass(frozen=True)
class Testable:
    """A column, or the two columns of a point on the map."""

    names: str | tuple[str, ...]
    measures: tuple[Kind, ...]
    """The kinds as which its values are some distance apart."""

    def __str__(self) -> str:
        return self.names if isinstance(self.names, str) else " + ".join(self.names)


@allow(Role.ANALYST)
def testable_columns(actor: Actor, project_id: str) -> dict[Side, Sequence[Testable]]:
    project = get_project(actor.ws, project_id)
    result: dict[Side, Sequence[Testable]] = {}
    fields = (*project.settings.fields, *project_advice(actor, project_id).fields)
    for side, version in zip(get_args(Side), versions_of(actor.ws, project_id, project), strict=True):
        points = dict.fromkeys(getattr(pair, side) for pair in fields if pair.kind is Kind.PLACE)
        columns = [Testable(column.name, _measures(column)) for column in version.layout.profiles]
        result[side] = [*columns, *(Testable(names, (Kind.PLACE,)) for names in points if len(names) == 2)]
    return result


def _measures(column: Profile) -> tuple[Kind, ...]:
    """Years are dates as well as numbers. Ages and house numbers may have been taken for codes or categories."""
    common = [value.strip() for value, _ in column.common]
    if column.kind in _MEASURES:
        return _MEASURES[column.kind]
    if common and all(re.fullmatch(r"(?:1[5-9]|20)\d\d", value) for value in common):
        return Kind.DATE, Kind.NUMBER
    return (Kind.NUMBER,) if column.kind is Kind.NUMBER or (common and all(map(str.isdecimal, common))) else ()


@allow(Role.ANALYST)
def add_rule(actor: Actor, project_id: str, rule: Rule) -> None:
    with actor.ws.transaction():
        project = get_project(actor.ws, project_id)
        for side, version in zip(get_args(Side), versions_of(actor.ws, project_id, project), strict=True):
            for condition in rule.when:
                require_columns(version.name, version.layout.columns, condition.columns(side), "for a rule")
                if condition.value is not None and condition.columns(side):
                    kind = next(one.kind for one in version.layout.profiles if one.name in condition.columns(side))
                    check_constant(condition.value, kind_with_constant(kind, condition))
        change_settings(actor.ws, project_id, rules=tuple(dict.fromkeys([*project.settings.rules, rule])))


@allow(Role.ANALYST)
def remove_rule(actor: Actor, project_id: str, rule: Rule) -> None:
    with actor.ws.transaction():
        rules = get_project(actor.ws, project_id).settings.rules
        change_settings(actor.ws, project_id, rules=tuple(kept for kept in rules if kept != rule))
