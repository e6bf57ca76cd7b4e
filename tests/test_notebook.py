import re

import nbformat
from nbclient import execute

from support import ROOT


def test_the_notebook_runs_and_shows_its_figures_and_tables(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "docs/chapter2.ipynb", as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)

    install = next(cell for cell in notebook.cells if cell.cell_type == "code")
    assert "%pip install" in install.source
    notebook.cells.remove(install)

    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    outputs = [output for cell in execute(notebook, cwd=tmp_path).cells for output in cell.get("outputs", [])]

    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = [kind for output in outputs for kind in output.get("data", {})]
    assert (shown.count("image/png"), shown.count("text/html")) == (8, 2)
    assert re.search(r"floored .* best", outputs[-1].data["text/plain"])
