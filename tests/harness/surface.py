"""All that is public, as the code has it: for each section of the reference, a set of entries."""

import dataclasses
import inspect
import re
from typing import get_args, get_origin

import typer.main
from pydantic import BaseModel

import erl_core
from erl_core.cli.main import app
from erl_core.domain.settings import Settings
from erl_core.domain.site import SITE
from erl_core.evaluation.clusters import ClusterRates
from erl_core.linkage.methods import METHODS
from erl_core.server.downloads import DOWNLOADS
from erl_core.server.routes import ROUTES
from erl_core.server.screens import SCREENS
from erl_core.workflows.evaluating import LinkEvaluation


def surface():
    """An entry is a name, or a name with one of its parameters, arguments or commands after a colon."""
    public = {name: getattr(erl_core, name) for name in erl_core.__all__}
    members = {*dir(erl_core.Result), *_attributes(erl_core.Result)}
    public |= {f"Result.{name}": getattr(erl_core.Result, name, None) for name in members if name[0] != "_"}
    public |= {f"Index.{name}": getattr(erl_core.Index, name) for name in dir(erl_core.Index) if name[0] != "_"}
    public["Index"] = erl_core.Index.__init__
    known = commands()
    return {
        "Python": _entries({name: _parameters(thing) for name, thing in public.items()}),
        "Commands": _entries({name: _arguments(command) for name, command in known.items() if name != "erlink"}),
        "Options": {
            entry for name, command in known.items() for entry in _entries(dict.fromkeys(_options(command), (name,)))
        },
        "Variables": _variables(),
        "Routes": {route.path for route in ROUTES} | {"/" + name.replace("projects", "") for name in SCREENS},
        "Downloads": _entries({name: _parameters(service)[2:] for name, service in DOWNLOADS.items()}),
        "Rates": {*_attributes(LinkEvaluation), *_attributes(ClusterRates)},
        "Methods": set(METHODS),
        "Settings": {_as_for_a(key) for key in _keys(Settings, "") if not key.startswith("b.")},
    }


def _as_for_a(key):
    """A source is read and prepared with the keys of file A, which are listed once."""
    return re.sub(r"^(sources\[\]\.(?:read|prepare))\b.*", r"\1", key)


def commands():
    found = {"erlink": (root := typer.main.get_command(app))}
    for name, command in root.commands.items():
        inner = getattr(command, "commands", None)
        found |= {f"{name} {last}": one for last, one in inner.items()} if inner else {name: command}
    return found


def _entries(parts_of):
    return {*parts_of, *(f"{name}: {part}" for name, parts in parts_of.items() for part in parts)}


def _attributes(kind):
    return [field.name for field in dataclasses.fields(kind)]


def _parameters(thing):
    return [name for name in inspect.signature(thing).parameters if name != "self"] if inspect.isroutine(thing) else []


def _arguments(command):
    return [one.name.upper() for one in command.params if one.param_type_name == "argument"]


def _options(command):
    return [flag for one in command.params if one.param_type_name == "option" for flag in one.opts]


def _variables():
    source = "".join(path.read_text(encoding="utf-8") for path in (SITE / "erl_core").rglob("*.py"))
    whole = re.findall(r'"(ERLINK_\w+)"', source)
    built = re.findall(r'f"(ERLINK_\w+){name}".* for name in \((.*)\)', source)
    return {*whole, *(start + end for start, ends in built for end in re.findall(r"\w+", ends))}


def _keys(annotation, key):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return {found for name, field in fields for found in _keys(field.annotation, f"{key}.{name}".lstrip("."))}
    inner = f"{key}[]" if get_origin(annotation) is tuple else key
    nested = {found for part in get_args(annotation) for found in _keys(part, inner) if "." in found[len(key) :]}
    return nested or {key}
