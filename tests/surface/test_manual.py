"""The manual's commands and examples run, and its links lead somewhere."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest

from benchmarks.__main__ import NAMES
from erl_core.cli.main import main
from erl_core.domain.settings import Settings
from erl_core.domain.site import SITE
from erl_core.workspace.core.store.workspace import Workspace
from tests.harness.review import PASSWORD
from tests.harness.surface import commands

PAGES = {path.name: path for path in [SITE / "README.md", *sorted((SITE / "docs").glob("*.md"))]}
# These take minutes or never end, so here they are only parsed. Each has a test of its own that runs it.
SLOW = re.compile(r"^erlink (serve|demo|experiment|open) |--fine-tune|--engine spark|--method (jw|cosine|cross)")

on_each_page = pytest.mark.parametrize("name", PAGES)


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", text(name), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def command_lines(name):
    """The words of each erlink command in the page's shell blocks."""
    lines = "".join(blocks(name, "", "sh", "bash", "shell")).replace("\\\n", " ").splitlines()
    found = (re.search(r"^\s*(?:.*\| *|\w+=\S+ )?(?:\.venv/bin/)?(erlink [^|>]*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


@pytest.fixture
def folder(tmp_path, monkeypatch, example, one_file_example):
    """The working folder of a reader who has the files that the manual names."""
    monkeypatch.chdir(tmp_path)
    tables = {"a": example.a, "b": example.b, "truth": example.truth, "labels": example.truth[:20]}
    for name, table in (tables | {"people": one_file_example.a}).items():
        table.to_csv(f"{name}.csv", index=False)
    Workspace(tmp_path / "workspace").close()
    return tmp_path


@pytest.mark.parametrize("name", [name for name in PAGES if command_lines(name) or blocks(name, "python")])
def test_the_commands_and_examples_of_a_page_run_in_order(name, folder, monkeypatch, capsys):
    monkeypatch.setattr("typer.prompt", lambda *_, **__: PASSWORD)
    for words in command_lines(name):
        if SLOW.search(" ".join(words) + " "):
            commands()[words[1]].make_context(words[1], words[2:])
            continue
        monkeypatch.setattr(sys, "argv", words)
        monkeypatch.setattr(sys, "stdin", io.StringIO(PASSWORD))
        with pytest.raises(SystemExit) as ended:
            main()
        assert ended.value.code == 0, f"{shlex.join(words)}\n{capsys.readouterr().err}"
    exec("\n".join(blocks(name, "python")), {})


def test_every_settings_example_is_valid():
    examples = [(name, toml) for name in PAGES for toml in blocks(name, "toml")]
    assert examples
    for name, toml in examples:
        assert Settings.from_toml(toml, name) != Settings()


@on_each_page
def test_the_options_benchmarks_and_scripts_that_a_page_names_exist(name):
    known = commands()
    for line in re.findall(r"`erlink ([a-z][^`]*)`", text(name)):
        (command,) = [key for key in known if f"{' '.join(line.split())} ".startswith(f"{key} ")] or [line]
        if command != "user":
            flags = {flag for parameter in known[command].params for flag in parameter.opts}
            assert set(re.findall(r"(?<!\S)--?[a-z][-a-z]*", line)) <= flags | {"--help"}, line
    assert set(re.findall(r"python -m benchmarks ([a-z][-a-z]*)", text(name))) <= set(NAMES)
    assert set(re.findall(r"python -m scripts\.(\w+)", text(name))) <= {path.stem for path in SITE.glob("scripts/*")}


@on_each_page
def test_the_links_and_pictures_of_a_page_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text(name), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def anchors(page: Path):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}
