"""The screens, in the order of the menu. Each is the script pages/NAME.py."""

from dataclasses import dataclass
from pathlib import Path

from erl_core.domain.site import SITE
from erl_core.services.access import Role


@dataclass(frozen=True)
class Screen:
    name: str
    role: Role
    """The least role that may open it."""
    icon: str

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
        Screen("data", Role.ANALYST, ":material/table:"),
        Screen("link", Role.ANALYST, ":material/link:"),
        Screen("results", Role.ANALYST, ":material/list_alt:"),
        Screen("review", Role.CLERK, ":material/rule:"),
        Screen("train", Role.ANALYST, ":material/model_training:"),
        Screen("methods", Role.ANALYST, ":material/science:"),
        Screen("quality", Role.ANALYST, ":material/verified:"),
        Screen("team", Role.MANAGER, ":material/group:"),
    )
}
