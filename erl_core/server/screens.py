"""The screens, in the order of the menu. Each is the script pages/NAME.py."""

from dataclasses import dataclass
from pathlib import Path

from erl_core.domain.site import SITE
from erl_core.domain.tasks import UNIFY, Task
from erl_core.workspace.core.services.access import Role


@dataclass(frozen=True)
class Screen:
    name: str
    role: Role
    """The least role that may open it."""
    icon: str
    step: str = ""
    """The heading under which the menu lists it."""
    under: str = ""
    """The screen that leads to it. The menu lists it only while it is open."""
    task: Task | None = None
    """The menu lists it only for a project with this task."""

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def script(self) -> Path:
        return SITE / "pages" / f"{self.name}.py"


SCREENS = {
    screen.name: screen
    for screen in (
        Screen("projects", Role.CLERK, ":material/folder_open:"),
        Screen("data", Role.ANALYST, ":material/table:", "1. Link"),
        Screen("link", Role.ANALYST, ":material/link:", "1. Link"),
        Screen("results", Role.ANALYST, ":material/list_alt:", "1. Link"),
        Screen("entities", Role.ANALYST, ":material/hub:", "1. Link", task=UNIFY),
        Screen("standardise", Role.ANALYST, ":material/spellcheck:", "1. Link"),
        Screen("review", Role.CLERK, ":material/rule:", "2. Improve"),
        Screen("train", Role.ANALYST, ":material/model_training:", "2. Improve"),
        Screen("methods", Role.ANALYST, ":material/science:", "2. Improve", under="train"),
        Screen("quality", Role.ANALYST, ":material/verified:", "3. Check"),
        Screen("team", Role.MANAGER, ":material/group:", "3. Check"),
        Screen("privacy", Role.MANAGER, ":material/shield_person:", "3. Check"),
    )
}
