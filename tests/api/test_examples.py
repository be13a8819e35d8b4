"""The notebooks in examples/ run, hold no output, and are well typed."""

import subprocess
import sys

import nbformat
from nbclient import NotebookClient

from erl_core.domain.site import SITE

NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted((SITE / "examples").glob("*.ipynb"))}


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
        (tmp_path / f"{name}.py").write_text("\n".join(cell.source for cell in code(notebook)), encoding="utf-8")
    strict = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *tmp_path.glob("*.py")]
    done = subprocess.run(strict, cwd=SITE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
