"""Who is acting, and what they may do."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from erl_core.domain.errors import Forbidden
from erl_core.workspace.core.store.accounts import has_accounts, members_of, session_holder
from erl_core.workspace.core.store.workspace import Workspace

Service = TypeVar("Service", bound=Callable[..., Any])
Rest = ParamSpec("Rest")
Result = TypeVar("Result")

LOCAL = "local"
"""The name under which work is recorded when there are no accounts."""
COOKIE = "erlink_session"


class Role(StrEnum):
    """Each role may do all that those before it may."""

    CLERK = "clerk"
    ANALYST = "analyst"
    MANAGER = "manager"


@dataclass(frozen=True)
class Actor:
    ws: Workspace
    name: str
    role: Role
    session: str | None = field(default=None, repr=False)
    """The token of a user who signed in. It is empty for a browser that needed none, and None for a command."""

    def may(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def is_member(self, project_id: str) -> bool:
        """Managers give out the memberships, so they need none themselves."""
        return self.may(Role.MANAGER) or self.name in members_of(self.ws, project_id)

    def require(self, role: Role, project_id: str | None = None) -> None:
        # An open page keeps its actor, so each call asks again whether the session and the role still hold.
        if not self._session_holds():
            raise Forbidden("Your session has ended or your role has changed. Reload the page.")
        if not self.may(role):
            raise Forbidden(f"This needs the {role} role. Ask a manager for it.")
        if project_id is not None and not self.is_member(project_id):
            raise Forbidden("You are not a member of this project. Ask a manager to add you.")

    def _session_holds(self) -> bool:
        if self.session:
            return session_holder(self.ws, self.session) == (self.name, self.role)
        return self.session is None or not has_accounts(self.ws)


def local_actor(ws: Workspace) -> Actor:
    """Whoever runs a command on the machine itself. They own the workspace's files, so they need no account."""
    return Actor(ws, LOCAL, Role.MANAGER)


def actor_for(ws: Workspace, cookies: Mapping[str, str]) -> Actor | None:
    """The user behind a browser's request, or None when they are signed out."""
    if (token := cookies.get(COOKIE)) and (holder := session_holder(ws, token)):
        return Actor(ws, holder[0], Role(holder[1]), token)
    return None if has_accounts(ws) else Actor(ws, LOCAL, Role.MANAGER, "")


SERVICES: dict[Callable[..., Any], Role] = {}
"""Every service with the least role that may call it."""


def allow(role: Role) -> Callable[[Service], Service]:
    """Make `fn(actor, ...)` a service for this role and those above. A `project_id` argument also needs membership."""

    def guard(function: Service) -> Service:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def service(actor: Actor, *args: Any, **kwargs: Any) -> Any:
            actor.require(role, signature.bind_partial(actor, *args, **kwargs).arguments.get("project_id"))
            return function(actor, *args, **kwargs)

        SERVICES[service] = role
        return cast(Service, service)

    return guard


def guarded(
    role: Role, stored: Callable[Concatenate[Workspace, str, Rest], Result]
) -> Callable[Concatenate[Actor, str, Rest], Result]:
    """The service that is no more than a function of a store, on one project."""

    @allow(role)
    def service(actor: Actor, project_id: str, *args: Rest.args, **kwargs: Rest.kwargs) -> Result:
        return stored(actor.ws, project_id, *args, **kwargs)

    return service
