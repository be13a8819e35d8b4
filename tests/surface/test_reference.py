"""docs/reference.md and the code list the same public names."""

import re

import pytest

import erl_core
from erl_core.domain.site import SITE
from tests.harness.surface import surface

SURFACE = surface()


def rows(section):
    """The cells of each table row under a heading."""
    page = (SITE / "docs" / "reference.md").read_text(encoding="utf-8")
    text = page.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return [line[1:].split(" |") for line in text.splitlines() if line.startswith("| ")]


def quoted(cell):
    return re.findall("`([^`]+)`", cell)


def with_parts(names, parts):
    return {*names, *(f"{name}: {part}" for name in names for part in parts)}


def entries(section, first, second):
    """What one row documents, as `surface` writes it, from the quoted words of its first two cells."""
    if section in ("Python", "Downloads"):
        return with_parts(first, second)
    if section == "Options":
        return with_parts(second, first)
    if section == "Commands":
        usages = [re.split(" (?=[A-Z])", usage) for usage in first]
        return {entry for name, *arguments in usages for entry in with_parts([name], arguments)}
    if section == "Settings":
        return {f"{table}.{key}" for table in first for key in second} if first else set(second)
    return set(first)


@pytest.mark.parametrize("section", SURFACE)
def test_nothing_public_is_undocumented_and_nothing_documented_is_gone(section):
    documented = {entry for one, two, *_ in rows(section) for entry in entries(section, quoted(one), quoted(two))}
    assert SURFACE[section] - documented == set(), "These are missing from docs/reference.md."
    assert documented - SURFACE[section] == set(), "These are in docs/reference.md, but not in the code."


def test_results_have_the_documented_columns_and_files(example, one_file_example, tmp_path):
    formats = {name.strip(): quoted(parts) for name, parts, *_ in rows("Formats")}
    links = erl_core.link(example.a, example.b)
    links.save_model(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(formats["Saved model"])
    for name, result in {
        "Links": links,
        "Links with all partners": erl_core.link(example.a, example.b, all_partners=True),
        "Clusters": erl_core.dedupe(one_file_example.a),
    }.items():
        assert list(result.table.columns[: len(formats[name])]) == formats[name]
