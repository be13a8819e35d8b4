"""Settings from a file, with the choices of one call laid on top."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings, first_problem
from erl_core.domain.settings.rules import Rule


def choose_settings(
    config: Path | str | None = None,
    base: Settings | None = None,
    *,
    id: str | Sequence[str] | None = None,
    id_b: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    distinct: str | Sequence[str] | None = None,
    read: Mapping[str, Any] | None = None,
    fine_tune: bool | None = None,
    **choices: Any,
) -> Settings:
    """A choice beats `config`, which beats `base`, and each changes only what it names.

    `id` and `read` apply to both files. `ignore` and `distinct` add.
    """
    settings = _read_settings(Path(config), base) if config else base or Settings()
    try:
        for side, source, columns in (("a", settings.a, id), ("b", settings.b, id if id_b is None else id_b)):
            choices[side] = source.but(id=source.id if columns is None else columns, read=source.read.but(**read or {}))
        if ignore is not None:
            names = [ignore] if isinstance(ignore, str) else ignore
            choices["ignore"] = tuple(dict.fromkeys([*settings.ignore, *names]))
        if distinct is not None:
            names = [distinct] if isinstance(distinct, str) else distinct
            there = {rule.when[0].a for rule in settings.rules if rule.is_distinct}
            choices["rules"] = (*settings.rules, *(Rule.distinct(n) for n in dict.fromkeys(names) if n not in there))
        if fine_tune is not None:
            choices["neural"] = settings.neural.but(fine_tune=fine_tune)
        return settings.but(**{name: choice for name, choice in choices.items() if choice is not None})
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError(problem[0].upper() + problem[1:]) from None


def _read_settings(path: Path, base: Settings | None) -> Settings:
    try:
        return Settings.from_toml(path.read_text(encoding="utf-8-sig"), path.name, base)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give the path of a settings file.") from None
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Give the TOML file that the app exports.") from None
