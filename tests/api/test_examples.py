"""The notebooks in examples/ run, hold no output, and are well typed."""

import subprocess
import sys

import nbformat
from nbclient import NotebookClient

from erl_core.domain.site import SITE

NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted((SITE / "examples").glob("*.ipynb"))}
STRICT = """
    disallow-any-generics disallow-subclassing-any disallow-untyped-calls disallow-untyped-defs disallow-incomplete-defs
    check-untyped-defs disallow-untyped-decorators warn-return-any no-implicit-reexport strict-equality extra-checks
"""
"""What --strict adds to the project's options. Set for each file, they leave mypy's cache of the rest usable."""


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_they_are_kept_without_outputs():
    assert len(NOTEBOOKS) == 3
    assert not any(cell.outputs or cell.execution_count for one in NOTEBOOKS.values() for cell in code(one))


def test_they_run(tmp_path, monkeypatch):
    """In one kernel, which is emptied between them, so that the imports are paid for once."""
    monkeypatch.setenv("PYTHONPATH", str(SITE))
    cells = [source for one in NOTEBOOKS.values() for source in ("%reset -f", *(cell.source for cell in code(one)))]
    whole = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(whole, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in whole.cells for output in cell.outputs]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "counts for" in shown and "Starting odds" in shown
    assert (tmp_path / "report.html").exists() and (tmp_path / "merged.ris").exists()


def test_strict_mypy_accepts_them(tmp_path):
    for name, notebook in NOTEBOOKS.items():
        lines = [f"# mypy: {', '.join(STRICT.split())}", *(cell.source for cell in code(notebook))]
        (tmp_path / f"{name}.py").write_text("\n".join(lines), encoding="utf-8")
    strict = [sys.executable, "-m", "mypy", *tmp_path.glob("*.py")]
    done = subprocess.run(strict, cwd=SITE, capture_output=True, text=True)
    assert "source files" in done.stdout, done.stderr
    assert not [line for line in done.stdout.splitlines() if line.startswith(str(tmp_path))]
