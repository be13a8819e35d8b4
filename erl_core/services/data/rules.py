"""A project's rules. They take effect in the next run."""

from erl_core.domain.settings.rules import Rule
from erl_core.intake.headers import require_columns
from erl_core.services.access import Actor, Role, allow
from erl_core.store.projects import change_settings, get_project
from erl_core.store.versions import get_version


@allow(Role.ANALYST)
def add_rule(actor: Actor, project_id: str, rule: Rule) -> None:
    with actor.ws.transaction():
        project = get_project(actor.ws, project_id)
        for side, version_id in (("a", project.a_version), ("b", project.b_version)):
            version = get_version(actor.ws, project_id, version_id)
            require_columns(
                version.name, version.layout.columns, [getattr(one, side) for one in rule.when], "for a rule"
            )
        change_settings(actor.ws, project_id, rules=tuple(dict.fromkeys([*project.settings.rules, rule])))


@allow(Role.ANALYST)
def remove_rule(actor: Actor, project_id: str, rule: Rule) -> None:
    with actor.ws.transaction():
        rules = get_project(actor.ws, project_id).settings.rules
        change_settings(actor.ws, project_id, rules=tuple(kept for kept in rules if kept != rule))
